package dev.paddock.cache.binlog;

import java.time.Duration;

/**
 * The state of a follower at one moment. A node that stands by takes lag and position from the leader's checkpoint.
 *
 * @param leading whether this node reads the log
 * @param lag every change that was committed longer ago than this has been invalidated
 * @param file the log file that has been reached, or empty before the first checkpoint
 * @param position the offset in that file
 * @param rows changed rows of the mapped tables that this node has applied
 * @param clears how often this node's invalidator has cleared a cache
 * @param problem what holds this node up, or empty
 */
public record FollowerHealth(
        boolean leading, Duration lag, String file, long position, long rows, long clears, String problem) {
    /** Whether nothing holds this node up, and the lag is under 30 s. */
    public boolean isHealthy() {
        return problem.isEmpty() && lag.compareTo(Duration.ofSeconds(30)) < 0;
    }
}
