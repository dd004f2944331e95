package dev.paddock.itest.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LeaseLostException;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockUnavailableException;
import dev.paddock.testbed.Direction;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.Hold;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Network faults between one client and its store. */
abstract class LockFaults extends OnStore {
    static final String NAME = "the-name";
    static final Predicate<String> ABOUT_THE_NAME = request -> request.contains(NAME);
    static final Duration STORE_TIMEOUT = Duration.ofSeconds(1);

    final FaultProxy proxy;

    LockFaults(Store store) {
        super(store);
        proxy = store.proxy();
    }

    /** A client behind the proxy that has been used once, so that its next request is the claim itself. */
    LockService behindProxy(Duration lease) throws InterruptedException {
        LockService client = store.open(proxy, lease);
        client.lock("warm-up").acquire(PATIENT).close();
        return client;
    }

    @Test
    void anInterruptedAcquireWhoseGrantIsOnItsWayLeavesTheLockFree() throws Exception {
        DistributedLock lock = behindProxy(LONG_LEASE).lock(NAME);
        LockService other = store.open(LONG_LEASE);
        Hold reply = proxy.holdReplyTo(ABOUT_THE_NAME);
        FutureTask<Lease> call = new FutureTask<>(() -> lock.acquire(PATIENT));
        Thread caller = new Thread(call);
        caller.start();
        reply.awaitHeld();
        assertThat(other.inspect(NAME).holders()).hasSize(1);

        caller.interrupt();
        assertThatThrownBy(call::get).hasCauseInstanceOf(InterruptedException.class);
        reply.release();
        other.lock(NAME).acquire(PATIENT).close();
        awaitNothingLeft();
    }

    @Test
    void anAcquireWhoseReplyIsLostEndsAsOneHolder() throws Exception {
        DistributedLock lock = behindProxy(LONG_LEASE).lock(NAME);
        LockService other = store.open(LONG_LEASE);
        Hold lost = proxy.dropReplyTo(ABOUT_THE_NAME);
        try (Lease lease = lock.acquire(PATIENT)) {
            assertThat(lost.wasHeld()).isTrue();
            assertThat(lease.isValid()).isTrue();
            assertThat(other.inspect(NAME).holders()).hasSize(1);
            awaitWaiting(other, NAME, 0);
        }
        awaitNothingLeft();
    }

    @Test
    void aReleaseWhoseReplyIsLostReportsNoLossAndSparesTheSuccessor() throws Exception {
        LockService client = behindProxy(LONG_LEASE);
        LockService other = store.open(LONG_LEASE);
        Lease lease = client.lock(NAME).acquire(PATIENT);
        CompletableFuture<Lease> next = other.lock(NAME).acquireAsync(PATIENT);
        awaitWaiting(client, NAME, 1);

        Hold reply = proxy.holdReplyTo(ABOUT_THE_NAME);
        lease.closeAsync();
        reply.awaitHeld();
        Lease successor = next.join();
        reply.drop();
        client.lock("reconnected").acquire(PATIENT).close();

        assertThat(client.lock(NAME).tryAcquire(Duration.ofMillis(500))).isEmpty();
        assertThat(lease.lost().toCompletableFuture()).isNotDone();
        successor.close();
        awaitNothingLeft();
    }

    @ParameterizedTest
    @ValueSource(strings = {"REQUESTS", "REPLIES"})
    void aTimedOutAcquireLeavesNoOrphanOnceTheStoreAnswers(Direction stalled) throws Exception {
        DistributedLock lock = behindProxy(LONG_LEASE).lock(NAME);
        proxy.stall(stalled);
        assertThatThrownBy(() -> lock.tryAcquire(Duration.ZERO)).isInstanceOf(LockUnavailableException.class);
        proxy.resume();

        lock.acquire(PATIENT).close();
        store.open(LONG_LEASE).lock(NAME).acquire(PATIENT).close();
        awaitNothingLeft();
    }

    @Test
    void aReleaseDuringAnOutageReturnsInTimeAndCompletesAfterIt() throws Exception {
        Lease lease = behindProxy(LONG_LEASE).lock(NAME).acquire(PATIENT);
        DistributedLock other = store.open(LONG_LEASE).lock(NAME);
        proxy.refuse();
        long start = System.nanoTime();
        lease.close();
        assertThat(since(start)).isLessThan(STORE_TIMEOUT.plus(SLACK));
        assertThat(other.tryAcquire(Duration.ZERO)).isEmpty();

        proxy.accept();
        other.acquire(PATIENT).close();
        awaitNothingLeft();
    }

    @Test
    void aHolderAndAWaiterRideThroughAReset() throws Exception {
        LockService client = behindProxy(LONG_LEASE);
        LockService other = store.open(LONG_LEASE);
        Lease held = client.lock("held").acquire(PATIENT);
        Lease blocker = other.lock(NAME).acquire(PATIENT);
        CompletableFuture<Lease> waiter = client.lock(NAME).acquireAsync(PATIENT);
        awaitWaiting(other, NAME, 1);

        proxy.refuse();
        blocker.close();
        proxy.accept();
        waiter.join().close();
        assertThat(held.isValid()).isTrue();
        assertThat(other.lock("held").tryAcquire(Duration.ZERO)).isEmpty();
    }

    @Test
    void aCutOffHolderTurnsInvalidBeforeTheNextGrantAndRecoversLater() throws Exception {
        DistributedLock lock = behindProxy(SHORT_LEASE).lock(NAME);
        DistributedLock other = store.open(SHORT_LEASE).lock(NAME);
        assertThatThrownBy(() -> lock.runWithLock(PATIENT, lease -> {
                    proxy.stall();
                    try (Lease next = other.acquire(PATIENT)) {
                        assertThat(lease.isValid()).isFalse();
                        assertThat(next.fencingToken()).isGreaterThan(lease.fencingToken());
                    }
                    assertThat(lease.lost().toCompletableFuture()).succeedsWithin(PATIENT);
                    assertThatThrownBy(lock.asJavaLock()::lock).isInstanceOf(LeaseLostException.class);
                }))
                .isInstanceOf(LeaseLostException.class);

        proxy.resume();
        lock.acquire(PATIENT).close();
        awaitNothingLeft();
    }

    @Test
    void aGrantThatArrivesAfterItsLeaseDiedIsNotUsed() throws Exception {
        DistributedLock lock = behindProxy(SHORT_LEASE).lock(NAME);
        LockService other = store.open(LONG_LEASE);
        proxy.stall(Direction.REPLIES);
        CompletableFuture<Lease> late = lock.acquireAsync(PATIENT);
        eventually(() -> assertThat(other.inspect(NAME).holders()).hasSize(1));
        proxy.stall();
        Lease successor = other.lock(NAME).acquire(PATIENT);

        proxy.resume();
        awaitWaiting(other, NAME, 1);
        assertThat(late).isNotDone();
        successor.close();
        assertThat(late.join().fencingToken()).isGreaterThan(successor.fencingToken());
    }

    @Test
    void theNextLocalWaiterProceedsWhenALocalHoldersLeaseLapses() throws Exception {
        DistributedLock lock = behindProxy(SHORT_LEASE).lock(NAME);
        Lease neverClosed = lock.acquire(PATIENT);
        CompletableFuture<Lease> next = lock.acquireAsync(PATIENT);
        proxy.stall();
        assertThat(neverClosed.lost().toCompletableFuture()).succeedsWithin(PATIENT);
        proxy.resume();
        assertThat(next.join().fencingToken()).isGreaterThan(neverClosed.fencingToken());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSilentOrStoppedStoreIsUnavailableByTheDeadline(boolean silent) throws Exception {
        LockService client = behindProxy(LONG_LEASE);
        Lease held = client.lock("held").acquire(PATIENT);
        Duration wait = Duration.ofMillis(500);
        if (silent) {
            proxy.stall();
        } else {
            proxy.refuse();
        }

        long start = System.nanoTime();
        for (CompletableFuture<?> call : List.of(
                client.lock(NAME).tryAcquireAsync(wait),
                client.lock(NAME).acquireAsync(wait),
                client.readWriteLock("r").readLock().acquireAsync(wait),
                client.semaphore("s", 2).acquireAsync(wait),
                client.lockAll(List.of("a", "b", "c")).acquireAsync(wait))) {
            assertThatThrownBy(call::join).hasCauseInstanceOf(LockUnavailableException.class);
        }
        assertThat(since(start)).isLessThan(wait.plus(STORE_TIMEOUT).plus(SLACK));
        assertThatThrownBy(() -> client.forceRelease(NAME)).isInstanceOf(LockUnavailableException.class);

        start = System.nanoTime();
        client.close();
        assertThat(since(start)).isLessThan(STORE_TIMEOUT.plus(SLACK));
        assertThat(held.isValid()).isFalse();
    }

    @Test
    void openingAStoreThatIsDownSaysSo() {
        proxy.refuse();
        assertThatThrownBy(() -> store.open(proxy, SHORT_LEASE))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining(proxy.address());
    }

    @Test
    void eachReaderHasItsOwnExpiry() throws Exception {
        LockService writer = store.open(LONG_LEASE);
        Lease dying = behindProxy(SHORT_LEASE).readWriteLock(NAME).readLock().acquire(PATIENT);
        Lease renewing = store.open(SHORT_LEASE).readWriteLock(NAME).readLock().acquire(PATIENT);
        Lease lasting = store.open(LONG_LEASE).readWriteLock(NAME).readLock().acquire(PATIENT);
        CompletableFuture<Lease> write = writer.readWriteLock(NAME).writeLock().acquireAsync(PATIENT);

        proxy.stall();
        eventually(() -> assertThat(writer.inspect(NAME).holders()).hasSize(2));
        assertThat(dying.isValid()).isFalse();
        lasting.close();
        assertThat(writer.inspect(NAME).holders()).hasSize(1);
        assertThat(write).isNotDone();
        renewing.close();
        assertThat(write).succeedsWithin(SLACK.multipliedBy(2));
    }

    @Test
    void aDeadHoldersPermitComesBack() throws Exception {
        Lease dying = behindProxy(SHORT_LEASE).semaphore(NAME, 2).acquire(PATIENT);
        DistributedLock permits = store.open(LONG_LEASE).semaphore(NAME, 2);
        Lease kept = permits.acquire(PATIENT);
        proxy.stall();
        permits.acquire(PATIENT).close();
        assertThat(dying.isValid()).isFalse();
        assertThat(kept.isValid()).isTrue();
    }
}
