package dev.paddock.lock.spi;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * Spares the callers of a busy client their sleep when the store's answer is near: putting a thread to sleep and waking
 * it costs more than its whole share of a batch. A client is busy when its waits begin less than 1 ms apart.
 *
 * <ol>
 *   <li>A caller yields its core a few times. If other callers want the core, the answer is often there when it gets it back.
 *       But a thread that computes keeps a core for milliseconds, so once more than a sixteenth of the yields take
 *       that long, nobody yields for a second.
 *   <li>If nobody wants the core, one caller in the process goes on yielding for 100 µs, which is enough for a store on
 *       the same host. While that keeps failing, only one wait in 256 tries it.
 * </ol>
 *
 * <p>Any number of threads may share one. They can overwrite each other's counts, which only blurs the estimates.
 */
public final class Yielder {
    private static final long QUIET_NANOS = 1_000_000;
    private static final int YIELDS = 4;
    private static final long SLOW_YIELD_NANOS = 1_500_000;
    private static final int YIELDS_PER_SLOW_ONE = 16;
    private static final long WINDOW_NANOS = 50_000_000;
    private static final long PAUSE_NANOS = 1_000_000_000;
    private static final long SPIN_NANOS = 100_000;
    private static final int SPIN_SCORE_RANGE = 256;
    private static final AtomicBoolean SPINNING = new AtomicBoolean();

    private final LongSupplier clock;
    private final Runnable yielding;
    private volatile long lastWaitAt;

    /** Since when yields have been counted. During a pause, it is the pause's end. */
    private volatile long windowStart;

    private int yields;
    private int slowYields;

    /** Rises with each spin that paid. Below 1 it counts the spins to leave out. */
    private int spinScore = 1;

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
        if (busy && start - windowStart >= 0) {
            int left = YIELDS;
            do {
                yielding.run();
            } while (--left > 0 && !answered.getAsBoolean() && clock.getAsLong() - start < SLOW_YIELD_NANOS);
            if (!answered.getAsBoolean() && clock.getAsLong() - start < SPIN_NANOS) {
                spin(answered, start + SPIN_NANOS);
            }
            count(start, clock.getAsLong());
        }
        return answered.getAsBoolean();
    }

    private void spin(BooleanSupplier answered, long end) {
        if ((spinScore < 1 && ++spinScore < 1) || SPINNING.getAndSet(true)) {
            return;
        }
        try {
            while (!answered.getAsBoolean() && clock.getAsLong() - end < 0) {
                yielding.run();
            }
        } finally {
            SPINNING.set(false);
        }
        if (answered.getAsBoolean()) {
            spinScore = Math.min(spinScore + 1, SPIN_SCORE_RANGE);
        } else {
            spinScore = spinScore > 2 ? spinScore - 2 : 1 - SPIN_SCORE_RANGE;
        }
    }

    private void count(long start, long end) {
        long age = end - windowStart;
        if (age < 0) {
            return;
        }
        yields++;
        slowYields += end - start > SLOW_YIELD_NANOS ? 1 : 0;
        if (age > WINDOW_NANOS) {
            windowStart = slowYields > yields / YIELDS_PER_SLOW_ONE ? end + PAUSE_NANOS : end;
            yields = 0;
            slowYields = 0;
        }
    }
}
