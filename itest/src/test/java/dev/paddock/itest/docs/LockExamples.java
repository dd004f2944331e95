package dev.paddock.itest.docs;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** The examples of the locks page. */
@SuppressWarnings("UnusedVariable")
abstract class LockExamples {
    abstract void save(long token);

    abstract int takeFromStock();

    abstract CompletableFuture<Void> send();

    void basics(Future<?> job) throws InterruptedException {
        // doc: start
        LockService locks = LockService.open("redis://localhost:6379"); // one per process

        DistributedLock lock = locks.lock("order:42");
        try (Lease lease = lock.acquire(Duration.ofSeconds(2))) {
            lease.lost().thenRun(() -> job.cancel(true));
            save(lease.fencingToken());
        }

        int left = lock.withLock(Duration.ofSeconds(2), lease -> takeFromStock());
        // doc: end
    }

    void async(DistributedLock lock) {
        // doc: start
        CompletableFuture<Void> sent = lock.acquireAsync(Duration.ofSeconds(2))
                .thenCompose(lease -> send().whenComplete((done, failure) -> lease.closeAsync()));
        // doc: end
    }

    void kinds(LockService locks) {
        // doc: start
        DistributedLock reader = locks.readWriteLock("catalog").readLock();
        DistributedLock writer = locks.readWriteLock("catalog").writeLock();
        DistributedLock both = locks.lockAll(List.of("account:1", "account:2"));
        DistributedLock permit = locks.semaphore("exports", 5);
        // doc: end
    }

    void job(LockService locks) throws InterruptedException {
        // doc: start
        Optional<Lease> turn = locks.lock("hourly-report")
                .withMinHold(Duration.ofMinutes(1))
                .withMaxHold(Duration.ofMinutes(50))
                .tryAcquire(Duration.ZERO);
        if (turn.isPresent()) {
            try (Lease lease = turn.get()) {
                save(lease.fencingToken());
            }
        }
        // doc: end
    }
}
