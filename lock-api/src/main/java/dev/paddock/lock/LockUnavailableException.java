package dev.paddock.lock;

import org.jspecify.annotations.Nullable;

/** The store did not answer, or cannot grant yet. It says nothing about whether the lock is free. */
public final class LockUnavailableException extends LockException {
    private static final long serialVersionUID = 1L;

    public LockUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
