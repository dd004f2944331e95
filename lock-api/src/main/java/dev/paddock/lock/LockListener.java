package dev.paddock.lock;

/** Observes a {@link LockService}. Methods run on the library's threads and must not block. */
public interface LockListener {
    /** How an acquisition ended. */
    enum Outcome {
        ACQUIRED,
        BUSY,
        UNAVAILABLE,
        CANCELLED
    }

    /** An acquisition of one name ended. */
    default void waited(String name, Outcome outcome, long waitNanos) {}

    /** A lease of one name was closed or lost. */
    default void held(String name, boolean lost, long holdNanos) {}
}
