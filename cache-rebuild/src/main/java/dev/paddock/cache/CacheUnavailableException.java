package dev.paddock.cache;

import org.jspecify.annotations.Nullable;

/** Redis failed before anything was changed. The action of a write has <em>not</em> run. */
public final class CacheUnavailableException extends CacheException {
    private static final long serialVersionUID = 1L;

    public CacheUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
