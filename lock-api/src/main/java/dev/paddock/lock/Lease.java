package dev.paddock.lock;

import java.util.concurrent.CompletionStage;

/** One hold of a lock, renewed until closed. It belongs to whoever has the handle, on any thread. */
public interface Lease extends AutoCloseable {
    /**
     * A number larger than that of every earlier exclusive lease of the name. Readers' and permits' tokens are not
     * ordered among themselves. A lease of several names gives the token of the first in sorted order.
     */
    long fencingToken();

    /** The fencing token of one of the names that this lease holds. */
    long fencingToken(String name);

    /** Whether the lock is still held, by the local monotonic clock. Once false, it stays false. */
    boolean isValid();

    /** Completes, off the I/O threads, if the lease is lost before it is closed. */
    CompletionStage<Void> lost();

    /**
     * Trades this exclusive lease for a read lease, letting no writer in between. This lease is closed.
     *
     * @throws LeaseLostException if this lease is lost
     * @throws IllegalStateException if it is closed or not exclusive
     */
    Lease downgrade();

    /** Like {@link #close()}, without waiting. The stage completes when {@code close()} would return. */
    CompletionStage<Void> closeAsync();

    /** Like {@link #close()}, for a caller that need not know when the lock is free. */
    void closeInBackground();

    /**
     * Gives up the lock, and returns once it is released or passed on. If the store does not answer within its
     * timeout, the release goes on in the background. Idempotent; never throws; keeps the interrupt flag.
     */
    @Override
    void close();
}
