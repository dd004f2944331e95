package dev.paddock.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Policy;
import dev.paddock.lock.internal.Validity;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Entries in memory, served only under a lease. They belong to a <em>term</em>, one unbroken run of leases; after a gap
 * a new, empty term begins. A fill is claimed before its read is sent and belongs to the term and the eviction count of
 * that moment, so a reply that was overtaken by a change or a gap is dropped.
 */
final class NearCache<V> {
    private static final int STRIPES = 1024;
    private static final int ALWAYS_REPORTED = 15;
    private static final long REPORT_PAUSE_NANOS = 1_000_000_000;

    /** One entry. */
    @SuppressWarnings("NullableOptional")
    static final class Item<V> {
        final Entry entry;

        /** The value, if every reader may have the same object. */
        final @Nullable Optional<V> shared;

        /** Until when it is fresh and needs no thought of early refresh. */
        final long quietUntil;

        // Unguarded: a lost update only reports one hit more or less.
        private int reportedHits;
        private long reportedAt;

        Item(Entry entry, @Nullable Optional<V> shared, long quietUntil) {
            this.entry = entry;
            this.shared = shared;
            this.quietUntil = quietUntil;
        }

        /** Telling the eviction policy costs more than the rest of a hit, and it stops counting at 15 anyway. */
        private boolean isWorthReporting(long now) {
            if (reportedHits >= ALWAYS_REPORTED && now - reportedAt < REPORT_PAUSE_NANOS) {
                return false;
            }
            reportedHits = Math.min(reportedHits + 1, ALWAYS_REPORTED);
            reportedAt = now;
            return true;
        }
    }

    private final long maxEntries;
    private final Function<String, @Nullable Object> identify;
    private volatile Term<V> term;

    /** {@code identify} turns an encoded key into what it is held under here, or null if nothing can be. */
    NearCache(long maxEntries, Function<String, @Nullable Object> identify) {
        this.maxEntries = maxEntries;
        this.identify = identify;
        this.term = new Term<>(maxEntries, new Validity(System.nanoTime(), Duration.ZERO));
    }

    @Nullable
    Item<V> get(Object id, long now) {
        Term<V> current = term;
        Item<V> item = current.leasedUntil - now > 0 ? current.policy.getIfPresentQuietly(id) : null;
        return item != null && item.isWorthReporting(now) ? current.items.getIfPresent(id) : item;
    }

    Claim<V> claim(Object id) {
        Term<V> current = term;
        return new Claim<>(current, id, current.evictions.get(stripe(id)));
    }

    /** Lets go of these keys, or of everything if there are none. */
    void evict(List<String> keys) {
        if (keys.isEmpty()) {
            empty();
        }
        Term<V> current = term;
        for (String key : keys) {
            Object id = identify.apply(key);
            if (id != null) {
                current.evictions.incrementAndGet(stripe(id));
                current.items.invalidate(id);
            }
        }
    }

    private synchronized void empty() {
        term = new Term<>(maxEntries, term.lease);
    }

    /** Returns false if the lease had already run out. */
    synchronized boolean extend(long sentAt, Duration lease) {
        boolean unbroken = term.lease.extend(sentAt, lease);
        term.readLease();
        return unbroken;
    }

    synchronized void restart(long sentAt, Duration lease) {
        term = new Term<>(maxEntries, new Validity(sentAt, lease));
    }

    void suspend() {
        restart(System.nanoTime(), Duration.ZERO);
    }

    boolean isLeased() {
        return term.lease.isValid();
    }

    private static int stripe(Object id) {
        int hash = id.hashCode();
        return (hash ^ (hash >>> 16)) & (STRIPES - 1);
    }

    /** The right to keep what a read that is sent from now on finds. */
    record Claim<V>(Term<V> term, Object id, long evictions) {
        void fill(Item<V> item) {
            // Under the map's lock for this key: an eviction either has counted by now, or removes the item after.
            term.items.asMap().compute(id, (key, old) -> term.evictions.get(stripe(id)) == evictions ? item : old);
        }
    }

    static final class Term<V> {
        private final Cache<Object, Item<V>> items;
        private final Policy<Object, Item<V>> policy;
        private final AtomicLongArray evictions = new AtomicLongArray(STRIPES);
        private final Validity lease;

        /** The lease's end, copied so that a hit reads the clock once. */
        private volatile long leasedUntil;

        private Term(long maxEntries, Validity lease) {
            this.items = Caffeine.newBuilder()
                    .executor(Runnable::run)
                    .maximumSize(maxEntries)
                    .build();
            this.policy = items.policy();
            this.lease = lease;
            readLease();
        }

        private void readLease() {
            long now = System.nanoTime();
            long left = lease.remainingNanos();
            // A reader may hold an earlier reading of the clock, so an ended lease lies far back.
            leasedUntil = left > 0 ? now + left : now - Long.MAX_VALUE / 2;
        }
    }
}
