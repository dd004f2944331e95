package dev.paddock.lock;

import dev.paddock.lock.spi.LockStore;
import java.util.Collection;

/**
 * The locks of one store. Open one per process and share it: it is thread-safe, and its threads and connections are
 * fixed in number.
 *
 * <p>A name is any well-formed text of 1 to {@value #MAX_NAME_BYTES} bytes in UTF-8.
 */
public interface LockService extends AutoCloseable {
    /** The longest lock name, in bytes of UTF-8. */
    int MAX_NAME_BYTES = 1024;

    /** The most names that {@link #lockAll} takes. */
    int MAX_NAMES_AT_ONCE = 10_000;

    /**
     * Connects to the store that the URI names. The scheme picks the backend: {@code redis}, {@code redis-sentinel} or
     * {@code redis-cluster}, each with {@code rediss} for TLS; {@code zookeeper}; or {@code local}.
     *
     * @throws IllegalArgumentException if the scheme or an option is unknown, or the backend's jar is missing
     * @throws LockUnavailableException if the store does not answer
     */
    static LockService open(String uri) {
        return of(Backends.open(uri));
    }

    /** Runs the lock engine on a backend's store, and closes that store on {@link #close()}. */
    static LockService of(LockStore store) {
        return new Engine(store);
    }

    /** The exclusive lock of this name. */
    DistributedLock lock(String name);

    /** The shared and exclusive locks of this name. Both exclude {@link #lock(String)} of the same name. */
    DistributedReadWriteLock readWriteLock(String name);

    /** The exclusive locks of all these names as one: taken in a fixed order under one deadline, all or none. */
    DistributedLock lockAll(Collection<String> names);

    /** A counting semaphore: each lease is one permit. Every process must state the same number of permits. */
    DistributedLock semaphore(String name, int permits);

    /**
     * Who holds the name and how many wait for it.
     *
     * @throws LockUnavailableException if the store does not answer
     */
    LockStatus inspect(String name) throws InterruptedException;

    /**
     * Takes the name from whoever holds it now. Holders lose their leases before anyone else is granted the name, so
     * this can take as long as the holder's lease.
     *
     * @return whether anyone held it
     * @throws LockUnavailableException if the store does not answer
     */
    boolean forceRelease(String name) throws InterruptedException;

    /** Reports every later acquisition and release to the listener. */
    void addListener(LockListener listener);

    /** Fails all waiters, marks all leases lost and gives up their locks, within the store timeout. */
    @Override
    void close();
}
