package dev.paddock.itest.chaos;

import static dev.paddock.itest.chaos.Settings.duration;

import dev.paddock.cache.BatchLoader;
import dev.paddock.cache.CacheBuilder;
import dev.paddock.cache.CacheUnavailableException;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockListener;
import dev.paddock.lock.LockService;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Paddock, through its public API. */
final class PaddockSubject implements Subject {
    private final LockService locks;
    private final RebuildCoordinator coordinator;
    private final GuardedCache<String, Long> cache;

    PaddockSubject(
            String lockUri, String cacheUri, boolean nearCache, BatchLoader<String, Long> source, Journal journal) {
        locks = LockService.open(lockUri);
        // A read hides that a store failed it, so the checker has to be told.
        locks.addListener(new LockListener() {
            @Override
            public void waited(String name, Outcome outcome, long waitNanos) {
                if (outcome == Outcome.UNAVAILABLE && name.startsWith(Settings.CACHE_NAMESPACE)) {
                    journal.silence(Event.LOCKS);
                }
            }
        });
        try {
            coordinator = RebuildCoordinator.builder(locks)
                    .redis(cacheUri)
                    .namespace(Settings.CACHE_NAMESPACE)
                    .nearLease(duration(Settings.NEAR_LEASE))
                    .markLease(duration(Settings.LEASE))
                    .maxConcurrentLoads(Settings.MAX_LOADS)
                    .build();
        } catch (CacheUnavailableException e) {
            locks.close();
            throw e;
        }
        BatchLoader<String, Long> loader = keys -> {
            if (!coordinator.health().redisAvailable()) {
                journal.silence(Event.CACHE);
            }
            return source.loadAll(keys);
        };
        CacheBuilder<String, Long> builder = coordinator
                .cache("items", String.class, Long.class)
                .ttl(duration(Settings.TTL))
                .maxWait(duration(Settings.MAX_READ_WAIT))
                .batchLoader(loader);
        if (nearCache) {
            builder.nearCache(64);
        }
        cache = builder.build(key -> loader.loadAll(Set.of(key)).get(key));
    }

    @Override
    public Optional<Lease> tryAcquire(String name, Mode mode, Duration wait) throws InterruptedException {
        return lock(name, mode).tryAcquire(wait);
    }

    @Override
    public CompletableFuture<Optional<Lease>> tryAcquireAsync(String name, Mode mode, Duration wait) {
        return lock(name, mode).tryAcquireAsync(wait);
    }

    private DistributedLock lock(String name, Mode mode) {
        return switch (mode) {
            case MUTEX -> locks.lock(name);
            case READ -> locks.readWriteLock(name).readLock();
            case WRITE -> locks.readWriteLock(name).writeLock();
        };
    }

    @Override
    public Optional<Long> get(String key) {
        return cache.get(key);
    }

    @Override
    public Map<String, Long> getAll(List<String> keys) {
        return cache.getAll(keys);
    }

    @Override
    public void write(String key, GuardedCache.Write<Long, SQLException> action) throws SQLException {
        cache.write(key, action);
    }

    @Override
    public void invalidate(String key, GuardedCache.Action<SQLException> action) throws SQLException {
        cache.invalidate(key, action);
    }

    @Override
    public void invalidate(String key) {
        cache.invalidate(key);
    }

    @Override
    public void clear() {
        cache.clear();
    }

    @Override
    public void close() {
        coordinator.close();
        locks.close();
    }
}
