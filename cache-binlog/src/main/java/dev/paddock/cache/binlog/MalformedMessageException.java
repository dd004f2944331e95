package dev.paddock.cache.binlog;

import org.jspecify.annotations.Nullable;

/** A message was refused. What it changed is unknown: {@link ChangeInvalidator#clearAll()} is the safe answer. */
public final class MalformedMessageException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    MalformedMessageException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
