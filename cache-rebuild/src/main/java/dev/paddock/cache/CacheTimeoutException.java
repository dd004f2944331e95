package dev.paddock.cache;

import org.jspecify.annotations.Nullable;

/** A read's wait for another caller's load, or for a free load slot, ended. */
public final class CacheTimeoutException extends CacheException {
    private static final long serialVersionUID = 1L;

    public CacheTimeoutException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
