package dev.paddock.cache;

import dev.paddock.cache.OpenChange.Target;
import dev.paddock.cache.Scopes.Place;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts a cache's changes, and makes the steps that store its values. */
final class Changes<K, V> {
    private static final Logger LOG = LoggerFactory.getLogger(Changes.class);

    private final Cache<K, V> cache;
    private final Node node;
    private final Region region;
    private final Settings<K, V> settings;

    Changes(Cache<K, V> cache, Region region, Settings<K, V> settings) {
        this.cache = cache;
        this.node = region.node;
        this.region = region;
        this.settings = settings;
    }

    Target target(String key) {
        return new Target(settings, new Place(region, key));
    }

    Change<V> begin(K key) {
        Target target = target(cache.keys.encode(key));
        boolean hot = settings.isHot(key);
        return ChangeHandle.begin(node, List.of(target), true, (mark, value) -> {
            try {
                Op fill = fill(mark.place.key(), mark.owner, cache.values.encode(value, cache.lastLoadNanos), hot);
                return isStorable(fill) ? fill : null;
            } catch (CacheException e) {
                LOG.error("A committed value is only invalidated", e); // Throwing would make the commit look failed.
                return null;
            }
        });
    }

    /** Inside a transaction the change has not been committed yet, so it is marked until the end. */
    void invalidate(List<String> keys) {
        node.checkOpen();
        if (node.transactions.current() != null) {
            ChangeHandle.begin(node, Lists.map(keys, this::target), false, (mark, nothing) -> null)
                    .close();
        } else if (!keys.isEmpty()) {
            long owner = node.newId();
            confirm(region.finish(Lists.map(keys, key -> Op.finish(key, owner))).heard());
        }
    }

    void clear() {
        node.checkOpen();
        TransactionScope transaction = node.scopes.current();
        if (transaction != null) {
            transaction.clearAtEnd(region);
        } else {
            confirm(region.finishClear());
        }
    }

    private void confirm(CompletableFuture<?> change) {
        CompletableFuture<?> awaited = settings.writeDuringOutage ? change.handle((done, retried) -> true) : change;
        node.await(awaited);
    }

    Op fill(String key, long ticket, byte[] body, boolean hot) {
        boolean absent = new Entry(body, 0, 0, 0).isAbsence();
        return Op.fill(key, ticket, body, settings.freshMillis(absent), settings.keepMillis(absent, hot));
    }

    boolean isStorable(Op fill) {
        int size = fill.body().length - Entry.DATA_OFFSET;
        if (size > settings.maxValueBytes) {
            if (region.counters.oversizedValues.sum() == 0) {
                LOG.warn("{} does not cache a value of {} bytes: see maxValueBytes", settings.subject(), size);
            }
            region.counters.oversizedValues.increment();
        }
        return size <= settings.maxValueBytes && fill.millis() > 0;
    }
}
