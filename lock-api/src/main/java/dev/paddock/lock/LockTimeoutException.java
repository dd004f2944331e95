package dev.paddock.lock;

/** The lock was still busy when the wait ended. */
public final class LockTimeoutException extends LockException {
    private static final long serialVersionUID = 1L;

    public LockTimeoutException(String message) {
        super(message, null);
    }
}
