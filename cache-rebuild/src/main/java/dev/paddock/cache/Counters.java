package dev.paddock.cache;

import java.util.concurrent.atomic.LongAdder;

/** The running counts behind {@link CacheStats}. */
final class Counters {
    final LongAdder nearHits = new LongAdder();
    final LongAdder storeHits = new LongAdder();
    final LongAdder misses = new LongAdder();
    final LongAdder loads = new LongAdder();
    final LongAdder loadFailures = new LongAdder();
    final LongAdder absentLoads = new LongAdder();
    final LongAdder loadNanos = new LongAdder();
    final LongAdder sharedWaits = new LongAdder();
    final LongAdder waitTimeouts = new LongAdder();
    final LongAdder refusedStores = new LongAdder();
    final LongAdder filteredKeys = new LongAdder();
    final LongAdder staleServes = new LongAdder();
    final LongAdder refreshes = new LongAdder();
    final LongAdder decodeFailures = new LongAdder();
    final LongAdder oversizedValues = new LongAdder();
    final LongAdder unconfirmedInvalidations = new LongAdder();

    CacheStats snapshot(long retryBacklog) {
        return new CacheStats(
                nearHits.sum(),
                storeHits.sum(),
                misses.sum(),
                loads.sum(),
                loadFailures.sum(),
                absentLoads.sum(),
                loadNanos.sum(),
                sharedWaits.sum(),
                waitTimeouts.sum(),
                refusedStores.sum(),
                filteredKeys.sum(),
                staleServes.sum(),
                refreshes.sum(),
                decodeFailures.sum(),
                oversizedValues.sum(),
                unconfirmedInvalidations.sum(),
                retryBacklog);
    }
}
