package dev.paddock.cache;

import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** A fair semaphore that parks no thread. */
final class Slots {
    /** How a request ended. Only {@code TAKEN} is to be released. */
    enum Grant {
        TAKEN,
        /** The load runs in the slot of a loader that waits for it. */
        BORROWED,
        TIMED_OUT
    }

    private final int capacity;
    private final Threads threads;

    // Guarded by this.
    private final ArrayDeque<CompletableFuture<Grant>> waiting = new ArrayDeque<>();
    private int taken;

    Slots(int capacity, Threads threads) {
        this.capacity = capacity;
        this.threads = threads;
    }

    /** Waits for a slot, until the deadline or until someone lends theirs. */
    CompletableFuture<Grant> acquire(long deadline, CompletableFuture<?> lent) {
        if (lent.isDone()) {
            return CompletableFuture.completedFuture(Grant.BORROWED);
        }
        CompletableFuture<Grant> request = new CompletableFuture<>();
        synchronized (this) {
            if (taken < capacity) {
                taken++;
                return CompletableFuture.completedFuture(Grant.TAKEN);
            }
            waiting.add(request);
        }
        Future<?> timer = threads.after(deadline - System.nanoTime(), () -> withdraw(request, Grant.TIMED_OUT));
        lent.thenRun(() -> withdraw(request, Grant.BORROWED));
        request.thenRun(() -> timer.cancel(false));
        return request;
    }

    @SuppressWarnings("CollectionUndefinedEquality") // Requests are kept by identity.
    private void withdraw(CompletableFuture<Grant> request, Grant outcome) {
        synchronized (this) {
            if (request.isDone() || !waiting.remove(request)) {
                return;
            }
        }
        request.complete(outcome);
    }

    void release(Grant grant) {
        if (grant != Grant.TAKEN) {
            return;
        }
        CompletableFuture<Grant> next;
        synchronized (this) {
            next = waiting.poll();
            if (next == null) {
                taken--;
                return;
            }
        }
        next.complete(Grant.TAKEN);
    }

    synchronized int taken() {
        return taken;
    }

    synchronized boolean hasQueue() {
        return !waiting.isEmpty();
    }
}
