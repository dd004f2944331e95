package dev.paddock.cache;

import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a {@link CacheBuilder} has been told. A cache gets a copy, which nothing changes. */
final class Settings<K, V> implements Cloneable {
    private static final Duration ABSENT_TTL = Duration.ofSeconds(30);

    final String name;
    private final String subject;
    final Class<K> keyType;
    final Type valueType;

    Duration ttl = Duration.ZERO;
    double jitter = 0.1;
    long nearEntries;
    boolean nearEventual;
    boolean shareValues;
    Duration maxWait = Duration.ofSeconds(10);
    Duration loadTimeout = Duration.ofSeconds(30);
    int maxBatchSize = 1000;
    Duration staleWhileRefresh = Duration.ZERO;
    Duration staleIfError = Duration.ZERO;
    double eagerness;
    Duration refreshPeriod = Duration.ZERO;
    Duration sourceLag = Duration.ZERO;
    Duration lockWait = Duration.ofMillis(500);
    boolean strictLocking;
    boolean writeDuringOutage;
    int maxValueBytes = 8 << 20;

    @Nullable
    Duration absentTtl;

    @Nullable
    Predicate<? super K> validator;

    @Nullable
    Function<? super K, ?> keyEncoder;

    @Nullable
    FilterSize filterSize;

    @Nullable
    Callable<? extends Stream<? extends K>> filterKeys;

    @Nullable
    Function<? super K, ? extends @Nullable V> fallback;

    @Nullable
    Loader<? super K, ? extends V> loader;

    @Nullable
    BatchLoader<K, V> batchLoader;

    @Nullable
    Predicate<? super K> neverExpire;

    @Nullable
    Callable<? extends Collection<? extends K>> hotKeys;

    @Nullable
    Codec<V> codec;

    Settings(String name, Class<K> keyType, Type valueType) {
        this.name = Checks.name(name);
        this.subject = "Cache " + Checks.quote(name);
        this.keyType = Checks.notNull(keyType, "The key type");
        this.valueType = Checks.notNull(valueType, "The value type");
    }

    @SuppressWarnings("unchecked")
    Settings<K, V> checkedCopy(@Nullable Loader<? super K, ? extends V> chosenLoader) {
        if (ttl.isZero()) {
            throw new IllegalStateException(subject() + " has no TTL: call ttl(...)");
        }
        boolean reloads = !staleWhileRefresh.isZero() || eagerness > 0 || neverExpire != null || hotKeys != null;
        if (reloads && chosenLoader == null && batchLoader == null) {
            throw new IllegalStateException(subject() + " has no loader to run in the background: pass one to build,"
                    + " or leave out staleWhileRefresh, earlyRefresh, neverExpire and refreshEvery");
        }
        try {
            Settings<K, V> copy = (Settings<K, V>) clone();
            copy.loader = chosenLoader;
            return copy;
        } catch (CloneNotSupportedException impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** The cache, for the start of a message. */
    String subject() {
        return subject;
    }

    boolean isHot(K key) {
        return neverExpire != null && neverExpire.test(key);
    }

    /** A TTL with its jitter drawn. Zero means that nothing is stored. */
    double freshMillis(boolean absent) {
        long millis = !absent
                ? ttl.toMillis()
                : absentTtl != null ? absentTtl.toMillis() : Math.min(ttl.toMillis(), ABSENT_TTL.toMillis());
        return millis * (1 - jitter * ThreadLocalRandom.current().nextDouble());
    }

    /** How long the store keeps an entry that is no longer fresh. */
    double keepMillis(boolean absent, boolean hot) {
        return absent ? 0 : hot ? Op.FOREVER : Math.max(staleWhileRefresh.toMillis(), staleIfError.toMillis());
    }

    /** A ticket outlives its load. One that may be too young for this reader stays for the next, as a value would. */
    long ticketMillis(boolean oldView) {
        long load = maxWait.plus(loadTimeout).plus(sourceLag).toMillis();
        return oldView ? Math.max(load, ttl.toMillis()) : load;
    }
}
