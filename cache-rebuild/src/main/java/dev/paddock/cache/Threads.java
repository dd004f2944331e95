package dev.paddock.cache;

import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A coordinator's threads. The timer runs no application code. Only it starts before it is needed. */
final class Threads {
    private static final Logger LOG = LoggerFactory.getLogger(Threads.class);
    private static final int POOL_SIZE = 4;
    private static final int BACKGROUND_QUEUE = 1024;

    private final ClassLoader applicationLoader = Thread.currentThread().getContextClassLoader();
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, factory("timer"));
    private final ExecutorService loadPool = Executors.newCachedThreadPool(factory("load"));
    private final ForkJoinPool callbackPool = new ForkJoinPool(POOL_SIZE, this::callbackThread, null, true);
    private final ExecutorService backgroundPool = new ThreadPoolExecutor(
            POOL_SIZE, POOL_SIZE, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(BACKGROUND_QUEUE), factory("refresh"));
    private volatile boolean stopped;

    /** Runs the loaders of asynchronous reads. Each has a slot by then, and the slots bound the threads. */
    final Executor loads = task -> run(loadPool, task, Runnable::run);

    /** Decodes for asynchronous reads, and completes their futures. Never on an I/O thread, even after a close. */
    final Executor callbacks = task -> run(callbackPool, task, ForkJoinPool.commonPool());

    Threads() {
        timer.setRemoveOnCancelPolicy(true);
    }

    /** Runs a short task after a delay, or at once when the threads stop, so that no wait outlasts them. */
    Future<?> after(long nanos, Runnable task) {
        try {
            Future<?> scheduled = timer.schedule(task, nanos, TimeUnit.NANOSECONDS);
            if (!stopped || !scheduled.cancel(false)) {
                return scheduled;
            }
        } catch (RejectedExecutionException e) {
            LOG.trace("The timer has stopped", e);
        }
        FutureTask<Boolean> now = new FutureTask<>(task, true);
        now.run();
        return now;
    }

    /** Repeats a short task until it is cancelled or the threads stop. */
    Future<?> every(Duration period, Runnable task) {
        Runnable guarded = () -> {
            try {
                task.run();
            } catch (RuntimeException e) {
                LOG.error("A periodic task of the cache failed, and will run again", e);
            }
        };
        try {
            return timer.scheduleAtFixedRate(guarded, period.toNanos(), period.toNanos(), TimeUnit.NANOSECONDS);
        } catch (RejectedExecutionException e) {
            return new FutureTask<>(task, true);
        }
    }

    /**
     * The same outcome, for the application. Whichever thread comes second completes a composed future, and that can be
     * an I/O thread.
     */
    <T> CompletableFuture<T> handOver(CompletableFuture<T> outcome) {
        return outcome.whenCompleteAsync(
                (value, failure) -> {},
                task -> (ForkJoinTask.getPool() == callbackPool ? (Executor) Runnable::run : callbacks).execute(task));
    }

    /** Queues work that may block and may be left undone. Returns false if there is no room for it. */
    boolean inBackground(Runnable work) {
        try {
            backgroundPool.execute(work);
            return true;
        } catch (RejectedExecutionException full) {
            return false;
        }
    }

    boolean isStopped() {
        return stopped;
    }

    void stop() {
        stopped = true;
        backgroundPool.shutdownNow();
        for (Runnable task : timer.getQueue()) {
            if (task instanceof RunnableScheduledFuture<?> waiting && !waiting.isPeriodic()) {
                waiting.run();
            }
        }
        timer.shutdownNow();
        loadPool.shutdown();
        callbackPool.shutdown();
    }

    private static void run(Executor pool, Runnable task, Executor onceStopped) {
        try {
            pool.execute(task);
        } catch (RejectedExecutionException stopped) {
            onceStopped.execute(task);
        }
    }

    private ThreadFactory factory(String job) {
        return task -> named(new Thread(task), job);
    }

    private ForkJoinWorkerThread callbackThread(ForkJoinPool pool) {
        return named(ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool), "callback");
    }

    private <T extends Thread> T named(T thread, String job) {
        thread.setName("paddock-cache-" + job);
        thread.setDaemon(true);
        thread.setContextClassLoader(applicationLoader);
        return thread;
    }
}
