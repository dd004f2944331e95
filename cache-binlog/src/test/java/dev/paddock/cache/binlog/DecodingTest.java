package dev.paddock.cache.binlog;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.LockService;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Events, statements and checkpoints that no server at hand produces. */
class DecodingTest {
    private static final TableName POST = new TableName("shop", "post");

    @AutoClose
    private final LockService locks = LockService.open("local:");

    @AutoClose
    private final RebuildCoordinator coordinator =
            RebuildCoordinator.builder(locks).localOnly().build();

    private final GuardedCache<Long, String> posts = coordinator
            .cache("posts", Long.class, String.class)
            .ttl(Duration.ofHours(1))
            .build(id -> null);
    private final ChangeInvalidator changes =
            ChangeInvalidator.builder().column("shop.post", "id", posts).build();
    private final LogDecoder decoder = new LogDecoder(
            changes, new RowEvents(changes.tables(), Map.of(), true), new Position("binlog.000001", 5, 4));
    private int offset = 4;

    private Batch decode(int type, byte[] body) throws Exception {
        offset += 19 + body.length;
        ByteBuffer packet = ByteBuffer.allocate(20 + body.length).order(LITTLE_ENDIAN);
        packet.put((byte) 0).putInt(5).put((byte) type).putInt(1).putInt(19 + body.length);
        packet.putInt(offset).putShort((short) 0).put(body);
        Batch batch = new Batch(changes.newInvalidations());
        decoder.decode(packet.array(), batch);
        return batch;
    }

    @Test
    void anUnknownOrUnreadableEventClears() throws Exception {
        int incident = 26;
        for (int type : List.of(
                99,
                200,
                incident,
                LogEvent.LOAD_DATA,
                LogEvent.COMPRESSED_TRANSACTION,
                LogEvent.QUERY,
                LogEvent.TABLE_MAP,
                LogEvent.UPDATE,
                LogEvent.PARTIAL_UPDATE)) {
            assertThat(decode(type, new byte[8]).invalidations.clears(posts))
                    .as("type " + type)
                    .isTrue();
        }
        assertThat(decode(LogEvent.HEARTBEAT, new byte[8]).invalidations.size()).isZero();
    }

    @Test
    void thePositionMovesOnlyAtTheEndOfATransaction() throws Exception {
        Random random = new Random(7);
        for (int transaction = 0; transaction < 200; transaction++) {
            assertThat(decode(LogEvent.MARIADB_GTID, new byte[19]).boundary).isNull();
            for (int events = random.nextInt(6); events > 0; events--) {
                int type = List.of(
                                99,
                                160,
                                LogEvent.HEARTBEAT,
                                LogEvent.UPDATE_V1,
                                LogEvent.TABLE_MAP,
                                LogEvent.COMPRESSED_QUERY)
                        .get(random.nextInt(6));
                byte[] body = new byte[8 + random.nextInt(40)];
                random.nextBytes(body);
                assertThat(decode(type, body).boundary).isNull();
            }
            assertThat(decode(LogEvent.XID, new byte[8]).boundary).isEqualTo(new Position("binlog.000001", 5, offset));
        }
    }

    @Test
    void aStatementReachesTheTablesItMayChange() {
        assertThat(List.of(
                        "truncate POST",
                        "-- why\n# and\n/* how */ Drop Table `a`,`post`",
                        "/*!50100ALTER TABLE post DROP PARTITION p*/",
                        "ALTER TABLE a EXCHANGE PARTITION p WITH TABLE post",
                        "CREATE OR REPLACE DATABASE shop",
                        "CREATE TABLE a SELECT f()",
                        "/* COMMIT */ UPDATE a SET b = 1",
                        "ANALYZE UPDATE a SET b = 1",
                        "SET STATEMENT a = 1 FOR DELETE FROM b",
                        "SELECT f()",
                        ""))
                .allMatch(sql -> Reach.statement("shop", sql).includes().test(POST));
        assertThat(List.of(
                        "TRUNCATE posts",
                        "DROP TABLE old_post",
                        "DROP DATABASE shop2",
                        "GRANT ALL ON shop.post TO a",
                        "SAVEPOINT post"))
                .noneMatch(sql -> Reach.statement("shop", sql).includes().test(POST));
        assertThat(Reach.statement("blog", "TRUNCATE post").includes().test(POST))
                .isFalse();
        assertThat(Reach.statement("shop", "TRUNCATE caf\uFFFD").includes().test(new TableName("shop", "café")))
                .isTrue();
    }

    @Test
    void theCheckpointKeepsItsFormatAndItsName() {
        String text = "1 17 1700000000120 1699990000 4711 binlog.000042";
        Progress progress = new Progress("17", new Position("binlog.000042", 1699990000, 4711), 1700000000120L);
        assertThat(progress.format()).isEqualTo(text);
        assertThat(Progress.parse(text)).contains(progress);
        assertThat(Progress.parse("1 17 x")).isEmpty();
        assertThat(BinlogFollower.name(new Address("mysql://u:p@DB"), changes))
                .isEqualTo("binlog-8cb2e1fa-3960-3361-b2fe-8870672f45c3");
        assertThat(new Position("b.1000000", 0, 4).reaches(new Position("b.999999", 0, 9)))
                .isTrue();
    }
}
