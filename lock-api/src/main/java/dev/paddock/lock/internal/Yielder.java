package dev.paddock.lock.internal;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * Spares the callers of a busy client their sleep when the store's answer is near: putting a thread to sleep and waking
 * it costs more than its whole share of a batch. A client is busy when its waits begin less than 1 ms apart.
 *
 * <p>A caller yields its core a few times. If other callers want the core, the answer is often there when it gets it
 * back. If nobody does, one caller in the process goes on for 100 µs, which is enough for a store on the same host.
 *
 * <p>That pays only if answers do come so soon, and if no thread that computes takes the core and keeps it for
 * milliseconds. Both are checked every 25 ms. Each failure in a row stops the yielding for twice as long.
 *
 * <p>Any number of threads may share one. They can overwrite each other's counts, which only blurs the estimates.
 */
public final class Yielder {
    private static final long QUIET_NANOS = 1_000_000;
    private static final int YIELDS = 4;
    private static final long SPIN_NANOS = 100_000;
    private static final long SLOW_NANOS = 1_500_000;
    private static final long WINDOW_NANOS = 25_000_000;
    private static final long LONGEST_PAUSE_NANOS = 1_600_000_000;
    private static final int TRIES_PER_ANSWER = 8;
    private static final int TRIES_PER_SLOW_ONE = 8;
    private static final AtomicBoolean SPINNING = new AtomicBoolean();

    private final LongSupplier clock;
    private final Runnable yielding;
    private volatile long lastWaitAt;
    private volatile long pause;

    /** Since when tries have been counted. During a pause, it is the pause's end. */
    private volatile long windowStart;

    private final AtomicBoolean judging = new AtomicBoolean();
    private int tries;
    private int answers;
    private int slowTries;

    /** Starts with no knowledge of the store. */
    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on what a yield does.
    public Yielder() {
        this(System::nanoTime, Thread::yield);
    }

    Yielder(LongSupplier clock, Runnable yielding) {
        this.clock = clock;
        this.yielding = yielding;
        windowStart = clock.getAsLong();
        lastWaitAt = windowStart - QUIET_NANOS;
    }

    /** Returns whether the answer has come. If not, the caller should sleep until it does. */
    public boolean yieldFor(BooleanSupplier answered) {
        if (answered.getAsBoolean()) {
            return true;
        }
        long start = clock.getAsLong();
        boolean busy = start - lastWaitAt < QUIET_NANOS;
        lastWaitAt = start;
        if (!busy || start - windowStart < 0) {
            return false;
        }
        boolean done = yieldUntil(answered, YIELDS, start + SLOW_NANOS);
        if (!done && clock.getAsLong() - start < SPIN_NANOS && !SPINNING.getAndSet(true)) {
            try {
                done = yieldUntil(answered, Integer.MAX_VALUE, start + SPIN_NANOS);
            } finally {
                SPINNING.set(false);
            }
        }
        count(done, start, clock.getAsLong());
        return done;
    }

    private boolean yieldUntil(BooleanSupplier answered, int times, long end) {
        do {
            yielding.run();
        } while (!answered.getAsBoolean() && --times > 0 && clock.getAsLong() - end < 0);
        return answered.getAsBoolean();
    }

    private void count(boolean answered, long start, long end) {
        if (end - windowStart < 0) {
            return;
        }
        if (tries++ == 0) {
            windowStart = end;
        }
        answers += answered ? 1 : 0;
        slowTries += end - start > SLOW_NANOS ? 1 : 0;
        if (end - windowStart > WINDOW_NANOS && !judging.getAndSet(true)) {
            boolean paid = answers * TRIES_PER_ANSWER >= tries && slowTries * TRIES_PER_SLOW_ONE <= tries;
            long next = paid ? 0 : Math.min(Math.max(2 * pause, WINDOW_NANOS), LONGEST_PAUSE_NANOS);
            pause = next;
            windowStart = end + next;
            tries = 0;
            answers = 0;
            slowTries = 0;
            judging.set(false);
        }
    }
}
