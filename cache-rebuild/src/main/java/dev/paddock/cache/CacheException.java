package dev.paddock.cache;

import org.jspecify.annotations.Nullable;

/** The root of the cache failures. Thrown as itself for an interrupt, and for a value that cannot be encoded. */
public class CacheException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public CacheException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
