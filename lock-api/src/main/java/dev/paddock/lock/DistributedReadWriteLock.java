package dev.paddock.lock;

/** Many readers or one writer of a name. Processes are served in arrival order, so readers cannot starve a writer. */
public interface DistributedReadWriteLock {
    /** The shared side. */
    DistributedLock readLock();

    /** The exclusive side. */
    DistributedLock writeLock();
}
