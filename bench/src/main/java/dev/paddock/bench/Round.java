package dev.paddock.bench;

import org.HdrHistogram.Histogram;

/**
 * One timed stretch of one contender. What was not measured is NaN, or an empty histogram.
 *
 * @param rate operations per second
 * @param waits nanoseconds per operation
 * @param cost of one operation
 */
record Round(double rate, Histogram waits, Usage cost) {
    /** Resources used. The client is this JVM, and the servers are its child processes. */
    record Usage(double commands, double allocatedBytes, double clientNanos, double serverNanos) {
        Usage since(Usage earlier, long operations) {
            return new Usage(
                    (commands - earlier.commands) / operations,
                    (allocatedBytes - earlier.allocatedBytes) / operations,
                    (clientNanos - earlier.clientNanos) / operations,
                    (serverNanos - earlier.serverNanos) / operations);
        }
    }

    static Histogram noWaits() {
        return new Histogram(2);
    }
}
