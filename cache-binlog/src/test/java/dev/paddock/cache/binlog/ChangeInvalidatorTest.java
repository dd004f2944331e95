package dev.paddock.cache.binlog;

import static dev.paddock.cache.binlog.Messages.canalMessage;
import static dev.paddock.cache.binlog.Messages.debeziumMessage;
import static dev.paddock.cache.binlog.Messages.json;
import static dev.paddock.cache.binlog.Shop.cached;
import static dev.paddock.cache.binlog.Shop.eventually;
import static dev.paddock.cache.binlog.Shop.warm;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.cache.CacheException;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Messages from a queue, on a real Redis. */
class ChangeInvalidatorTest {
    private static final List<Long> ALL = List.of(7L, 8L, 9L, 10L);

    @AutoClose
    private final Shop shop = new Shop();

    private final GuardedCache<Long, String> cache = shop.cache("probe", Long.class);
    private final ChangeInvalidator.Builder builder =
            ChangeInvalidator.builder().column("shop.post", "id", cache).hold(Duration.ofMillis(1));

    private List<Long> left(ChangeEvent event) {
        warm(cache, ALL);
        builder.build().accept(event);
        return cached(cache, ALL);
    }

    private List<Long> leftByCanal(String type, String fields) {
        return left(CanalJson.parse(canalMessage(type, fields)));
    }

    private List<Long> leftByDebezium(String message) {
        return left(DebeziumJson.parse(json(message)));
    }

    @Test
    void canalRowsInvalidateTheirOldAndNewKeys() {
        assertThat(leftByCanal("INSERT", "'data':[{'id':'7'},{'id':'8'}]")).containsExactly(9L, 10L);
        assertThat(leftByCanal("UPDATE", "'data':[{'id':'7','t':'b'},{'id':'9'}],'old':[{'t':'a'},{'id':'8'}]"))
                .containsExactly(10L);
        assertThat(leftByCanal("DELETE", "'data':[{'id':'7'}]")).containsExactly(8L, 9L, 10L);
    }

    @Test
    void canalMessagesWithoutKeysClear() {
        assertThat(leftByCanal("TRUNCATE", "'sql':'TRUNCATE TABLE post','data':null"))
                .isEmpty();
        assertThat(leftByCanal("UPDATE", "'sql':'UPDATE post SET t = 1','data':null"))
                .isEmpty();
        assertThat(leftByCanal("UPDATE", "'data':[{'id':'7'}],'old':null")).isEmpty();
        assertThat(leftByCanal("DELETE", "'data':[{'slug':'a'}]")).isEmpty();
        String ddl = json("{'type':'%s','database':'x','table':'y','sql':'%s'}");
        assertThat(left(CanalJson.parse(ddl.formatted("RENAME", "RENAME TABLE x.z TO x.y, post TO w"))))
                .isEmpty();
        assertThat(left(CanalJson.parse(ddl.formatted("ALTER", "ALTER TABLE y ADD z INT"))))
                .isEqualTo(ALL);
    }

    @Test
    void debeziumRowsInvalidateTheirOldAndNewKeys() {
        assertThat(leftByDebezium(debeziumMessage("c", "null", "{'id':7}"))).containsExactly(8L, 9L, 10L);
        assertThat(leftByDebezium(debeziumMessage("r", "null", "{'id':8}"))).containsExactly(7L, 9L, 10L);
        assertThat(leftByDebezium(debeziumMessage("u", "{'id':7}", "{'id':8}"))).containsExactly(9L, 10L);
        assertThat(leftByDebezium(debeziumMessage("d", "{'id':9}", "null"))).containsExactly(7L, 8L, 10L);
        assertThat(leftByDebezium("{'op':'c','after':{'id':7},'source':{'db':'app','schema':'shop','table':'post'}}"))
                .containsExactly(8L, 9L, 10L);
    }

    @Test
    void debeziumMessagesWithoutKeysClear() {
        assertThat(leftByDebezium(debeziumMessage("t", "null", "null"))).isEmpty();
        assertThat(leftByDebezium(debeziumMessage("d", "null", "null"))).isEmpty();
        assertThat(leftByDebezium(debeziumMessage("u", "null", "{'id':7}"))).isEmpty();
        assertThat(leftByDebezium(debeziumMessage("d", "{'id':null}", "null").replace("mysql", "postgresql")))
                .isEmpty();
        assertThat(leftByDebezium("{'source':{},'databaseName':'shop','ddl':'DROP TABLE `post`'}"))
                .isEmpty();
    }

    @Test
    void debeziumMessagesThatChangeNoRowLeaveTheCacheAlone() {
        for (String message : List.of(
                "null",
                "{'schema':null,'payload':null}",
                "{'ts_ms':1}",
                "{'status':'END','id':'1','event_count':2}",
                debeziumMessage("m", "null", "null"),
                debeziumMessage("t", "null", "null").replace("post", "other"))) {
            assertThat(leftByDebezium(message)).as(message).isEqualTo(ALL);
        }
        assertThat(left(DebeziumJson.parse((String) null))).isEqualTo(ALL);
    }

    @Test
    void aLoadDuringTheHoldIsNotStored() {
        builder.hold(Duration.ofMinutes(1))
                .build()
                .accept(CanalJson.parse(canalMessage("DELETE", "'data':[{'id':'7'}]")));
        assertThat(cache.get(7L, id -> "not yet deleted")).contains("not yet deleted");
        assertThat(cache.get(7L, id -> null)).isEmpty();
    }

    @Test
    void aLoadJustAfterAClearDoesNotOutliveTheHold() throws Exception {
        warm(cache, ALL);
        CompletableFuture<Void> clearing =
                CompletableFuture.runAsync(builder.hold(Duration.ofSeconds(1)).build()::clearAll);
        eventually().until(() -> cached(cache, ALL).isEmpty());
        cache.get(7L, id -> clearing.isDone() ? "new" : "old");
        clearing.get();
        assertThat(cache.get(7L, id -> "new")).contains("new");
    }

    @Test
    void aKeyThatTheCacheRefusesClears() {
        GuardedCache<String, String> slugs = shop.cache("slugs", String.class);
        warm(slugs, List.of("a"));
        builder.column("shop.post", "slug", slugs)
                .build()
                .accept(CanalJson.parse(
                        canalMessage("INSERT", "'data':[{'id':'1','slug':'" + "x".repeat(5_000) + "'}]")));
        assertThat(cached(slugs, List.of("a"))).isEmpty();
    }

    @Test
    void acceptThrowsUnlessRedisConfirms() {
        FaultProxy proxy = shop.own(RedisServer.shared().proxy());
        RebuildCoordinator node = shop.node("local:", RedisServer.shared().uri(proxy));
        ChangeInvalidator changes = ChangeInvalidator.builder()
                .column(
                        "shop.post",
                        "id",
                        node.cache("lenient", Long.class, String.class)
                                .ttl(Duration.ofHours(1))
                                .writeDuringOutage()
                                .build())
                .build();
        proxy.refuse();
        assertThatThrownBy(() -> changes.accept(CanalJson.parse(canalMessage("DELETE", "'data':[{'id':'7'}]"))))
                .isInstanceOf(CacheException.class);
        assertThatThrownBy(changes::clearAll).isInstanceOf(CacheException.class);
    }

    @Test
    void aBadMappingIsRefusedWithItsFix() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.column("post", "id", cache))
                .withMessageContaining("database.table");
        assertThatIllegalArgumentException().isThrownBy(() -> builder.column("shop.*", "id", cache));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.column("shop.post", "id", shop.cache("any", Object.class)))
                .withMessageContaining("give a function");
        assertThatIllegalArgumentException().isThrownBy(() -> builder.hold(Duration.ZERO));
        assertThatIllegalArgumentException().isThrownBy(() -> builder.cascade("shop.author"));
        assertThatIllegalStateException().isThrownBy(ChangeInvalidator.builder()::build);
    }
}
