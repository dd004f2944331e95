package dev.paddock.lock.zookeeper;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs tasks one at a time and in order, on whichever thread brings one while none is running. All of a store's state
 * is confined to its strand. Unlike a lock it never blocks, so it cannot deadlock with the ZooKeeper client, which
 * sometimes calls back under its own monitors. Unlike an event loop it costs an idle store no thread switch.
 */
final class Strand {
    static final String THREAD_NAME = "paddock-zookeeper";
    private static final Logger LOG = LoggerFactory.getLogger(Strand.class);

    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final AtomicInteger unfinished = new AtomicInteger();
    private final ScheduledThreadPoolExecutor thread = new ScheduledThreadPoolExecutor(1, task -> {
        Thread daemon = new Thread(task, THREAD_NAME);
        daemon.setDaemon(true);
        return daemon;
    });

    Strand() {
        thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    /** For a caller's thread, which runs no task but its own. */
    void submit(Runnable task) {
        if (unfinished.compareAndSet(0, 1)) {
            runGuarded(task);
            if (unfinished.decrementAndGet() > 0) {
                handOver();
            }
        } else if (enqueue(task)) {
            handOver();
        }
    }

    /** For the client's threads and the store's, which also run whatever arrives meanwhile. */
    void run(Runnable task) {
        if (enqueue(task)) {
            drain();
        }
    }

    /** Runs the task after a delay, unless the strand has stopped by then. */
    void later(long millis, Runnable task) {
        try {
            thread.schedule(() -> run(task), millis, TimeUnit.MILLISECONDS);
        } catch (RejectedExecutionException e) {
            LOG.trace("The store is closed: dropping a timer", e);
        }
    }

    /** Ends the store's thread after a last job, which runs outside the strand and may block. */
    void stop(Runnable lastJob) {
        thread.execute(lastJob);
        thread.shutdown();
    }

    void awaitStop(long millis) throws InterruptedException {
        if (!thread.awaitTermination(millis, TimeUnit.MILLISECONDS)) {
            LOG.debug("ZooKeeper is slow to answer: closing goes on in the background");
        }
    }

    private boolean enqueue(Runnable task) {
        tasks.add(task);
        return unfinished.getAndIncrement() == 0;
    }

    private void handOver() {
        try {
            thread.execute(this::drain);
        } catch (RejectedExecutionException stopped) {
            drain();
        }
    }

    private void drain() {
        do {
            runGuarded(tasks.remove());
        } while (unfinished.decrementAndGet() > 0);
    }

    private static void runGuarded(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            LOG.error("A ZooKeeper lock task failed", e);
        }
    }
}
