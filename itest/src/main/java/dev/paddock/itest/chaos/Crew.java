package dev.paddock.itest.chaos;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** Threads that each repeat one step. A step that throws, or does not end, is an error in the history. */
final class Crew {
    private static final long PATIENCE = 90 * Settings.SECOND;

    private final Journal journal;
    private final List<Thread> threads = new ArrayList<>();
    private volatile boolean stopping;

    interface Step {
        void run() throws Exception;
    }

    Crew(Journal journal) {
        this.journal = journal;
    }

    void repeat(String name, Step step) {
        Thread thread = new Thread(
                () -> {
                    try {
                        while (!stopping) {
                            step.run();
                        }
                    } catch (Exception | Error e) {
                        journal.error(name + ": " + e + " at " + Arrays.toString(e.getStackTrace()));
                    }
                },
                "chaos-" + name);
        thread.setDaemon(true);
        threads.add(thread);
        thread.start();
    }

    boolean isStopping() {
        return stopping;
    }

    /** Lets each thread finish its step. */
    void stop() {
        stopping = true;
        long deadline = System.nanoTime() + PATIENCE;
        try {
            for (Thread thread : threads) {
                TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
                if (thread.isAlive()) {
                    journal.error(thread.getName() + " hangs at " + Arrays.toString(thread.getStackTrace()));
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    static void sleep(long nanos) throws InterruptedException {
        TimeUnit.NANOSECONDS.sleep(nanos);
    }

    static void sleepUpTo(long nanos) throws InterruptedException {
        sleep(ThreadLocalRandom.current().nextLong(nanos));
    }

    /** Sleeps until the next multiple of the period, when all processes wake together, and returns which it is. */
    long awaitBeat(long period) throws InterruptedException {
        long now = journal.now();
        long beat = now / period + 1;
        sleep(beat * period - now);
        return beat;
    }
}
