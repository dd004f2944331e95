package dev.paddock.lock.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** What the parts of the contract share. */
interface Clients {
    /** Longer than anything that should happen takes. */
    Duration PATIENT = Duration.ofSeconds(30);

    Duration BRIEF = Duration.ofMillis(100);
    Duration SHORT_LEASE = Duration.ofSeconds(2);

    /** A new client of the test's store, standing for another process. */
    LockService client(Duration lease);

    default LockService client() {
        return client(Duration.ofSeconds(10));
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(PATIENT)
                .untilAsserted(assertion);
    }

    /** Checks the assertion again and again for the whole time. */
    static void throughout(Duration time, ThrowingRunnable assertion) {
        long end = System.nanoTime() + time.toNanos();
        Awaitility.await().failFast(assertion).atMost(time.plus(PATIENT)).until(() -> System.nanoTime() - end > 0);
    }

    /** Whether the lock can be taken now. */
    static boolean isFree(DistributedLock lock) throws InterruptedException {
        Optional<Lease> lease = lock.tryAcquire(Duration.ZERO);
        lease.ifPresent(Lease::close);
        return lease.isPresent();
    }

    /** Asks for the lock, and returns once the observer sees one more waiter in the store. */
    static CompletableFuture<Lease> queueUp(DistributedLock lock, LockService observer) throws InterruptedException {
        int before = observer.inspect(lock.name()).waiting();
        CompletableFuture<Lease> lease = lock.acquireAsync(PATIENT);
        awaitWaiting(observer, lock.name(), before + 1);
        return lease;
    }

    static void awaitWaiting(LockService observer, String name, int count) {
        eventually(() -> assertThat(observer.inspect(name).waiting()).isEqualTo(count));
    }

    static void inParallel(List<Callable<Object>> tasks) throws InterruptedException, ExecutionException {
        ExecutorService threads = Executors.newFixedThreadPool(tasks.size());
        try {
            for (Future<Object> result : threads.invokeAll(tasks)) {
                result.get();
            }
        } finally {
            threads.shutdownNow();
        }
    }
}
