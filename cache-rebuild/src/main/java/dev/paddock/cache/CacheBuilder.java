package dev.paddock.cache;

import static dev.paddock.cache.Checks.notNegative;
import static dev.paddock.cache.Checks.notNull;
import static dev.paddock.cache.Checks.positive;
import static dev.paddock.cache.Checks.require;

import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings of one cache. Only {@link #ttl} is required. */
public final class CacheBuilder<K, V> {
    private final Node node;
    private final Settings<K, V> settings;

    CacheBuilder(Node node, String name, Class<K> keyType, Type valueType) {
        this.node = node;
        this.settings = new Settings<>(name, keyType, valueType);
    }

    /** How long a value is fresh, at most. */
    public CacheBuilder<K, V> ttl(Duration ttl) {
        settings.ttl = positive(ttl, "ttl");
        return this;
    }

    /** How long an absence is cached. Default: 30 s, or the TTL if that is shorter. Zero caches no absence. */
    public CacheBuilder<K, V> absentTtl(Duration ttl) {
        settings.absentTtl = notNegative(ttl, "absentTtl");
        return this;
    }

    /** Shortens each TTL by a random part of at most this fraction, so that entries expire apart. Default: 0.1. */
    public CacheBuilder<K, V> ttlJitter(double fraction) {
        require(fraction >= 0 && fraction < 1, "ttlJitter must be at least 0 and below 1, but is " + fraction);
        settings.jitter = fraction;
        return this;
    }

    /** Keeps this many entries in memory too. Every change waits until this node has let go of its key. */
    public CacheBuilder<K, V> nearCache(long maxEntries) {
        require(maxEntries > 0, "nearCache needs a positive number of entries, but got " + maxEntries);
        settings.nearEntries = maxEntries;
        settings.nearEventual = false;
        return this;
    }

    /** Like {@link #nearCache}, but no change waits for this node, which may be stale for up to one near lease. */
    public CacheBuilder<K, V> eventualNearCache(long maxEntries) {
        nearCache(maxEntries);
        settings.nearEventual = true;
        return this;
    }

    /** Gives all readers of the near cache the same object, even if it is mutable. They must not change it. */
    public CacheBuilder<K, V> shareValues() {
        settings.shareValues = true;
        return this;
    }

    /** Reports keys that fail the test as absent, before any I/O. */
    public CacheBuilder<K, V> keyValidator(Predicate<? super K> valid) {
        settings.validator = notNull(valid, "keyValidator");
        return this;
    }

    /**
     * Maps each key to what identifies it, for key classes with no built-in encoding. Text, numbers, enums, UUIDs,
     * dates and times have one, and so do records, arrays, collections and maps of those.
     */
    public CacheBuilder<K, V> keyEncoder(Function<? super K, ?> identity) {
        settings.keyEncoder = notNull(identity, "keyEncoder");
        return this;
    }

    /**
     * Answers misses of keys that do not exist from a Bloom filter that all nodes share. One node builds it in the
     * background whenever it is missing. Every insert must then go through a write or an invalidation.
     *
     * @param errorRate the share of absent keys that still reach the loader
     * @param allKeys opens a stream of every existing key; the cache closes it
     */
    public CacheBuilder<K, V> bloomFilter(
            long expectedKeys, double errorRate, Callable<? extends Stream<? extends K>> allKeys) {
        settings.filterSize = FilterSize.of(expectedKeys, errorRate);
        settings.filterKeys = notNull(allKeys, "The Bloom filter's key source");
        return this;
    }

    /** How long a read waits for another caller's load or for a load slot. Default: 10 s. */
    public CacheBuilder<K, V> maxWait(Duration wait) {
        settings.maxWait = positive(wait, "maxWait");
        return this;
    }

    /** What a read returns, in place of throwing, when its wait ends. Null is an absence. It is never cached. */
    public CacheBuilder<K, V> fallback(Function<? super K, ? extends @Nullable V> fallback) {
        settings.fallback = notNull(fallback, "fallback");
        return this;
    }

    /** After this time a load fails: its thread is interrupted, and its result is dropped. Default: 30 s. */
    public CacheBuilder<K, V> loadTimeout(Duration timeout) {
        settings.loadTimeout = positive(timeout, "loadTimeout");
        return this;
    }

    /** Loads the misses of {@link GuardedCache#getAll} together. */
    public CacheBuilder<K, V> batchLoader(BatchLoader<K, V> loader) {
        settings.batchLoader = notNull(loader, "batchLoader");
        return this;
    }

    /** The most keys in one call of a batch loader. Default: 1,000. */
    public CacheBuilder<K, V> maxBatchSize(int keys) {
        require(keys > 0, "maxBatchSize must be positive, but is " + keys);
        settings.maxBatchSize = keys;
        return this;
    }

    /** Returns a value for this long after it expired, while one node reloads it. Never after an invalidation. */
    public CacheBuilder<K, V> staleWhileRefresh(Duration window) {
        settings.staleWhileRefresh = notNegative(window, "staleWhileRefresh");
        return this;
    }

    /** Returns a value for this long after it expired, if the loader fails. Never after an invalidation. */
    public CacheBuilder<K, V> staleIfError(Duration window) {
        settings.staleIfError = notNegative(window, "staleIfError");
        return this;
    }

    /** Keeps the values of these keys until they are invalidated. A read past the TTL reloads in the background. */
    public CacheBuilder<K, V> neverExpire(Predicate<? super K> hot) {
        settings.neverExpire = notNull(hot, "neverExpire");
        return this;
    }

    /** Lets a read reload in the background before expiry: the likelier, the nearer that is and the slower the load. */
    public CacheBuilder<K, V> earlyRefresh() {
        return earlyRefresh(1);
    }

    /** Like {@link #earlyRefresh()}, as if loads took this many times as long. */
    public CacheBuilder<K, V> earlyRefresh(double eagerness) {
        require(eagerness > 0 && eagerness <= 1e6, "earlyRefresh must be above 0 and at most 1e6, but is " + eagerness);
        settings.eagerness = eagerness;
        return this;
    }

    /** Reloads the listed keys once per period, on one of the nodes that have this setting. */
    public CacheBuilder<K, V> refreshEvery(Duration period, Callable<? extends Collection<? extends K>> hotKeys) {
        settings.refreshPeriod = positive(period, "The period of refreshEvery");
        settings.hotKeys = notNull(hotKeys, "The key source of refreshEvery");
        return this;
    }

    /** States how far the loader's source may be behind. Nothing that it read so soon after a change is stored. */
    public CacheBuilder<K, V> sourceLag(Duration lag) {
        settings.sourceLag = notNegative(lag, "sourceLag");
        return this;
    }

    /** How long a write waits for the key's write lock. Default: 500 ms. */
    public CacheBuilder<K, V> lockWait(Duration wait) {
        settings.lockWait = notNegative(wait, "lockWait");
        return this;
    }

    /** Makes a write that does not get the lock throw {@link dev.paddock.lock.LockException} instead of going on. */
    public CacheBuilder<K, V> strictLocking() {
        settings.strictLocking = true;
        return this;
    }

    /**
     * Lets changes run and return while Redis is down. Other nodes may read the older value until the retried
     * invalidation arrives, or until the TTL if this process dies first.
     */
    public CacheBuilder<K, V> writeDuringOutage() {
        settings.writeDuringOutage = true;
        return this;
    }

    /** Encodes values with this codec instead of JSON. */
    public CacheBuilder<K, V> codec(Codec<V> codec) {
        settings.codec = notNull(codec, "codec");
        return this;
    }

    /** The largest encoded value that is cached; a larger one is only returned. Default: 8 MiB, at most 64 MiB. */
    public CacheBuilder<K, V> maxValueBytes(int bytes) {
        require(bytes > 0 && bytes <= 64 << 20, "maxValueBytes must be from 1 to 67108864, but is " + bytes);
        settings.maxValueBytes = bytes;
        return this;
    }

    /** Builds the cache around its loader. */
    public GuardedCache<K, V> build(Loader<? super K, ? extends V> loader) {
        return node.open(settings.checkedCopy(notNull(loader, "The loader")));
    }

    /** Builds a cache that loads through its batch loader, or whose reads each bring their own loader. */
    public GuardedCache<K, V> build() {
        return node.open(settings.checkedCopy(null));
    }
}
