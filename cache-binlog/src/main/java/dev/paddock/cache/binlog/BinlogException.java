package dev.paddock.cache.binlog;

import dev.paddock.cache.CacheException;
import org.jspecify.annotations.Nullable;

/** The database cannot be reached, or a setting or a grant keeps it from being followed. */
public final class BinlogException extends CacheException {
    private static final long serialVersionUID = 1L;

    BinlogException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
