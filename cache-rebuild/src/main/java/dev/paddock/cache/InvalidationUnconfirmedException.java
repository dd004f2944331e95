package dev.paddock.cache;

import org.jspecify.annotations.Nullable;

/**
 * The action <em>has</em> run, but Redis did not confirm the invalidation. It is retried in the background, unless it came
 * from {@code CacheAccess} or a change feed, whose caller must repeat it.
 */
public final class InvalidationUnconfirmedException extends CacheException {
    private static final long serialVersionUID = 1L;

    public InvalidationUnconfirmedException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
