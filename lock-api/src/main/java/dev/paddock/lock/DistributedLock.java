package dev.paddock.lock;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * A named lock. The object is a cheap, immutable description; only its leases hold anything.
 *
 * <p>Every acquisition ends within its wait plus the store timeout, and throws {@link LockUnavailableException} if
 * the store did not answer in that time. The scoped forms ({@link #withLock}, {@link #runWithLock},
 * {@link #asJavaLock}) are re-entrant per thread; the others are not. A thread that would wait for a scope of its own
 * gets an {@link IllegalStateException} at once.
 */
public interface DistributedLock {
    /** The lock's name. */
    String name();

    /**
     * Takes the lock.
     *
     * @throws LockTimeoutException if it is still busy after the wait
     */
    Lease acquire(Duration wait) throws InterruptedException;

    /** Takes the lock. Empty means that someone holds it or is ahead, never that the store is down. */
    Optional<Lease> tryAcquire(Duration wait) throws InterruptedException;

    /** Like {@link #acquire}, with no thread parked. Cancelling the future withdraws the request. */
    CompletableFuture<Lease> acquireAsync(Duration wait);

    /** Like {@link #tryAcquire}, with no thread parked. Cancelling the future withdraws the request. */
    CompletableFuture<Optional<Lease>> tryAcquireAsync(Duration wait);

    /**
     * Like {@link #tryAcquireAsync(Duration)}, but the given executor completes the future. It is called on an I/O
     * thread, so one that runs tasks there, as {@code CallerRunsPolicy} can, suits only code that never blocks. If it
     * rejects the task, the future fails with that.
     */
    CompletableFuture<Optional<Lease>> tryAcquireAsync(Duration wait, Executor executor);

    /**
     * Runs the work under the lock and returns its result.
     *
     * @throws LeaseLostException at the end, if the lease was lost on the way
     */
    <T extends @Nullable Object, X extends Exception> T withLock(Duration wait, Work<T, X> work)
            throws X, InterruptedException;

    /** Like {@link #withLock}, for work without a result. */
    <X extends Exception> void runWithLock(Duration wait, Action<X> action) throws X, InterruptedException;

    /** This lock as a re-entrant {@link Lock}. Its {@code unlock()} throws {@link LeaseLostException} after a loss. */
    Lock asJavaLock();

    /** The lease under which the calling thread is inside a scoped form of this lock. Its scope closes it. */
    Optional<Lease> currentLease();

    /** This lock with leases that are lost, and released, once held for the given time. */
    DistributedLock withMaxHold(Duration maxHold);

    /**
     * This lock with leases that keep others out for at least the given time, even if closed sooner. Closing does not
     * wait for that; closing the {@link LockService} ends it.
     */
    DistributedLock withMinHold(Duration minHold);

    /** Work under a lock, with a result. */
    @FunctionalInterface
    interface Work<T extends @Nullable Object, X extends Exception> {
        /** Does the work. The scope closes the lease. */
        T run(Lease lease) throws X;
    }

    /** Work under a lock, without a result. */
    @FunctionalInterface
    interface Action<X extends Exception> {
        /** Does the work. The scope closes the lease. */
        void run(Lease lease) throws X;
    }
}
