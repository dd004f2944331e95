package dev.paddock.cache;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;

/** Micrometer meters for a coordinator and all its caches, later ones included. No meter has a tag per key. */
public final class CacheMetrics implements MeterBinder {
    private static final String PREFIX = "paddock.cache.";

    private final RebuildCoordinator coordinator;

    public CacheMetrics(RebuildCoordinator coordinator) {
        this.coordinator = Checks.notNull(coordinator, "The coordinator");
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        gauge(registry, "breaker.open", Tags.of("store", "redis"), health -> health.redisAvailable() ? 0 : 1);
        gauge(registry, "breaker.open", Tags.of("store", "locks"), health -> health.locksAvailable() ? 0 : 1);
        gauge(registry, "near.leased", Tags.empty(), health -> health.nearCachesLeased() ? 1 : 0);
        gauge(registry, "loads.active", Tags.empty(), CacheHealth::activeLoads);
        Set<String> bound = ConcurrentHashMap.newKeySet();
        coordinator.onCache(cache -> {
            if (bound.add(cache.name())) {
                new Meters(registry, cache, Tags.of("cache", cache.name())).bind();
            }
        });
    }

    private void gauge(MeterRegistry registry, String name, Tags tags, ToDoubleFunction<CacheHealth> reading) {
        Gauge.builder(PREFIX + name, coordinator, measured -> reading.applyAsDouble(measured.health()))
                .tags(tags)
                .register(registry);
    }

    private record Meters(MeterRegistry registry, GuardedCache<?, ?> cache, Tags tags) {
        void bind() {
            counter("hits", tags.and("tier", "near"), CacheStats::nearHits);
            counter("hits", tags.and("tier", "store"), CacheStats::storeHits);
            counter("misses", tags, CacheStats::misses);
            counter("load.failures", tags, CacheStats::loadFailures);
            counter("loads.absent", tags, CacheStats::absentLoads);
            counter("waits.shared", tags, CacheStats::sharedWaits);
            counter("waits.timeouts", tags, CacheStats::waitTimeouts);
            counter("stores.refused", tags, CacheStats::refusedStores);
            counter("keys.filtered", tags, CacheStats::filteredKeys);
            counter("stale.serves", tags, CacheStats::staleServes);
            counter("refreshes", tags, CacheStats::refreshes);
            counter("decode.failures", tags, CacheStats::decodeFailures);
            counter("values.oversized", tags, CacheStats::oversizedValues);
            counter("invalidations.unconfirmed", tags, CacheStats::unconfirmedInvalidations);
            FunctionTimer.builder(
                            PREFIX + "loads",
                            cache,
                            measured -> measured.stats().loads(),
                            measured -> (double) measured.stats().loadNanos(),
                            TimeUnit.NANOSECONDS)
                    .tags(tags)
                    .register(registry);
            Gauge.builder(PREFIX + "retry.backlog", cache, measured ->
                            (double) measured.stats().retryBacklog())
                    .tags(tags)
                    .register(registry);
        }

        private void counter(String name, Tags own, ToLongFunction<CacheStats> count) {
            FunctionCounter.builder(PREFIX + name, cache, measured -> (double) count.applyAsLong(measured.stats()))
                    .tags(own)
                    .register(registry);
        }
    }
}
