package dev.paddock.cache;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockException;
import dev.paddock.lock.LockService;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The lock service behind a circuit breaker. Except under strict locking, the cache goes on without it. */
final class Locks {
    private final LockService service;
    private final Breaker breaker;

    Locks(LockService service, String probeName, Threads threads) {
        this.service = service;
        this.breaker = new Breaker(
                "The lock store",
                threads,
                () -> ask(probeName, Duration.ZERO).thenAccept(lease -> lease.ifPresent(Lease::closeInBackground)));
    }

    LockService service() {
        return service;
    }

    boolean isAvailable() {
        return breaker.isClosed();
    }

    /** Does not wait. Empty means busy; a failure means that the store is unavailable. */
    CompletableFuture<Optional<Lease>> tryLock(String name) {
        if (!breaker.isClosed()) {
            return CompletableFuture.failedFuture(new LockException("The circuit breaker is open", null));
        }
        return ask(name, Duration.ZERO).whenComplete((lease, failure) -> {
            if (failure == null) {
                breaker.succeeded();
            } else {
                breaker.failed(Futures.cause(failure));
            }
        });
    }

    /** Queues for a lock. The future completes on an I/O thread, and cancelling it withdraws the request. */
    CompletableFuture<Optional<Lease>> ask(String name, Duration wait) {
        try {
            return service.lock(name).tryAcquireAsync(wait, Runnable::run);
        } catch (IllegalStateException | LockException closed) {
            return CompletableFuture.failedFuture(closed);
        }
    }

    /** The write locks of these names, or null to go on without them. */
    @Nullable
    Lease lockForWrite(Collection<String> names, Duration wait, boolean strict) throws InterruptedException {
        if (strict) {
            return writeLock(names).acquire(wait);
        }
        if (!breaker.isClosed() || names.size() > LockService.MAX_NAMES_AT_ONCE) {
            return null;
        }
        try {
            Lease lease = writeLock(names).tryAcquire(wait).orElse(null);
            breaker.succeeded();
            return lease;
        } catch (LockException e) {
            breaker.failed(e);
            return null;
        }
    }

    private DistributedLock writeLock(Collection<String> names) {
        return names.size() == 1
                ? service.readWriteLock(names.iterator().next()).writeLock()
                : service.lockAll(names);
    }
}
