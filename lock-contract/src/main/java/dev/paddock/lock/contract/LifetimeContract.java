package dev.paddock.lock.contract;

import static dev.paddock.lock.contract.Clients.eventually;
import static dev.paddock.lock.contract.Clients.isFree;
import static dev.paddock.lock.contract.Clients.queueUp;
import static dev.paddock.lock.contract.Clients.throughout;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LeaseLostException;
import dev.paddock.lock.LockService;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Renewal, hold limits, forced release and shutdown. */
interface LifetimeContract extends Clients {
    @Test
    default void everyKindOfLeaseIsRenewed() throws Exception {
        LockService a = client(SHORT_LEASE);
        LockService b = client();
        List<Lease> leases = List.of(
                a.lock("a").acquire(PATIENT),
                a.readWriteLock("b").readLock().acquire(PATIENT),
                a.semaphore("c", 1).acquire(PATIENT));
        throughout(SHORT_LEASE.multipliedBy(2), () -> assertThat(leases).allMatch(Lease::isValid));
        for (DistributedLock other : List.of(b.lock("a"), b.lock("b"), b.semaphore("c", 1))) {
            assertThat(isFree(other)).isFalse();
        }
        leases.forEach(Lease::close);
    }

    @Test
    default void aLeasePastItsMaximumHoldIsLostAndTheNextLocalWaiterProceeds() throws Exception {
        DistributedLock lock = client().lock("a");
        Lease forgotten = lock.withMaxHold(BRIEF).acquire(PATIENT);
        try (Lease next = lock.acquire(PATIENT)) {
            assertThat(forgotten.isValid()).isFalse();
            assertThat(forgotten.lost().toCompletableFuture()).succeedsWithin(PATIENT);
            assertThatThrownBy(forgotten::downgrade).isInstanceOf(LeaseLostException.class);
            forgotten.close();
            assertThat(next.isValid()).isTrue();
        }
    }

    @Test
    default void aMinimumHoldKeepsOthersOutAfterClose() throws Exception {
        Duration minHold = Duration.ofSeconds(1);
        DistributedLock other = client().lock("job");
        DistributedLock job = client().lock("job").withMinHold(minHold);
        long start = System.nanoTime();
        Lease run = job.acquire(Duration.ZERO);
        run.close();
        assertThat(run.isValid()).isFalse();
        other.acquire(PATIENT).close();
        assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(minHold.toNanos());
    }

    @Test
    default void aJobRunsOncePerTickOnNodesWhoseTimersDiffer() throws Exception {
        Duration minHold = Duration.ofMillis(700);
        List<DistributedLock> nodes = Stream.generate(() -> client().lock("job").withMinHold(minHold))
                .limit(3)
                .toList();
        LockService observer = client();
        for (int tick = 0; tick < 2; tick++) {
            eventually(() -> assertThat(observer.inspect("job").holders()).isEmpty());
            long start = System.nanoTime();
            int runs = 0;
            // Each timer fires only after the node before it has finished, and another node is first each time.
            for (int turn = 0; turn < nodes.size(); turn++) {
                Optional<Lease> run = nodes.get((tick + turn) % nodes.size()).tryAcquire(Duration.ZERO);
                // A node that is later than the minimum hold is in the next tick.
                if (run.isPresent() && (turn == 0 || System.nanoTime() - start < minHold.toNanos())) {
                    runs++;
                }
                run.ifPresent(Lease::close);
            }
            assertThat(runs).isEqualTo(1);
        }
    }

    @Test
    default void aForcedReleaseInvalidatesTheHolderBeforeTheNextGrant() throws Exception {
        LockService operator = client(SHORT_LEASE);
        assertThat(operator.forceRelease("a")).isFalse();
        Lease stuck = client(SHORT_LEASE).lock("a").acquire(PATIENT);
        CompletableFuture<Lease> next = queueUp(client(SHORT_LEASE).lock("a"), operator);
        CompletableFuture<Boolean> overlapped = next.thenApply(lease -> stuck.isValid());

        assertThat(operator.forceRelease("a")).isTrue();
        assertThat(overlapped.join()).isFalse();
        assertThat(stuck.lost().toCompletableFuture()).succeedsWithin(PATIENT);
        stuck.close();
        assertThat(isFree(operator.lock("a"))).isFalse();
        next.join().close();
    }

    @Test
    default void closingTheServiceFailsWaitersTellsHoldersAndFreesTheirLocks() throws Exception {
        LockService closing = client();
        LockService other = client();
        Lease held = closing.lock("a").acquire(PATIENT);
        Lease blocker = other.lock("b").acquire(PATIENT);
        CompletableFuture<Lease> waiter = queueUp(closing.lock("b"), other);
        CompletableFuture<Lease> successor = queueUp(other.lock("a"), closing);
        CompletableFuture<Boolean> toldFirst = successor.thenApply(
                lease -> !held.isValid() && held.lost().toCompletableFuture().isDone());

        closing.close();
        assertThatThrownBy(waiter::join).hasCauseInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> closing.lock("c").acquire(PATIENT)).hasMessageContaining("closed");
        assertThat(toldFirst.join()).isTrue();
        held.close();
        assertThat(other.inspect("a").holders()).hasSize(1);
        successor.join().close();
        blocker.close();
    }
}
