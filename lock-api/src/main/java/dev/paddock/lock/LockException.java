package dev.paddock.lock;

import org.jspecify.annotations.Nullable;

/** The root of the lock failures. Thrown as itself when the store answers but refuses, as for a missing permission. */
public class LockException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public LockException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
