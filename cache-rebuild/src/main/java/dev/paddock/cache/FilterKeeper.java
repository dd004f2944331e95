package dev.paddock.cache;

import dev.paddock.cache.spi.Transaction;
import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Builds a cache's Bloom filter, on one node at a time. {@code filter.lua} explains why it is never wrong. */
final class FilterKeeper<K> {
    private static final Logger LOG = LoggerFactory.getLogger(FilterKeeper.class);
    private static final Duration LONGEST_BUILD = Duration.ofHours(6);
    private static final long SHORTEST_PAUSE = TimeUnit.SECONDS.toNanos(1);

    /** However often the filter is lost, a node spends at most a tenth of its time scanning the source. */
    private static final int PAUSE_PER_BUILD = 9;

    private final Cache<K, ?> cache;
    private final FilterSize size;
    private final Callable<? extends Stream<? extends K>> allKeys;
    private final AtomicBoolean busy = new AtomicBoolean();

    FilterKeeper(Cache<K, ?> cache, FilterSize size, Callable<? extends Stream<? extends K>> allKeys) {
        this.cache = cache;
        this.size = size;
        this.allKeys = allKeys;
    }

    /** Builds in the background if there is still no filter for this key. Does not block. */
    void buildSoon(String key) {
        if (!busy.getAndSet(true) && !cache.node.threads.inBackground(() -> buildIfMissing(key))) {
            busy.set(false);
        }
    }

    private void buildIfMissing(String key) {
        long start = System.nanoTime();
        try {
            Optional<Lease> lease = lock().tryAcquire(Duration.ZERO);
            try {
                if (lease.isPresent() && isMissing(key)) {
                    build();
                }
            } finally {
                lease.ifPresent(Lease::close);
            }
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        } catch (RuntimeException e) {
            if (!cache.node.isClosed()) {
                LOG.warn("{} has no Bloom filter yet, and lets every key through", cache.settings.subject(), e);
            }
        } finally {
            long pause = Math.max(SHORTEST_PAUSE, PAUSE_PER_BUILD * (System.nanoTime() - start));
            cache.node.threads.after(pause, () -> busy.set(false));
        }
    }

    private boolean isMissing(String key) {
        return cache.region.store.apply(List.of(Op.sift(key))).join().get(0).kind() == Answer.Kind.NO_FILTER;
    }

    void rebuild() throws InterruptedException {
        Transaction transaction = cache.node.transactions.current();
        if (transaction != null && !transaction.viewAge().isZero()) {
            throw new IllegalStateException(cache.settings.subject() + " would miss rows that are newer than this"
                    + " transaction's view: call rebuildFilter() outside the transaction");
        }
        Lease lease = lock().acquire(LONGEST_BUILD);
        try {
            build();
        } finally {
            lease.close();
        }
    }

    private DistributedLock lock() {
        return cache.node.locks.service().lock(cache.region.lockName("filter"));
    }

    private void build() throws InterruptedException {
        cache.node.checkOpen();
        EntryStore.FilterBuild build = cache.region.store.beginFilter(size);
        // A lagging source must first catch up with the changes that the next filter was too late for.
        TimeUnit.NANOSECONDS.sleep(cache.settings.sourceLag.toNanos());
        try (Stream<? extends K> keys = allKeys.call()) {
            keys.sequential().forEach(key -> {
                cache.node.checkOpen();
                build.add(cache.keys.encode(key));
            });
        } catch (InterruptedException e) {
            throw e;
        } catch (Exception e) {
            throw new CacheLoadException(cache.settings.subject() + " could not list its keys: " + e, e);
        }
        if (!build.finish()) {
            throw new CacheException(
                    cache.settings.subject() + " was cleared, or lost data, while its filter was built: try again",
                    null);
        }
    }
}
