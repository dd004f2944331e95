package dev.paddock.cache;

import dev.paddock.cache.OpenChange.Mark;
import dev.paddock.cache.Scopes.Place;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What one transaction leaves for its end: changes to finish, caches to clear, and loaded values to store. */
final class TransactionScope {
    private static final Logger LOG = LoggerFactory.getLogger(TransactionScope.class);

    /** What it loads beyond this is not kept for storing. */
    private static final long MAX_FILL_BYTES = 16 << 20;

    // All guarded by this.
    private final List<OpenChange> changes = new ArrayList<>();
    private final Map<Place, Mark> marks = new HashMap<>();
    private final Set<Region> cleared = new HashSet<>();
    private final Map<Region, List<Op>> fills = new HashMap<>();
    private long fillBytes;

    synchronized boolean isMarked(Place place) {
        return marks.containsKey(place);
    }

    synchronized boolean isChanging(Place place) {
        return marks.containsKey(place) || cleared.contains(place.region());
    }

    synchronized void add(OpenChange change) {
        changes.add(change);
        change.marks.forEach(mark -> marks.put(mark.place, mark));
    }

    /** The marks of these keys, which no longer hold the values of earlier writes. */
    synchronized List<Mark> reopen(List<Place> places) {
        List<Mark> reopened = Lists.map(places, place -> Checks.notNull(marks.get(place), "The mark"));
        reopened.forEach(Mark::forgetValue);
        return reopened;
    }

    synchronized void clearAtEnd(Region region) {
        cleared.add(region);
    }

    synchronized void fillAfterCommit(Region region, Op fill) {
        fillBytes += fill.body().length + fill.key().length();
        if (fillBytes <= MAX_FILL_BYTES) {
            fills.computeIfAbsent(region, same -> new ArrayList<>()).add(fill);
        }
    }

    /** Never throws: the commit has happened, and what is unconfirmed is being retried. */
    void end(boolean committed) {
        List<CompletableFuture<?>> ends = new ArrayList<>();
        List<OpenChange> open;
        synchronized (this) {
            open = List.copyOf(changes);
            // The clear may stand for a later change of these keys, and their values could get to the store before it.
            fills.keySet().removeAll(cleared);
            marks.values().stream()
                    .filter(mark -> cleared.contains(mark.place.region()))
                    .forEach(Mark::forgetValue);
            cleared.forEach(region -> ends.add(region.finishClear()));
            if (committed) {
                fills.forEach((region, ops) ->
                        ends.add(region.store.apply(ops).thenAccept(answers -> answers.forEach(region::countRefusal))));
            }
        }
        for (OpenChange change : open) {
            change.marks.forEach(committed ? Mark::recheckValue : Mark::forgetValue);
            ends.add(change.finish());
        }
        try {
            Futures.join(Futures.all(ends));
        } catch (RuntimeException e) {
            LOG.warn("After a transaction: {}", e.getMessage());
        }
    }
}
