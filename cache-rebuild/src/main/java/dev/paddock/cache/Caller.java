package dev.paddock.cache;

import dev.paddock.lock.internal.Yielder;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A blocked caller's thread as an executor. A read is one chain of futures whose round trips follow each other on the
 * I/O threads; the caller is woken only for the application's code, the loader and the decoding, one step at a time.
 */
final class Caller implements Executor {
    private final Thread thread = Thread.currentThread();
    private final AtomicReference<@Nullable Runnable> step = new AtomicReference<>();
    private final Yielder yielder;
    private volatile boolean gone;

    Caller(Yielder yielder) {
        this.yielder = yielder;
    }

    @Override
    public void execute(Runnable next) {
        step.set(next);
        if (gone) {
            runStep();
        } else {
            wake();
        }
    }

    /** Whether the caller was interrupted. Steps then run on any thread, and must only clean up. */
    boolean isGone() {
        return gone;
    }

    <T> T await(CompletableFuture<T> chain) {
        chain.whenComplete((result, failure) -> wake());
        while (!chain.isDone()) {
            if (thread.isInterrupted()) {
                gone = true;
                runStep();
                throw new CacheException("Interrupted while reading the cache", new InterruptedException());
            }
            if (!runStep() && !yielder.yieldFor(() -> step.get() != null || chain.isDone())) {
                LockSupport.park(this);
            }
        }
        return Futures.join(chain);
    }

    private boolean runStep() {
        Runnable next = step.getAndSet(null);
        if (next != null) {
            next.run();
        }
        return next != null;
    }

    private void wake() {
        if (Thread.currentThread() != thread) {
            LockSupport.unpark(thread);
        }
    }
}
