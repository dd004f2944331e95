package dev.paddock.testbed;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.Callable;

/** Waiting, threads and checked exceptions, for the rest of the package. */
final class Support {
    /** How long anything may take to become ready, on the slowest machine. */
    static final Duration PATIENCE = Duration.ofSeconds(90);

    private Support() {}

    interface Action {
        void run() throws Exception;
    }

    static void run(Action action) {
        call(() -> {
            action.run();
            return true;
        });
    }

    static <T> T call(Callable<T> action) {
        try {
            return action.call();
        } catch (RuntimeException e) {
            throw e;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted", e);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    /** Polls until the condition holds. An I/O failure means "not yet". */
    static void await(String what, Callable<Boolean> condition) {
        long start = System.nanoTime();
        while (true) {
            UncheckedIOException failure = null;
            try {
                if (call(condition)) {
                    return;
                }
            } catch (UncheckedIOException e) {
                failure = e;
            }
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new IllegalStateException("Waited " + PATIENCE.toSeconds() + " s for " + what, failure);
            }
            run(() -> Thread.sleep(20));
        }
    }

    static Thread daemon(String name, Runnable task) {
        Thread thread = new Thread(task, "testbed-" + name);
        thread.setDaemon(true);
        return thread;
    }
}
