package dev.paddock.cache.spi;

import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The steps of a cache that a framework drives by itself. */
public interface CacheAccess<K, V> {
    /** Reads without loading. A miss cannot be filled. */
    Lookup<V> peek(K key);

    /** Reads without loading. A miss takes the right to store, for {@link Lookup#fill}, but no lock. */
    Lookup<V> lookup(K key);

    /** Like {@link #lookup}, without blocking. */
    CompletableFuture<Lookup<V>> lookupAsync(K key);

    /** Like {@link Lookup#fill}, for a miss of any cache of this name, when the value's type is known only after it. */
    CompletableFuture<Boolean> fill(Lookup<?> miss, @Nullable V value);

    /**
     * Invalidates keys whose change may not be visible to loaders yet: nothing is stored under them for the given
     * time, which may be zero. They are also added to the Bloom filter.
     *
     * @return completes once Redis has confirmed and every near cache has let go; fails with
     *     {@link dev.paddock.cache.InvalidationUnconfirmedException} otherwise, and then the caller must repeat it
     */
    CompletableFuture<Void> markChanged(Collection<? extends K> keys, Duration hold);

    /** Clears the cache now, whatever the transaction or the outage setting. Confirmed like {@link #markChanged}. */
    CompletableFuture<Void> clear();
}
