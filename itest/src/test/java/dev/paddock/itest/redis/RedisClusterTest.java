package dev.paddock.itest.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.lock.redis.RedisLocks;
import dev.paddock.testbed.RedisCluster;
import dev.paddock.testbed.RedisServer;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RedisClusterTest extends OnRedis {
    private static final List<String> NAMES = Stream.concat(
                    Stream.of("a{b}c", "{}", "}{", "{", "{10}"),
                    IntStream.range(5, 200).mapToObj(i -> "order:" + i))
            .toList();

    @AutoClose
    private static final RedisCluster CLUSTER = RedisCluster.startWithReplicas("--requirepass", "secret");

    private final String uri = CLUSTER.uri().replace("://", "://:secret@");

    @Test
    void namesSpreadOverAllPrimariesAndStayHeldWhileASlotIsHalfMoved() throws Exception {
        String[] rules = documentedRules("+cluster|slots", "+asking");
        CLUSTER.nodes().stream().filter(RedisServer::isUp).forEach(node -> node.addUser("locks", "secret", rules));
        LockService locks = open(uri.replace("://", "://locks"), "lease=2s");
        LockService other = open(uri, "lease=2s");
        List<Lease> leases = new ArrayList<>();
        for (String name : NAMES) {
            leases.add(hold(locks, name));
        }
        assertThat(CLUSTER.primaries())
                .allSatisfy(primary ->
                        assertThat(primary.keys("*" + namespace + ":{*}:*")).hasSizeGreaterThan(30));
        CompletableFuture<Lease> waiter = queue(other, "a{b}c", locks);

        CLUSTER.moveSlot(slotOf("a{b}c"), () -> {
            try {
                stays(Duration.ofSeconds(4), () -> assertThat(leases).allMatch(Lease::isValid));
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        });
        stays(Duration.ofSeconds(2), () -> assertThat(leases).allMatch(Lease::isValid));
        assertThat(waiter).isNotDone();
        leases.forEach(Lease::close);
        assertThat(waiter.get().fencingToken()).isGreaterThan(leases.get(0).fencingToken());
        waiter.get().close();
        assertThat(CLUSTER.keys("*" + namespace + "*")).hasSize(32);
    }

    @Test
    void aMovedSlotIsNoFailover() throws Exception {
        // The rule looks at uptime, which servers report in whole seconds.
        eventually(() -> assertThat(CLUSTER.primaries())
                .allMatch(node -> Integer.parseInt(node.info("server").get("uptime_in_seconds")) > 2));
        LockService locks = open(uri, "lease=10m", CALM);
        Lease lease = hold(locks, "a");
        int slot = slotOf("a");
        lease.close();
        RedisServer target = CLUSTER.moveSlot(slot);
        if (!target.info("replication").get("master_replid2").matches("0+")) {
            CLUSTER.moveSlot(slot); // Another test has promoted that node.
        }
        assertThat(token(open(uri, "lease=10m", CALM), "a")).isGreaterThan(lease.fencingToken());
        assertThat(token(locks, "a")).isGreaterThan(lease.fencingToken());
    }

    @Test
    void theApplicationsClientFollowsAKilledPrimaryAndStaysOpen() throws Exception {
        RedisClusterClient client = own(RedisClusterClient.create(
                RedisURI.create("redis://:secret@" + CLUSTER.primaries().get(0).address())));
        LockService borrowed = own(RedisLocks.builder(client)
                .namespace(namespace)
                .lease(Duration.ofSeconds(2))
                .build());
        LockService locks = open(uri, "lease=2s");
        Lease held = hold(locks, "b");
        CompletableFuture<Lease> waiter = queue(borrowed, "b", locks);

        CLUSTER.killPrimaryOf(slotOf("b"));
        held.close();
        try (Lease next = waiter.get()) {
            assertThat(next.fencingToken()).isGreaterThan(held.fencingToken());
        }
        locks.lockAll(NAMES).acquire(PATIENT).close();
        borrowed.lockAll(NAMES).acquire(PATIENT).close();
        borrowed.close();
        client.refreshPartitions();
        assertThat(client.connect().sync().ping()).isEqualTo("PONG");
    }

    @Test
    void aPlainUriIsToldToUseTheClusterScheme() {
        assertThatThrownBy(() ->
                        open("redis://:secret@" + CLUSTER.primaries().get(0).address(), CALM))
                .hasMessageContaining("use redis-cluster://");
    }

    private int slotOf(String heldName) {
        return CLUSTER.slotOf(CLUSTER.keys("*" + namespace + ":{*}:" + heldName).get(0));
    }
}
