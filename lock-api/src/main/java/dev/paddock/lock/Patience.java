package dev.paddock.lock;

/**
 * The deadlines of one call, as readings of {@link System#nanoTime()}.
 *
 * @param waitEnd when the caller stops waiting for other holders
 * @param hardEnd when it stops waiting for the store too
 */
record Patience(long start, long waitEnd, long hardEnd, WhenBusy whenBusy) {
    enum WhenBusy {
        /** Throw an exception that says who holds the name. */
        EXPLAIN,
        /** Give no lease. */
        DECLINE,
        /** Give no lease, and tell no listener: the caller is going to ask again. */
        PROBE
    }

    /** The same call, asking only whether a name is free now. */
    Patience probe() {
        return new Patience(start, start, hardEnd, WhenBusy.PROBE);
    }

    boolean waits() {
        return waitEnd != start;
    }
}
