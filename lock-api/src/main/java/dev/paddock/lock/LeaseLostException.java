package dev.paddock.lock;

import org.jspecify.annotations.Nullable;

/** A lease ended while its holder was working, so someone else may have held the lock meanwhile. */
public final class LeaseLostException extends LockException {
    private static final long serialVersionUID = 1L;

    public LeaseLostException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
