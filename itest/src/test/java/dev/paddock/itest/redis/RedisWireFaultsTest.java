package dev.paddock.itest.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.lock.Lease;
import dev.paddock.lock.LockException;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockUnavailableException;
import dev.paddock.lock.redis.RedisLocks;
import dev.paddock.testbed.Direction;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.Hold;
import dev.paddock.testbed.RedisServer;
import io.lettuce.core.RedisClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Faults between one client and one server that only Redis has. */
class RedisWireFaultsTest extends OnRedis {
    private final RedisServer shared = RedisServer.shared();

    @Test
    void flushedScriptsGoUnnoticed() throws Exception {
        RedisServer server = own(RedisServer.start());
        LockService locks = open(server.uri(), "lease=2s");
        server.command("SCRIPT", "FLUSH");
        Lease lease = locks.lock("a").tryAcquire(Duration.ZERO).orElseThrow();
        stays(Duration.ofMillis(2500), () -> {
            server.command("SCRIPT", "FLUSH");
            assertThat(lease.isValid()).isTrue();
        });
        lease.close();
        assertThat(server.keys(key("*"))).isEmpty();
    }

    @Test
    void aClientThatReplaysByDefaultLeavesOneHolderAndSparesItsSuccessor() throws Exception {
        FaultProxy proxy = own(shared.proxy());
        LockService locks = borrowing(proxy);
        LockService other = open(shared.uri(), LONG_LEASE, CALM);

        Hold acquireReply = proxy.dropReplyTo(request -> request.contains(key("a")));
        Lease lease = hold(locks, "a");
        assertThat(acquireReply.wasHeld()).isTrue();
        assertThat(other.inspect("a").holders()).hasSize(1);
        assertThat(other.inspect("a").waiting()).isZero();

        CompletableFuture<Lease> waiter = queue(other, "a", locks);
        Hold releaseReply = proxy.holdReplyTo(request -> request.contains(key("a")));
        CompletableFuture<Void> released = CompletableFuture.runAsync(lease::close);
        Lease successor = waiter.get();
        releaseReply.drop();
        released.get();
        hold(locks, "b").close();
        assertThat(locks.lock("a").tryAcquire(Duration.ofMillis(200))).isEmpty();
        assertThat(successor.isValid()).isTrue();
    }

    @Test
    void theTimeoutHoldsOnAClientWhoseOwnIsAMinute() {
        FaultProxy proxy = own(shared.proxy());
        LockService locks = borrowing(proxy);
        Hold silence = proxy.holdRequest(request -> request.contains(key("a")));
        long start = System.nanoTime();
        assertThatThrownBy(() -> locks.lock("a").tryAcquire(Duration.ZERO))
                .isInstanceOf(LockUnavailableException.class);
        assertThat(since(start)).isLessThan(Duration.ofSeconds(3));
        // The first socket stays black-holed, so this needs a new one.
        eventually(() -> assertThat(token(locks, "a")).isPositive());
        assertThat(silence.wasHeld()).isTrue();
    }

    @Test
    void anAcquireThatArrivesAfterItsReleaseTakesNothing() throws Exception {
        RedisServer server = own(RedisServer.start());
        FaultProxy proxy = own(server.proxy());
        LockService locks = open(server.uri(proxy), LONG_LEASE);
        Hold late = proxy.holdRequest(request -> request.contains(key("a")));
        assertThatThrownBy(() -> locks.lock("a").tryAcquire(Duration.ZERO))
                .isInstanceOf(LockUnavailableException.class);
        hold(locks, "after the release").close();

        long scripts = calls(server, "evalsha");
        late.release();
        eventually(() -> assertThat(calls(server, "evalsha")).isGreaterThan(scripts));
        assertThat(server.keys(key("*"))).isEmpty();
    }

    @Test
    void acquiresOverlapOnTheWayToAFarServerAndOneFenceVoidsThemAll() throws Exception {
        RedisServer server = own(RedisServer.start());
        FaultProxy proxy = own(server.proxy());
        LockService locks = openFarAway(server, proxy);

        Hold late = proxy.holdRequest(request -> request.contains(key("a")));
        var first = locks.lock("a").tryAcquireAsync(Duration.ZERO);
        late.awaitHeld();
        var second = locks.lock("b").tryAcquireAsync(Duration.ZERO);
        assertThatThrownBy(first::join).hasCauseInstanceOf(LockUnavailableException.class);
        assertThatThrownBy(second::join).hasCauseInstanceOf(LockUnavailableException.class);
        hold(locks, "after the releases").close();

        long scripts = calls(server, "evalsha");
        late.release();
        eventually(() -> assertThat(calls(server, "evalsha")).isGreaterThanOrEqualTo(scripts + 2));
        assertThat(server.keys(key("*"))).isEmpty();
    }

    @Test
    void aReleaseThatFailsWhileItsAcquireAwaitsAConnectionDoesNotGoFirst() throws Exception {
        RedisServer server = own(RedisServer.start());
        FaultProxy proxy = own(server.proxy());
        LockService locks = openFarAway(server, proxy);
        proxy.stall();
        var broken = locks.lock("finds the connection broken").tryAcquireAsync(Duration.ZERO);
        proxy.reset();
        assertThatThrownBy(broken::join).hasCauseInstanceOf(LockUnavailableException.class);

        // That one's release now waits for a new connection. Its timeout fails all that has not left.
        stays(Duration.ofMillis(1500), () -> assertThat(server.keys(key("*"))).isEmpty());
        locks.lock("a").acquireAsync(PATIENT).cancel(false);
        stays(Duration.ofSeconds(2), () -> assertThat(server.keys(key("*"))).isEmpty());
        proxy.resume();

        hold(locks, "after the release").close();
        eventually(() -> assertThat(server.keys(key("*"))).isEmpty());
    }

    @Test
    void aForcedReleaseThatAFenceHasVoidedIsNotReportedAsDone() throws Exception {
        LockService operator = open(shared.uri(), LONG_LEASE, CALM);
        Lease own = hold(operator, "own");
        String client = shared.text("GET", key("own")).split(" ", -1)[1];
        own.close();
        Lease held = hold(open(shared.uri(), LONG_LEASE, CALM), "a");
        shared.command("HSET", ledger(), client, "1 " + System.currentTimeMillis());

        assertThatThrownBy(() -> operator.forceRelease("a")).isInstanceOf(LockUnavailableException.class);
        assertThat(held.isValid()).isTrue();
    }

    /** A client that has found its server far enough away for batches to overlap. */
    private LockService openFarAway(RedisServer server, FaultProxy proxy) throws InterruptedException {
        proxy.delay(Duration.ofMillis(1));
        LockService locks = open(server.uri(proxy), LONG_LEASE, "timeout=3s");
        long start = System.nanoTime();
        for (int rounds = 0; rounds < 64 || since(start).toMillis() < 1500; rounds++) {
            token(locks, "to learn the distance");
        }
        return locks;
    }

    @Test
    void aWakeUpNeedsNoFurtherRoundTrip() throws Exception {
        FaultProxy proxy = own(shared.proxy());
        LockService holder = open(shared.uri(), LONG_LEASE, CALM);
        Lease held = hold(holder, "a");
        CompletableFuture<Lease> waiter = queue(open(shared.uri(proxy), LONG_LEASE, "timeout=60s"), "a", holder);
        eventually(() -> assertThat(channels(shared)).hasSize(2));
        proxy.only("EVAL").stall();
        held.close();
        assertThat(waiter.get(10, TimeUnit.SECONDS).fencingToken()).isGreaterThan(held.fencingToken());
        proxy.resume();
    }

    @Test
    void aLostWakeUpCostsTwoSecondsAtMostWhateverTheLease() throws Exception {
        FaultProxy proxy = own(shared.proxy());
        proxy.only("SUBSCRIBE").stall();
        LockService holder = open(shared.uri(), LONG_LEASE, CALM);
        Lease held = hold(holder, "a");
        CompletableFuture<Lease> waiter = queue(open(shared.uri(proxy), LONG_LEASE, CALM), "a", holder);
        held.close();
        assertThat(waiter.get(2, TimeUnit.SECONDS).isValid()).isTrue();
    }

    @Test
    void aWaiterLooksAgainEachTimeItsSubscriptionComesBack() throws Exception {
        RedisServer server = own(RedisServer.start());
        LockService holder = open(server.uri(), LONG_LEASE, CALM);
        hold(holder, "a");
        queue(open(server.uri(), LONG_LEASE, CALM), "a", holder);
        long start = System.nanoTime();
        long scripts = calls(server, "evalsha");

        // Its timer alone would look once a second, and could never get ahead like this.
        eventually(() -> {
            server.command("CLIENT", "KILL", "TYPE", "pubsub");
            assertThat(calls(server, "evalsha") - scripts)
                    .isGreaterThan(since(start).toSeconds() + 5);
        });
    }

    @Test
    void aBlackHoledSubscriptionIsReplacedWhileAnyoneWaits() throws Exception {
        FaultProxy proxy = own(shared.proxy());
        LockService holder = open(shared.uri(), LONG_LEASE, CALM);
        LockService locks = open(shared.uri(proxy), LONG_LEASE);
        eventually(() -> assertThat(channels(shared)).hasSize(2));
        int sockets = proxy.connectionsAccepted();
        Hold ping = proxy.only("SUBSCRIBE").holdRequest(request -> request.contains("PING"));
        hold(holder, "a");
        queue(locks, "a", holder);
        ping.awaitHeld();
        eventually(() -> assertThat(proxy.connectionsAccepted()).isGreaterThan(sockets));
        ping.drop();
        eventually(() -> assertThat(channels(shared)).hasSize(2));
    }

    @Test
    void manyContendedNamesShareOneChannelThatEndsWithTheService() throws Exception {
        List<String> names = IntStream.range(0, 500).mapToObj(Integer::toString).toList();
        LockService holder = open(shared.uri(), LONG_LEASE, CALM);
        LockService locks = open(shared.uri(), LONG_LEASE, CALM);
        Lease all = holder.lockAll(names).acquire(PATIENT);
        List<CompletableFuture<Lease>> waiters = names.stream()
                .map(name -> locks.lock(name).acquireAsync(PATIENT).toCompletableFuture())
                .toList();
        eventually(() -> assertThat(holder.inspect("499").waiting()).isEqualTo(1));
        eventually(() -> assertThat(channels(shared)).hasSize(2));
        all.close();
        waiters.forEach(waiter -> waiter.join().close());
        locks.close();
        eventually(() -> assertThat(channels(shared)).hasSize(1));
        assertThat(shared.keys("*" + namespace + "*")).containsExactly(ledger());
    }

    @Test
    void anIdleClientSendsNothing() throws Exception {
        FaultProxy proxy = own(shared.proxy());
        hold(open(shared.uri(proxy), "lease=1s"), "a").close();
        eventually(() -> assertThat(channels(shared)).hasSize(1));
        long sent = proxy.bytes(Direction.REQUESTS);
        stays(
                Duration.ofMillis(2500),
                () -> assertThat(proxy.bytes(Direction.REQUESTS)).isEqualTo(sent));
    }

    @Test
    void aForeignKeyFailsOnlyItsOwnName() throws Exception {
        FaultProxy proxy = own(shared.proxy());
        LockService locks = open(shared.uri(proxy), CALM);
        shared.command("RPUSH", key("bad"), "not a lock");
        Hold gate = proxy.holdRequest(request -> request.contains(key("first")));
        List<CompletableFuture<Lease>> oneBatchAfterTheFirst = List.of("first", "a", "bad", "b").stream()
                .map(name -> locks.lock(name).acquireAsync(PATIENT).toCompletableFuture())
                .toList();
        gate.awaitHeld();
        gate.release();
        assertThatThrownBy(oneBatchAfterTheFirst.get(2)::join)
                .cause()
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContaining("WRONGTYPE");
        assertThat(oneBatchAfterTheFirst.get(1).get().isValid()).isTrue();
        assertThat(oneBatchAfterTheFirst.get(3).get().isValid()).isTrue();
        assertThat(shared.list("LRANGE", key("bad"), 0, -1)).containsExactly("not a lock");
    }

    @Test
    void aFullServerGrantsNothingButRenewsAndReleases() throws Exception {
        RedisServer server = own(RedisServer.start());
        LockService locks = open(server.uri(), "lease=2s");
        LockService other = open(server.uri(), "lease=2s");
        Lease alone = hold(locks, "alone");
        Lease shared = locks.readWriteLock("shared").readLock().acquire(PATIENT);
        other.readWriteLock("shared").readLock().acquire(PATIENT).close();
        server.command("CONFIG", "SET", "maxmemory", "1");

        assertThatThrownBy(() -> locks.lock("new").tryAcquire(Duration.ZERO))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("OOM");
        stays(Duration.ofMillis(2500), () -> assertThat(List.of(alone, shared)).allMatch(Lease::isValid));
        alone.close();
        shared.close();
        assertThat(server.keys(key("*"))).isEmpty();
    }

    private LockService borrowing(FaultProxy proxy) {
        RedisClient client = own(RedisClient.create(shared.uri(proxy)));
        return own(RedisLocks.builder(client)
                .namespace(namespace)
                .lease(Duration.ofMinutes(1))
                .build());
    }

    private List<String> channels(RedisServer server) {
        return server.list("PUBSUB", "CHANNELS", "*" + namespace + "*");
    }

    private static long calls(RedisServer server, String command) {
        return Long.parseLong(
                server.info("commandstats").get("cmdstat_" + command).split("[=,]", -1)[1]);
    }
}
