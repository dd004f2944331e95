package dev.paddock.lock.spi;

/** How a name is held. */
public enum LockMode {
    /** Exclusive, as a plain lock. */
    MUTEX,
    /** Exclusive, as one side of a read/write lock. Differs from {@link #MUTEX} only in how a store may label it. */
    WRITE,
    /** Shared among any number of holders. */
    READ,
    /** Shared among a stated number of holders. */
    PERMIT;

    public boolean isExclusive() {
        return this == MUTEX || this == WRITE;
    }
}
