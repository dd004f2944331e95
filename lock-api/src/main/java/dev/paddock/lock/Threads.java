package dev.paddock.lock;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * An engine's threads. The timer runs no application code, and loss signals have a pool of their own, so a callback
 * that blocks delays neither a renewal nor, from the other pool, the news of a loss.
 */
final class Threads {
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, task -> {
        Thread thread = new Thread(task, "paddock-lock-timer");
        thread.setDaemon(true);
        return thread;
    });
    private final ForkJoinPool callbacks = pool("paddock-lock-callback", 4);
    private final ForkJoinPool signals = pool("paddock-lock-lost", 2);
    private final Set<CompletableFuture<?>> awaited = ConcurrentHashMap.newKeySet();

    Threads() {
        timer.setRemoveOnCancelPolicy(true);
        timer.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    /** Runs a short task on the timer, at a reading of {@link System#nanoTime()}, unless stopped by then. */
    Future<?> at(long time, Runnable task) {
        try {
            return timer.schedule(task, time - System.nanoTime(), TimeUnit.NANOSECONDS);
        } catch (RejectedExecutionException stopped) {
            return CompletableFuture.completedFuture(null);
        }
    }

    /** Hands a short task to the timer, and returns false if that has stopped. */
    boolean soon(Runnable task) {
        try {
            timer.execute(task);
            return true;
        } catch (RejectedExecutionException stopped) {
            return false;
        }
    }

    void soonOrNow(Runnable task) {
        if (!soon(task)) {
            task.run();
        }
    }

    /** The stage's outcome, or a {@link TimeoutException} after the given time or when the threads stop. */
    @SuppressWarnings("CollectionUndefinedEquality") // Futures are kept by identity.
    <T> CompletableFuture<T> within(long nanos, CompletionStage<T> stage) {
        CompletableFuture<T> bounded = stage.toCompletableFuture().copy();
        if (!bounded.isDone()) {
            Future<?> alarm =
                    at(System.nanoTime() + nanos, () -> bounded.completeExceptionally(new TimeoutException()));
            awaited.add(bounded);
            bounded.whenComplete((value, failure) -> {
                alarm.cancel(false);
                awaited.remove(bounded);
            });
            if (timer.isShutdown()) {
                bounded.completeExceptionally(new TimeoutException());
            }
        }
        return bounded;
    }

    void callback(Runnable task) {
        run(callbacks, task);
    }

    void signal(Runnable task) {
        run(signals, task);
    }

    /** Waits for the loss signals sent so far. */
    void awaitSignals(long deadline) {
        while (!signals.isQuiescent() && deadline - System.nanoTime() > 0) {
            awaitQuietly(new CompletableFuture<>(), System.nanoTime() + 1_000_000);
        }
    }

    void stop() {
        timer.shutdown();
        awaited.forEach(future -> future.completeExceptionally(new TimeoutException()));
        callbacks.shutdown();
        signals.shutdown();
    }

    /** Waits for the future to end in any way, or for the deadline. Keeps the interrupt flag. */
    static void awaitQuietly(Future<?> future, long deadline) {
        boolean interrupted = false;
        while (!future.isDone()) {
            try {
                future.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                interrupted = true;
            } catch (ExecutionException | TimeoutException e) {
                break;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static void run(ForkJoinPool pool, Runnable task) {
        try {
            pool.execute(task);
        } catch (RejectedExecutionException stopped) {
            task.run();
        }
    }

    private static ForkJoinPool pool(String name, int size) {
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        return new ForkJoinPool(
                size,
                pool -> {
                    ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
                    thread.setName(name);
                    thread.setContextClassLoader(loader);
                    return thread;
                },
                null,
                true);
    }
}
