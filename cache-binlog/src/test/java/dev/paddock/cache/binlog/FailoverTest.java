package dev.paddock.cache.binlog;

import static dev.paddock.cache.binlog.Shop.DB;
import static dev.paddock.cache.binlog.Shop.cached;
import static dev.paddock.cache.binlog.Shop.catchUp;
import static dev.paddock.cache.binlog.Shop.eventually;
import static dev.paddock.cache.binlog.Shop.warm;
import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.cache.spi.Checkpoint;
import dev.paddock.lock.LockService;
import dev.paddock.testbed.ChildJvm;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.RedisServer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing is lost when a leader, Redis or the database fails. */
class FailoverTest {
    private final RedisServer redis = RedisServer.shared();

    @AutoClose
    private final Shop shop = new Shop();

    /** Leads, and hangs on meeting row 15,000. */
    static final class DoomedLeader {
        public static void main(String[] args) throws Exception {
            RebuildCoordinator node = RebuildCoordinator.builder(LockService.open(args[0] + "?lease=3s"))
                    .namespace(args[2])
                    .nearLease(Duration.ofMillis(100))
                    .redis(args[0])
                    .build();
            GuardedCache<Long, String> posts = node.cache("posts", Long.class, String.class)
                    .ttl(Duration.ofHours(1))
                    .build(id -> null);
            ChangeInvalidator changes = ChangeInvalidator.builder()
                    .table(args[2] + ".post", posts, row -> {
                        while (row.getLong("id") == 15_000) {
                            System.out.println("inside");
                            LockSupport.park();
                        }
                        return row.getLong("id");
                    })
                    .build();
            System.out.println(
                    "ready " + BinlogFollower.start(args[1], changes, node).awaitCaughtUp(Duration.ofMinutes(1)));
            System.in.read();
        }
    }

    @Test
    void aLeaderKilledInsideALargeTransactionIsReplacedAndTheTransactionReplayed() {
        shop.sql("INSERT INTO post WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 139)"
                + " SELECT 10 + a.i * 140 + b.i, 's', 'old' FROM n a, n b");
        List<Long> watched = List.of(1L, 10L, 14_999L, 15_000L, 19_609L);
        ChildJvm leader = shop.own(ChildJvm.start(DoomedLeader.class, redis.uri(), DB.uri(), shop.name));
        assertThat(leader.expect("ready")).isEqualTo("true");
        RebuildCoordinator node = shop.node(redis.uri() + "?lease=3s", redis.uri());
        ChangeInvalidator.Builder changes = shop.byId(shop.posts(node));
        BinlogFollower standby = shop.follow(DB.uri(), changes, node);
        assertThat(standby.health().leading()).isFalse();
        assertThat(standby.health().isHealthy()).isTrue();
        warm(shop.posts, watched);
        long before = standby.health().position();

        shop.sql("UPDATE post SET title = 'new' WHERE id >= 10");
        leader.expect("inside");
        assertThat(cached(shop.posts, watched)).doesNotContain(10L).contains(15_000L, 19_609L);
        assertThat(shop.seat(changes).progress().orElseThrow().position().offset())
                .isEqualTo(before);
        leader.kill();

        catchUp(standby);
        assertThat(standby.health().leading()).isTrue();
        assertThat(standby.health().rows()).isEqualTo(19_600);
        assertThat(cached(shop.posts, watched)).containsExactly(1L);
    }

    /** Follows keys of 4,000 characters, and prints how many rows it applied. */
    static final class SmallHeap {
        public static void main(String[] args) throws Exception {
            RebuildCoordinator node = RebuildCoordinator.builder(LockService.open("local:"))
                    .namespace(args[2])
                    .nearLease(Duration.ofMillis(100))
                    .storeTimeout(Duration.ofSeconds(30))
                    .redis(args[0])
                    .build();
            GuardedCache<String, String> cache = node.cache("wide", String.class, String.class)
                    .ttl(Duration.ofHours(1))
                    .build(id -> null);
            BinlogFollower follower = BinlogFollower.start(
                    args[1],
                    ChangeInvalidator.builder()
                            .column(args[2] + ".wide", "k", cache)
                            .build(),
                    node);
            System.out.println("ready " + follower.awaitCaughtUp(Duration.ofMinutes(1)));
            System.in.read();
            follower.awaitCaughtUp(Duration.ofMinutes(1));
            System.out.println("rows " + follower.health().rows() + " clears "
                    + follower.health().clears());
        }
    }

    @Test
    void aTransactionLargerThanTheHeapIsFollowedKeyByKey() {
        shop.sql("CREATE TABLE wide (k TEXT) ENGINE = MyISAM");
        ChildJvm child = shop.own(ChildJvm.start(
                List.of("-Xmx64m", "-XX:+ExitOnOutOfMemoryError"),
                SmallHeap.class,
                redis.uri(),
                DB.uri() + "?sslMode=disabled",
                shop.name));
        assertThat(child.expect("ready")).isEqualTo("true");
        shop.sql("INSERT INTO wide WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 140)"
                + " SELECT LPAD(a.i * 140 + b.i, 4000, 'x') FROM n a, n b");
        child.send("committed");
        assertThat(child.expect("rows")).isEqualTo("19600 clears 1");
    }

    @ParameterizedTest(name = "with the lock in that Redis too: {0}")
    @ValueSource(booleans = {false, true})
    void changesMadeWhileRedisIsDownArriveAfterwards(boolean lockToo) throws Exception {
        FaultProxy proxy = shop.own(redis.proxy());
        RebuildCoordinator node = shop.node(lockToo ? redis.uri(proxy) + "?lease=1s" : "local:", redis.uri(proxy));
        BinlogFollower follower = shop.follow(DB.uri(), shop.byId(shop.posts(node)), node);
        eventually().until(() -> follower.health().isHealthy());
        warm(shop.posts, List.of(1L, 2L, 3L));
        long before = follower.health().position();

        proxy.refuse();
        shop.sql("UPDATE post SET title = 'edited' WHERE id = 1", "DELETE FROM post WHERE id = 2");
        eventually()
                .until(() -> !follower.health().isHealthy() && follower.health().leading() != lockToo);
        assertThat(follower.awaitCaughtUp(Duration.ofMillis(500))).isFalse();
        assertThat(follower.health().position()).isEqualTo(before);
        assertThat(follower.health().lag()).isGreaterThan(Duration.ofMillis(400));
        assertThat(shop.cached()).containsExactly(1L, 2L, 3L);

        proxy.accept();
        catchUp(follower);
        assertThat(shop.cached()).containsExactly(3L);
        eventually().until(() -> follower.health().isHealthy());
    }

    @Test
    void heartbeatsKeepAQuietStreamOpenAndTheirAbsenceReplacesIt() {
        FaultProxy proxy = shop.own(DB.proxy());
        BinlogFollower follower =
                shop.follow(DB.uri(proxy) + "?timeout=2s&sslMode=disabled", shop.byId(shop.posts), shop.coordinator);
        warm(shop.posts, List.of(1L, 2L, 3L));
        int connections = proxy.connectionsAccepted();
        eventually().during(Duration.ofMillis(2_500)).until(() -> proxy.connectionsAccepted() == connections);

        proxy.only("heartbeat_period").stall();
        shop.sql("UPDATE post SET title = 'edited' WHERE id = 1");
        eventually().until(() -> follower.health().problem().contains("timed out"));
        proxy.resume();
        catchUp(follower);
        assertThat(shop.cached()).containsExactly(2L, 3L);
    }

    @Test
    void aDatabaseCrashLosesNothing() {
        BinlogFollower follower = shop.follow();
        DB.kill();
        try {
            eventually().until(() -> !follower.health().isHealthy());
        } finally {
            DB.restart();
        }
        shop.sql("UPDATE post SET title = 'edited' WHERE id = 1");
        catchUp(follower);
        assertThat(shop.cached()).containsExactly(2L, 3L);
    }

    @Test
    void aServerThatComesBackLoggingLessIsReportedAndItsRepairClears() {
        FaultProxy proxy = shop.own(DB.proxy());
        BinlogFollower follower = shop.follow(DB.uri(proxy), shop.byId(shop.posts), shop.coordinator);
        // Read-only, and without log_slave_updates, is how a replica looks.
        DB.execute("SET GLOBAL read_only = ON");
        try {
            reconnect(proxy, follower);
            eventually().until(() -> follower.health().problem().contains("_updates=ON"));
            warm(shop.posts, List.of(1L, 2L, 3L));
        } finally {
            DB.execute("SET GLOBAL read_only = OFF");
        }
        reconnect(proxy, follower);
        eventually().until(() -> follower.health().isHealthy());
        assertThat(shop.cached()).isEmpty();
    }

    private static void reconnect(FaultProxy proxy, BinlogFollower follower) {
        proxy.refuse();
        eventually().until(() -> !follower.health().leading());
        proxy.accept();
        catchUp(follower);
    }

    @Test
    void aLeaderCannotMoveACheckpointWrittenUnderALargerToken() {
        BinlogFollower follower = shop.follow();
        Checkpoint checkpoint = shop.seat(shop.byId(shop.posts)).checkpoint();
        assertThat(checkpoint.write(Long.MAX_VALUE, "of a successor")).isTrue();
        eventually().until(() -> follower.health().problem().contains("fencing token"));
        assertThat(checkpoint.read()).contains("of a successor");
    }

    @Test
    void nodesThatMapOtherTablesHaveALeaderOfTheirOwn() {
        BinlogFollower first = shop.follow();
        BinlogFollower twin = shop.follow(shop.byId(shop.posts));
        BinlogFollower wider =
                shop.follow(shop.byId(shop.posts).column(shop.table, "slug", shop.cache("slugs", String.class)));
        assertThat(List.of(first, twin, wider))
                .map(one -> one.health().leading())
                .containsExactly(true, false, true);

        first.close();
        eventually().until(() -> twin.health().leading());
        twin.close();
        wider.close();
        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(one -> one.getName().startsWith("paddock-binlog"));
    }

    @Test
    void deploymentsThatShareOnlyTheLockStoreEachHaveALeader() {
        BinlogFollower first = shop.follow();
        RebuildCoordinator elsewhere = shop.own(RebuildCoordinator.builder(shop.coordinator.locks())
                .namespace(shop.name)
                .nearLease(Duration.ofMillis(100))
                .redis(shop.own(RedisServer.start()).uri())
                .build());
        GuardedCache<Long, String> posts = shop.posts(elsewhere);
        BinlogFollower second =
                shop.own(BinlogFollower.start(DB.uri(), shop.byId(posts).build(), elsewhere));
        assertThat(List.of(first, second)).allMatch(one -> one.health().leading());
        catchUp(second);
        warm(posts, List.of(1L, 2L));
        shop.sql("UPDATE post SET title = 'edited' WHERE id = 1");
        catchUp(second);
        assertThat(cached(posts, List.of(1L, 2L))).containsExactly(2L);
    }

    @Test
    void followersMeetAtANewSeatWhenTheStoresIdIsLost() {
        List<BinlogFollower> both = List.of(shop.follow(), shop.follow(shop.byId(shop.posts)));
        Seat old = shop.seat(shop.byId(shop.posts));
        String key = redis.keys(shop.name + ":checkpoint:*:binlog-store").get(0);
        assertThat(redis.number("DEL", key)).isOne();
        eventually().until(() -> shop.cached().isEmpty());
        eventually()
                .until(() -> both.stream().filter(one -> one.health().leading()).count() == 1);
        assertThat(old.isCurrent()).isFalse();
        String name = old.job() + "-"
                + shop.coordinator.checkpoint("binlog-store").read().orElseThrow();
        eventually().until(() -> shop.coordinator.checkpoint(name).read().isPresent());
    }

    @Test
    void eachNodeWithLocalCachesFollowsByItself() {
        for (int i = 0; i < 2; i++) {
            RebuildCoordinator node = shop.own(RebuildCoordinator.builder(shop.coordinator.locks())
                    .localOnly()
                    .build());
            GuardedCache<Long, String> local = shop.posts(node);
            BinlogFollower follower = shop.follow(DB.uri(), shop.byId(local), node);
            warm(local, List.of(1L, 2L));
            shop.sql("UPDATE post SET title = 'edit " + i + "' WHERE id = 1");
            catchUp(follower);
            assertThat(cached(local, List.of(1L, 2L))).containsExactly(2L);
        }
    }

    @Test
    void metersShowLagAndPosition() {
        BinlogFollower follower = shop.follow();
        SimpleMeterRegistry meters = new SimpleMeterRegistry();
        new BinlogMetrics(follower).bindTo(meters);
        double before = meters.get("paddock.binlog.position").gauge().value();
        shop.sql("UPDATE post SET title = 'edited'");
        catchUp(follower);
        assertThat(meters.get("paddock.binlog.position").gauge().value()).isGreaterThan(before);
        assertThat(meters.get("paddock.binlog.file").gauge().value()).isPositive();
        assertThat(meters.get("paddock.binlog.leading").gauge().value()).isOne();
        assertThat(meters.get("paddock.binlog.rows").functionCounter().count()).isEqualTo(3);
        assertThat(meters.get("paddock.binlog.clears").functionCounter().count())
                .isOne();
        follower.close();
        eventually().until(() -> meters.get("paddock.binlog.lag").timeGauge().value(TimeUnit.MILLISECONDS) > 300);
    }
}
