package dev.paddock.cache.binlog;

import dev.paddock.cache.CacheException;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.InvalidationUnconfirmedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** The keys to mark and the caches to clear for some changes. Applying them twice does no harm. Not thread-safe. */
final class Invalidations {
    private final Map<GuardedCache<?, ?>, Set<Object>> keys = new HashMap<>();
    /** Each with its cause. */
    private final Map<GuardedCache<?, ?>, String> clears = new HashMap<>();

    private final ClearLog log;

    Invalidations(ClearLog log) {
        this.log = log;
    }

    <K> void mark(GuardedCache<K, ?> cache, @Nullable K key) {
        if (key != null && !clears(cache)) {
            keys.computeIfAbsent(cache, any -> new HashSet<>()).add(key);
        }
    }

    void clear(GuardedCache<?, ?> cache, String cause) {
        keys.remove(cache);
        clears.putIfAbsent(cache, cause);
    }

    boolean clears(GuardedCache<?, ?> cache) {
        return clears.containsKey(cache);
    }

    void addAll(Invalidations others) {
        others.clears.forEach(this::clear);
        others.keys.forEach((cache, more) -> {
            if (!clears(cache)) {
                keys.computeIfAbsent(cache, any -> new HashSet<>()).addAll(more);
            }
        });
    }

    int size() {
        int size = clears.size();
        for (Set<Object> some : keys.values()) {
            size += some.size();
        }
        return size;
    }

    /**
     * Applies changes that loaders will see within the hold, which is zero if they see them now. A clear cannot be held,
     * so it is repeated after the hold.
     */
    void apply(Duration hold) throws InterruptedException {
        applyOnce(hold);
        if (!clears.isEmpty() && !hold.isZero()) {
            Thread.sleep(hold.toMillis());
            clearCaches();
        }
        clears.forEach(log::cleared);
    }

    /** Like {@link #apply}, for changes that will be applied again. */
    void applyOnce(Duration hold) throws InterruptedException {
        mark(hold);
        clearCaches();
    }

    private void clearCaches() throws InterruptedException {
        for (GuardedCache<?, ?> cache : clears.keySet()) {
            try {
                cache.access().clear().get();
            } catch (ExecutionException e) {
                throw e.getCause() instanceof CacheException unconfirmed
                        ? unconfirmed
                        : new InvalidationUnconfirmedException("Cache '" + cache.name() + "' was not cleared", e);
            }
        }
    }

    private void mark(Duration hold) throws InterruptedException {
        Map<GuardedCache<?, ?>, CompletableFuture<Void>> sent = new HashMap<>();
        keys.forEach((cache, some) -> sent.put(cache, send(cache, some, hold)));
        for (Map.Entry<GuardedCache<?, ?>, CompletableFuture<Void>> reply : sent.entrySet()) {
            try {
                reply.getValue().get();
            } catch (ExecutionException e) {
                if (e.getCause() instanceof CacheException unconfirmed) {
                    throw unconfirmed;
                }
                clear(reply.getKey(), "a key that the cache refuses (" + e.getCause() + ")");
            }
        }
    }

    @SuppressWarnings("unchecked") // mark(cache, key) files only keys of the cache's type.
    private static <K> CompletableFuture<Void> send(GuardedCache<K, ?> cache, Collection<Object> keys, Duration hold) {
        try {
            return cache.access().markChanged((List<K>) new ArrayList<>(keys), hold);
        } catch (RuntimeException refused) {
            return CompletableFuture.failedFuture(refused);
        }
    }
}
