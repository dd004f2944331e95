package dev.paddock.cache;

import org.jspecify.annotations.Nullable;

/** The loader failed or ran out of time. The cause is what it threw. */
public final class CacheLoadException extends CacheException {
    private static final long serialVersionUID = 1L;

    public CacheLoadException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
