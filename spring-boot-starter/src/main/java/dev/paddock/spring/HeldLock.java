package dev.paddock.spring;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LeaseLostException;
import org.jspecify.annotations.Nullable;

/** A running {@link Locked} method. Re-entry is not counted here but by the lock service. */
record HeldLock(DistributedLock lock, @Nullable HeldLock outer) {
    private static final ThreadLocal<@Nullable HeldLock> INNERMOST = new ThreadLocal<>();

    static HeldLock enter(DistributedLock lock) {
        HeldLock held = new HeldLock(lock, INNERMOST.get());
        INNERMOST.set(held);
        return held;
    }

    void exit() {
        INNERMOST.set(outer);
    }

    static @Nullable HeldLock current() {
        return INNERMOST.get();
    }

    static Lease innermost() {
        HeldLock held = INNERMOST.get();
        if (held == null) {
            throw new IllegalStateException("No @Locked method is running on this thread: annotate the method, and call"
                    + " it from another bean, since a call through 'this' passes no proxy");
        }
        return held.lock.currentLease().orElseThrow();
    }

    static void requireValid(DistributedLock lock) {
        if (!lock.currentLease().map(Lease::isValid).orElse(false)) {
            throw new LeaseLostException(
                    "The lease of lock '" + lock.name() + "' was lost, so the transaction is rolled back", null);
        }
    }
}
