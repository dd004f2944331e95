package dev.paddock.cache;

import dev.paddock.cache.Scopes.Place;
import dev.paddock.lock.Lease;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The write locks and marks of one change, from before its commit until after it.
 *
 * <p>The locks only order writers, so that the last one's value is cached. They can deadlock with row locks unseen by
 * the database, so a writer goes on without them after a while; overlapping writers then all just invalidate.
 */
final class OpenChange {
    private static final int RENEWALS_PER_LEASE = 3;

    /** A key, and the cache whose settings apply to it. */
    record Target(Settings<?, ?> settings, Place place) {}

    /** One key's mark, and the value to cache when it ends. */
    static final class Mark {
        final Place place;
        final long owner;
        private volatile @Nullable Op fill;
        private volatile Supplier<@Nullable Op> encoding = () -> null;

        /** The latest of a transaction's changes of this key. Only it may give the value. */
        volatile @Nullable Object latest;

        private Mark(Place place, long owner) {
            this.place = place;
            this.owner = owner;
        }

        /** {@code encoder} gives null for a value that cannot be cached. */
        void setValue(Supplier<@Nullable Op> encoder) {
            encoding = encoder;
            fill = encoder.get();
        }

        void forgetValue() {
            fill = null;
        }

        /** A value that has changed since it was given, as an entity does when it is flushed, is not cached. */
        void recheckValue() {
            Op given = fill;
            Op now = given == null ? null : encoding.get();
            if (given == null || now == null || !sameData(given.body(), now.body())) {
                forgetValue();
            }
        }

        private static boolean sameData(byte[] one, byte[] other) {
            return Arrays.equals(one, Entry.DATA_OFFSET, one.length, other, Entry.DATA_OFFSET, other.length);
        }

        private Op finish() {
            Op value = fill;
            return value == null ? Op.finish(place.key(), owner) : value.asFinish();
        }
    }

    final List<Mark> marks;

    private final Node node;
    private final boolean strict;
    private final boolean duringOutage;
    private final @Nullable Lease lease;

    /** A mark that was not confirmed may arrive after the commit and a later write, so its ticket proves nothing. */
    private final boolean confirmed;

    // Guarded by this, so that no renewal is sent after the finish.
    private boolean finished;
    private @Nullable Future<?> renewal;

    /** Locks and marks the keys, which must be distinct. Blocks. */
    OpenChange(Node node, List<Target> targets, boolean ordered) {
        this.node = node;
        long owner = node.newId();
        this.marks = Lists.map(targets, target -> new Mark(target.place, owner));
        this.strict = targets.stream().anyMatch(target -> target.settings.strictLocking);
        this.duringOutage = targets.stream().allMatch(target -> target.settings.writeDuringOutage);
        this.lease = ordered || strict ? lock(targets) : null;
        this.confirmed = place(targets.get(0).settings.subject());
        synchronized (this) {
            renewal = node.threads.every(node.markLease.dividedBy(RENEWALS_PER_LEASE), this::renew);
        }
    }

    private @Nullable Lease lock(List<Target> targets) {
        List<String> names = Lists.map(
                Lists.filter(targets, target -> !node.scopes.isLocked(target.place)),
                target -> target.place.region().writeLock(target.place.key()));
        Duration wait = targets.stream()
                .map(target -> target.settings.lockWait)
                .max(Comparator.naturalOrder())
                .orElseThrow();
        try {
            return names.isEmpty() ? null : node.locks.lockForWrite(names, wait, strict);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CacheException("Interrupted while waiting for a write lock; the action has not run", e);
        }
    }

    private boolean place(String subject) {
        List<CompletableFuture<?>> placed = new ArrayList<>();
        byRegion(mark -> Op.mark(mark.place.key(), mark.owner, node.markLease.toMillis()))
                .forEach((region, ops) -> placed.add(region.change(ops, false).heard()));
        try {
            node.await(Futures.all(placed));
            return true;
        } catch (RuntimeException e) {
            if (!duringOutage) {
                // If this is lost too, the marks end by their deadline.
                byRegion(Mark::finish).forEach((region, ops) -> region.store.apply(ops));
                unlock();
                throw new CacheUnavailableException(
                        subject + " could not mark the change, so its action has not run. Try again later, or call"
                                + " writeDuringOutage(). " + e.getMessage(),
                        e);
            }
            return false;
        }
    }

    private synchronized void renew() {
        if (!finished) {
            byRegion(mark -> Op.renew(mark.place.key(), mark.owner, node.markLease.toMillis()))
                    .forEach((region, ops) -> region.store.apply(ops));
        }
    }

    /** Stores or drops, unlocks, and then waits for the near caches. Call it once. */
    CompletableFuture<?> finish() {
        synchronized (this) {
            finished = true;
            if (renewal != null) {
                renewal.cancel(false);
            }
        }
        if (!confirmed) {
            marks.forEach(Mark::forgetValue);
        }
        List<CompletableFuture<?>> applied = new ArrayList<>();
        List<CompletableFuture<?>> awaited = new ArrayList<>();
        byRegion(Mark::finish).forEach((region, ops) -> {
            EntryStore.Changed changed = region.finish(ops);
            applied.add(changed.applied());
            awaited.add(duringOutage ? changed.heard().handle((heard, retried) -> true) : changed.heard());
        });
        awaited.add(Futures.all(applied).handle((done, failure) -> unlock()).thenCompose(Function.identity()));
        return Futures.all(awaited);
    }

    /** Only a strict writer waits for its release. */
    private CompletableFuture<Void> unlock() {
        if (lease != null && strict) {
            return lease.closeAsync().toCompletableFuture();
        } else if (lease != null) {
            lease.closeInBackground();
        }
        return Futures.done();
    }

    private Map<Region, List<Op>> byRegion(Function<Mark, Op> step) {
        Map<Region, List<Op>> ops = new LinkedHashMap<>();
        marks.forEach(mark -> ops.computeIfAbsent(mark.place.region(), region -> new ArrayList<>())
                .add(step.apply(mark)));
        return ops;
    }
}
