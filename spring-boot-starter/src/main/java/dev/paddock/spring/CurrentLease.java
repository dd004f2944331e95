package dev.paddock.spring;

import dev.paddock.lock.Lease;

/** Gives a {@link Locked} method its lease, and with it the fencing token. */
public final class CurrentLease {
    private CurrentLease() {}

    /**
     * The lease of the innermost {@link Locked} method that is running on this thread. Do not close it.
     *
     * @throws IllegalStateException if there is none
     */
    public static Lease get() {
        return HeldLock.innermost();
    }
}
