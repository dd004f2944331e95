package dev.paddock.itest.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockUnavailableException;
import dev.paddock.lock.redis.RedisLocks;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.RedisSentinel;
import dev.paddock.testbed.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** When a primary holds back its grants, and when it must not. */
class RedisFailoverTest extends OnRedis {
    private static final String LEASE = "lease=2s";

    @Test
    void aFirstStartANewReplicaAndAFlushHoldNothingBackAndTokensRise() throws Exception {
        RedisServer server = own(RedisServer.startLocal());
        LockService locks = open(server.uri(), LONG_LEASE, CALM);
        long first = tokenNow(locks);

        own(server.startReplica());
        long withReplica = tokenNow(open(server.uri(), LONG_LEASE, CALM));

        server.command("FLUSHALL");
        assertThat(new long[] {first, withReplica, tokenNow(locks)}).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void aClientThatKnewTheServerHoldsEveryoneBackAfterAnEmptyRestart() throws Exception {
        RedisServer server = own(RedisServer.start());
        LockService locks = open(server.uri(), LONG_LEASE, CALM);
        hold(locks, "held");
        server.restartEmpty();
        LockService newcomer = open(server.uri(), LEASE, CALM);
        assertHeldBack(locks);
        assertHeldBack(newcomer);
    }

    @Test
    void tokensRiseAcrossAnEmptyRestartAndTheOldHolderEndsFirst() throws Exception {
        RedisServer server = own(RedisServer.start());
        Lease old = hold(open(server.uri(), LEASE), "a");
        LockService other = open(server.uri(), LEASE);
        server.restartEmpty();
        assertSucceeds(old, hold(other, "a"));
    }

    @Test
    void aNewClientWaitsOutTheLongestLeaseAfterARestartFromAnOldSnapshot() throws Exception {
        RedisServer server = own(RedisServer.start());
        open(server.uri(), LONG_LEASE, CALM).close();
        server.command("SAVE");
        server.kill();
        server.restart();
        LockService newcomer = open(server.uri(), "lease=100ms", CALM);
        stays(Duration.ofMillis(500), () -> assertHeldBack(newcomer));
    }

    @Test
    void aPrimaryThatComesBackThroughTwoPromotionsIsANewOne() throws Exception {
        RedisServer first = own(RedisServer.startLocal());
        RedisServer second = own(first.startReplica());
        open(first.uri(), LONG_LEASE, CALM).close();
        eventually(() -> assertThat(second.keys(ledger())).isNotEmpty());
        second.promote();
        first.follow(second);
        first.promote();
        assertHeldBack(open(first.uri(), LONG_LEASE, CALM));
    }

    @Test
    void aDemotedPrimaryIsLeftForTheOneNowAtItsAddress() throws Exception {
        RedisServer primary = own(RedisServer.startLocal());
        RedisServer replica = own(primary.startReplica());
        FaultProxy address = own(primary.proxy());
        LockService locks = open(primary.uri(address), LEASE);
        long before = token(locks, "a");
        replica.promote();
        address.retarget(replica.port());
        primary.follow(replica);
        assertThat(hold(locks, "a").fencingToken()).isGreaterThan(before);
        assertThat(replica.keys(key("a"))).hasSize(1);
    }

    @Test
    void aGrantThatNeverReachedTheReplicaEndsBeforeTheNextOne() throws Exception {
        RedisServer primary = own(RedisServer.startLocal());
        RedisServer replica = own(primary.startReplica());
        // This holder stays cut off, so only its own clock can end its lease.
        LockService stranded = open(primary.uri(), LEASE);
        eventually(() -> assertThat(replica.keys(ledger())).isNotEmpty());
        replica.promote();
        Lease unreplicated = hold(stranded, "a");
        primary.kill();

        LockService newcomer = open(replica.uri(), LEASE);
        assertSucceeds(unreplicated, hold(newcomer, "a"));
    }

    @Test
    void holdersAndWaitersFollowSentinelToEachNewPrimary() throws Exception {
        RedisSentinel sentinel = own(RedisSentinel.start("--requirepass", "secret"));
        String uri = sentinel.uri()
                .replace("://", "://:secret@")
                .replace("#", ",127.0.0.1:" + sentinel.replica().port() + "#");
        LockService patient = own(LockService.open(uri.replace("#main", "?master=main&lease=60s&namespace=other")));
        LockService locks = open(uri, LEASE);
        LockService borrowed = own(RedisLocks.builder(own(RedisClient.create()), RedisURI.create(uri))
                .namespace(namespace)
                .lease(Duration.ofSeconds(2))
                .build());
        Lease survivor = hold(patient, "a");
        eventually(() -> assertThat(sentinel.replica().keys("*:other:*:a")).hasSize(1));
        Lease held = hold(locks, "a");
        CompletableFuture<Lease> waiter = queue(borrowed, "a", locks);

        RedisServer second = sentinel.killPrimary();
        held.close();
        Lease next = waiter.get();
        assertSucceeds(held, next);
        assertThat(survivor.isValid()).isTrue();
        survivor.close();
        eventually(() -> assertThat(second.keys("*:other:*:a")).isEmpty());
        eventually(
                () -> assertThat(second.list("PUBSUB", "CHANNELS", "paddock:*")).hasSize(3));
        next.close();

        // A planned failover leaves the old primary up and writable for seconds.
        sentinel.restartReplica();
        RedisServer third = sentinel.replica();
        eventually(() -> assertThat(sentinel.sentinel().text("SENTINEL", "FAILOVER", RedisSentinel.NAME))
                .isEqualTo("OK"));
        eventually(
                () -> assertThat(third.list("PUBSUB", "CHANNELS", "paddock:*")).hasSize(3));
        assertSucceeds(next, hold(locks, "a"));
        assertThat(third.keys(key("a"))).hasSize(1);

        assertThatThrownBy(() -> open(sentinel.uri() + "-typo", CALM))
                .hasMessageContaining("knows no primary named 'main-typo'");
        assertThatThrownBy(() -> open(sentinel.sentinel().uri(), CALM)).hasMessageContaining("is a Sentinel");
    }

    private static long tokenNow(LockService locks) throws InterruptedException {
        try (Lease lease = locks.lock("a").tryAcquire(Duration.ZERO).orElseThrow()) {
            return lease.fencingToken();
        }
    }

    private static void assertHeldBack(LockService locks) {
        assertThatThrownBy(() -> locks.lock("free").tryAcquire(Duration.ofMillis(300)))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("restarted or failed over");
    }

    private static void assertSucceeds(Lease old, Lease next) {
        assertThat(old.isValid()).isFalse();
        assertThat(next.fencingToken()).isGreaterThan(old.fencingToken());
    }
}
