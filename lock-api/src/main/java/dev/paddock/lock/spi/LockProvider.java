package dev.paddock.lock.spi;

import java.util.Set;

/** Opens stores by URI. Found through {@link java.util.ServiceLoader}. */
public interface LockProvider {
    /** The URI schemes of this backend, in lower case. */
    Set<String> schemes();

    /**
     * Connects, in bounded time. Calls {@link LockUri#allowOptions} first.
     *
     * @throws dev.paddock.lock.LockUnavailableException if the store does not answer
     */
    LockStore open(LockUri uri);
}
