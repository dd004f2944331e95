package dev.paddock.lock.internal;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/**
 * How long something that a store keeps for a term can be relied on. The term counts from when the confirmed request
 * was <em>sent</em>, less a twentieth for clock drift. Once seen to be over, it stays over. Thread-safe.
 */
public final class Validity {
    private static final long OVER = Long.MIN_VALUE;

    private final AtomicLong deadline;

    /** Starts a term from {@code sentAt}, a reading of {@link System#nanoTime()}. */
    public Validity(long sentAt, Duration term) {
        deadline = new AtomicLong(end(sentAt, term));
    }

    /** Starts a later term from {@code sentAt}, and returns false if the earlier one was already over. */
    public boolean extend(long sentAt, Duration term) {
        long end = end(sentAt, term);
        return isValid() && deadline.updateAndGet(old -> old == OVER || old - end > 0 ? old : end) != OVER;
    }

    public boolean isValid() {
        return remainingNanos() > 0;
    }

    /** The time left, or 0. */
    public long remainingNanos() {
        while (true) {
            long end = deadline.get();
            if (end == OVER) {
                return 0;
            }
            long left = end - System.nanoTime();
            if (left > 0) {
                return left;
            }
            deadline.compareAndSet(end, OVER);
        }
    }

    /** Ends the term now. */
    public void revoke() {
        deadline.set(OVER);
    }

    private static long end(long sentAt, Duration term) {
        long nanos = term.toNanos();
        return sentAt + nanos - nanos / 20;
    }
}
