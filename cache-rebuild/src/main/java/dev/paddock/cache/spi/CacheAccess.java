package dev.paddock.cache.spi;

import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;

/** The steps of a cache that a framework drives by itself. */
public interface CacheAccess<K, V> {
    /** Reads without loading. A miss cannot be filled. */
    Lookup<V> peek(K key);

    /** Reads without loading. A miss takes the right to store, for {@link Lookup#fill}, but no lock. */
    Lookup<V> lookup(K key);

    /** Like {@link #lookup}, without blocking. */
    CompletableFuture<Lookup<V>> lookupAsync(K key);

    /**
     * Invalidates keys whose change may not be visible to loaders yet: nothing is stored under them for the given
     * time. They are also added to the Bloom filter.
     *
     * @return completes once Redis has confirmed and every near cache has let go; fails with
     *     {@link dev.paddock.cache.InvalidationUnconfirmedException} otherwise, and then the caller must repeat it
     */
    CompletableFuture<Void> markChanged(Collection<? extends K> keys, Duration hold);
}
