package dev.paddock.lock;

import dev.paddock.lock.spi.LockMode;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** How a caller wants to hold a name. Times are in nanoseconds. */
record Terms(LockMode mode, int permits, long minHold, long maxHold) {
    /** About 73 years: longer than any run, and safe to add to a clock reading. */
    static final long FOREVER = Long.MAX_VALUE / 4;

    static final Terms MUTEX = of(LockMode.MUTEX, 0);
    static final Terms WRITE = of(LockMode.WRITE, 0);
    static final Terms READ = of(LockMode.READ, 0);

    Terms {
        if (maxHold == 0 || minHold > maxHold) {
            throw new IllegalArgumentException("The maximum hold is " + Duration.ofNanos(maxHold)
                    + ": make it positive and at least the minimum hold, " + Duration.ofNanos(minHold));
        }
    }

    static Terms of(LockMode mode, int permits) {
        return new Terms(mode, permits, 0, FOREVER);
    }

    static long nanos(Duration duration, String what) {
        Objects.requireNonNull(duration, () -> "The " + what + " is null: give a Duration");
        if (duration.isNegative()) {
            throw new IllegalArgumentException(
                    "The " + what + " is negative (" + duration + "): give zero or a positive Duration");
        }
        return Math.min(TimeUnit.NANOSECONDS.convert(duration), FOREVER);
    }

    Terms withoutHolds() {
        return of(mode, permits);
    }

    boolean isExclusive() {
        return mode.isExclusive();
    }

    /** Whether a grant in the given mode is of the kind that these terms need. */
    boolean fits(LockMode granted, int grantedPermits) {
        return isExclusive() ? granted.isExclusive() : mode == granted && permits == grantedPermits;
    }
}
