package dev.paddock.itest.chaos;

import java.time.Duration;

/** What the workers are configured with and the checker holds them to. Times are in nanoseconds. */
final class Settings {
    static final long MILLI = 1_000_000;
    static final long SECOND = 1_000 * MILLI;

    /** Of locks and marks. Short, so that a fault of a few seconds outlasts it. */
    static final long LEASE = 2 * SECOND;

    static final long STORE_TIMEOUT = SECOND;
    static final long NEAR_LEASE = SECOND;
    static final long TTL = 10 * SECOND;
    static final long MAX_READ_WAIT = 8 * SECOND;

    /** Fewer than a worker has readers, so that the cap is reached. */
    static final int MAX_LOADS = 3;

    /** After a fault, the time for clients to reconnect and for what was granted before it to run out. */
    static final long RECOVERY = LEASE + STORE_TIMEOUT;

    /** How late the operating system may run one thread of a process that is not paused as a whole. */
    static final long SCHEDULING_SLACK = 400 * MILLI;

    static final String CACHE_NAMESPACE = "chaos";

    private Settings() {}

    static Duration duration(long nanos) {
        return Duration.ofNanos(nanos);
    }
}
