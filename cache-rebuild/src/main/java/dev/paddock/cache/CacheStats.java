package dev.paddock.cache;

/**
 * What one process has counted for a cache since its coordinator was built.
 *
 * @param nearHits keys answered from the near cache
 * @param storeHits keys answered by the first read of Redis, or of the local store
 * @param misses keys that the first read did not answer
 * @param loads calls of a loader; a batch is one call
 * @param loadFailures calls of a loader that failed or ran out of time
 * @param absentLoads keys for which a loader found no row
 * @param loadNanos time spent in loaders
 * @param sharedWaits misses answered by another caller's load, on any node
 * @param waitTimeouts misses whose wait ended first
 * @param refusedStores loaded or written values that were not stored because the key may have changed
 * @param filteredKeys keys reported absent by the validator, the deny list or the Bloom filter
 * @param staleServes expired values that were returned
 * @param refreshes keys reloaded in the background
 * @param decodeFailures entries that were junk, or of another version of the value's class
 * @param oversizedValues values that were returned but too large to cache
 * @param unconfirmedInvalidations changes whose end Redis did not confirm at the first attempt
 * @param retryBacklog invalidations now waiting to be retried
 */
public record CacheStats(
        long nearHits,
        long storeHits,
        long misses,
        long loads,
        long loadFailures,
        long absentLoads,
        long loadNanos,
        long sharedWaits,
        long waitTimeouts,
        long refusedStores,
        long filteredKeys,
        long staleServes,
        long refreshes,
        long decodeFailures,
        long oversizedValues,
        long unconfirmedInvalidations,
        long retryBacklog) {}
