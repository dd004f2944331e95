package dev.paddock.cache;

import dev.paddock.cache.spi.CacheAccess;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A cache whose concurrent misses share one load, and which never returns a value that a finished change replaced.
 * Thread-safe.
 *
 * <p>A read throws {@link CacheLoadException} if the loader fails and {@link CacheTimeoutException} if its wait ends;
 * it does not fail because Redis does. A change throws {@link CacheUnavailableException} if Redis failed before its
 * action, which then has not run, and {@link InvalidationUnconfirmedException} if Redis failed after it.
 */
public interface GuardedCache<K, V> {
    /** The longest key, in bytes of its UTF-8 encoding. */
    int MAX_KEY_BYTES = 4096;

    /** The cache's name. */
    String name();

    /** The declared class of the keys. */
    Class<K> keyType();

    /** The key's value, loaded on a calling thread if need be; empty if there is no such row. */
    Optional<V> get(K key);

    /** Like {@link #get(Object)}, with a loader for this call. It is never run in the background. */
    Optional<V> get(K key, Loader<? super K, ? extends V> loader);

    /** Like {@link #get(Object)}, without blocking. The loader runs on one of the coordinator's threads. */
    CompletableFuture<Optional<V>> getAsync(K key);

    /** Like {@link #getAsync(Object)}, with a loader for this call whose stage gives the value, or null. */
    CompletableFuture<Optional<V>> getAsync(K key, Loader<? super K, ? extends CompletionStage<? extends V>> loader);

    /** The values of these keys, in the caller's order, without the absent ones. */
    Map<K, V> getAll(Collection<? extends K> keys);

    /** Like {@link #getAll(Collection)}, with a batch loader for this call. */
    Map<K, V> getAll(Collection<? extends K> keys, BatchLoader<K, V> loader);

    /** The cached value, without loading. */
    Optional<V> getIfPresent(K key);

    /**
     * Runs an action that commits a new value, then caches and returns that value. If the action throws or returns
     * null, the key is invalidated.
     */
    <X extends Exception> @Nullable V write(K key, Write<? extends V, X> action) throws X;

    /** Runs an action that commits a change, with the key invalid from before it until after it. */
    <X extends Exception> void invalidate(K key, Action<X> action) throws X;

    /** Invalidates a key after a change that was committed elsewhere. */
    void invalidate(K key);

    /** Invalidates many keys, in a few round trips. */
    void invalidateAll(Collection<? extends K> keys);

    /** Starts a change that someone else commits. Close it after the commit or the rollback. */
    Change<V> beginChange(K key);

    /** Invalidates every key, in constant time. The Bloom filter lets every key through until it is rebuilt. */
    void clear();

    /**
     * Reads the key and runs the work on its value under the key's read lock. Writes of a cache with
     * {@link CacheBuilder#strictLocking()} cannot run meanwhile.
     *
     * @throws dev.paddock.lock.LockException if the lock is busy, unavailable, or lost before the work ends
     */
    <T> T withReadLock(K key, Duration wait, Function<Optional<V>, T> work) throws InterruptedException;

    /** Makes this object report the key absent, before any I/O, until {@link #allow} is called. */
    void deny(K key);

    /** Takes the key off the deny list. */
    void allow(K key);

    /**
     * Builds the Bloom filter anew from its key source, while the old one goes on serving. Deleted keys leave it.
     *
     * @throws IllegalStateException if the cache has no Bloom filter, or the caller is in a transaction with an old view
     */
    void rebuildFilter() throws InterruptedException;

    /** Loads those of the keys that are not cached, at a bounded rate. A failed load is counted, not thrown. */
    WarmUpProgress warmUp(Collection<? extends K> keys, double keysPerSecond, Consumer<WarmUpProgress> progress)
            throws InterruptedException;

    /** This process's counts for the cache's name. */
    CacheStats stats();

    /** The steps that frameworks need. */
    CacheAccess<K, V> access();

    /** Commits a new value and returns it. */
    @FunctionalInterface
    interface Write<V, X extends Exception> {
        /** Returns the committed value, or null to invalidate. */
        @Nullable
        V run() throws X;
    }

    /** Commits a change. */
    @FunctionalInterface
    interface Action<X extends Exception> {
        /** Returns once the change is committed. */
        void run() throws X;
    }

    /**
     * How far a warm-up has come.
     *
     * @param done keys dealt with, the failed ones included
     * @param failed keys whose load failed
     * @param total keys asked for
     */
    record WarmUpProgress(int done, int failed, int total) {}
}
