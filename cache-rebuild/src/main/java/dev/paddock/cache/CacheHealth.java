package dev.paddock.cache;

/**
 * The state of a coordinator at one moment.
 *
 * @param redisAvailable false while the circuit breaker of Redis, or of any of its shards, is open
 * @param locksAvailable false while the circuit breaker of the lock store is open
 * @param nearCachesLeased false while a near cache has no lease, and so is passed over
 * @param retryBacklog invalidations waiting to be retried
 * @param activeLoads loads that hold a slot
 */
public record CacheHealth(
        boolean redisAvailable, boolean locksAvailable, boolean nearCachesLeased, long retryBacklog, int activeLoads) {
    /** Whether both stores answer and no invalidation is outstanding. */
    public boolean isHealthy() {
        return redisAvailable && locksAvailable && retryBacklog == 0;
    }
}
