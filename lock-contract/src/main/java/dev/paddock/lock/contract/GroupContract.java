package dev.paddock.lock.contract;

import static dev.paddock.lock.contract.Clients.awaitWaiting;
import static dev.paddock.lock.contract.Clients.inParallel;
import static dev.paddock.lock.contract.Clients.isFree;
import static dev.paddock.lock.contract.Clients.queueUp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** Several names at once, and semaphores. */
interface GroupContract extends Clients {
    @Test
    default void severalNamesAreTakenAllOrNone() throws Exception {
        LockService a = client();
        LockService b = client();
        DistributedLock all = a.lockAll(List.of("c", "a", "b", "a"));
        Lease middle = b.lock("b").acquire(PATIENT);
        assertThatThrownBy(() -> all.acquire(BRIEF))
                .isInstanceOf(LockTimeoutException.class)
                .hasMessageContaining("'b'");
        b.lockAll(List.of("a", "c")).acquire(PATIENT).close();

        CompletableFuture<Lease> cancelled = all.acquireAsync(PATIENT);
        awaitWaiting(b, "b", 1);
        cancelled.cancel(false);
        b.lock("a").acquire(PATIENT).close();

        CompletableFuture<Lease> waiting = all.acquireAsync(PATIENT);
        middle.close();
        try (Lease lease = waiting.join()) {
            assertThat(lease.isValid()).isTrue();
            assertThat(lease.fencingToken("b")).isGreaterThan(middle.fencingToken());
            assertThatThrownBy(() -> lease.fencingToken("d")).isInstanceOf(IllegalArgumentException.class);
            for (String name : List.of("a", "b", "c")) {
                assertThat(isFree(b.lock(name))).isFalse();
            }
        }
    }

    @Test
    default void overlappingSetsInAnyOrderDoNotDeadlock() throws Exception {
        AtomicInteger inside = new AtomicInteger();
        List<Callable<Object>> tasks = new ArrayList<>();
        for (List<String> names : List.of(List.of("a", "b"), List.of("c", "b"), List.of("c", "a"))) {
            DistributedLock lock = client().lockAll(names);
            tasks.addAll(Collections.nCopies(2, () -> {
                for (int i = 0; i < 40; i++) {
                    lock.runWithLock(PATIENT, lease -> {
                        assertThat(inside.incrementAndGet()).isOne();
                        inside.decrementAndGet();
                    });
                }
                return true;
            }));
        }
        inParallel(tasks);
    }

    @Test
    default void aScopeOverSeveralNamesReEntersThoseAlreadyHeld() throws Exception {
        LockService a = client();
        LockService b = client();
        a.lock("b").runWithLock(PATIENT, outer -> {
            a.lockAll(List.of("a", "b", "c")).runWithLock(Duration.ZERO, all -> {
                assertThat(all.fencingToken("b")).isEqualTo(outer.fencingToken());
                assertThat(isFree(b.lock("c"))).isFalse();
            });
            assertThat(isFree(b.lock("c"))).isTrue();
            assertThat(isFree(b.lock("b"))).isFalse();
        });
    }

    @Test
    default void aPermitGoesToTheFirstWaiterWhicheverHolderLeaves() throws Exception {
        LockService a = client();
        DistributedLock mine = a.semaphore("pool", 3);
        DistributedLock theirs = client().semaphore("pool", 3);
        List<Lease> held =
                List.of(mine.acquire(Duration.ZERO), theirs.acquire(Duration.ZERO), mine.acquire(Duration.ZERO));
        assertThat(isFree(mine)).isFalse();
        assertThat(isFree(theirs)).isFalse();
        CompletableFuture<Lease> first = queueUp(client().semaphore("pool", 3), a);
        CompletableFuture<Lease> second = queueUp(client().semaphore("pool", 3), a);

        held.get(1).close();
        Lease fourth = first.join();
        assertThat(a.inspect("pool").holders()).hasSize(3);
        assertThat(second).isNotDone();
        held.get(0).close();
        second.join().close();
        fourth.close();
        held.get(2).close();
    }

    @Test
    default void contendedPermitsNeverExceedTheirNumber() throws Exception {
        AtomicInteger inside = new AtomicInteger();
        List<Callable<Object>> tasks = new ArrayList<>();
        for (int process = 0; process < 3; process++) {
            DistributedLock permits = client().semaphore("pool", 4);
            tasks.addAll(Collections.nCopies(5, () -> {
                for (int i = 0; i < 50; i++) {
                    permits.runWithLock(PATIENT, lease -> {
                        assertThat(inside.incrementAndGet()).isLessThanOrEqualTo(4);
                        LockSupport.parkNanos(10_000);
                        inside.decrementAndGet();
                    });
                }
                return true;
            }));
        }
        inParallel(tasks);
    }
}
