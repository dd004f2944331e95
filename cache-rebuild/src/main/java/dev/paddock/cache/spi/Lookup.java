package dev.paddock.cache.spi;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What a read without a loader found. A miss that is never filled needs no clean-up. */
public interface Lookup<V> {
    /** Whether a value or an absence was cached. */
    boolean isHit();

    /** The cached value; null for a cached absence and for a miss. */
    @Nullable
    V value();

    /**
     * Offers what the caller loaded after this miss; null is an absence. It is stored only if the key has not changed
     * since the lookup.
     *
     * @return whether it was stored; false at once if the store waits for a commit. Never fails.
     * @throws dev.paddock.cache.CacheException if the value cannot be encoded
     */
    CompletableFuture<Boolean> fill(@Nullable V value);
}
