package dev.paddock.cache;

import dev.paddock.cache.Want.State;
import dev.paddock.lock.Lease;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reloads keys in the background. Only a read or the hot list starts that, so an idle cache does no work. */
final class Refresher<K, V> {
    private static final Logger LOG = LoggerFactory.getLogger(Refresher.class);

    /** After a failure, or finding another node at work, reads start no new refresh of the key for this long. */
    private static final long PAUSE_AFTER_FAILURE = TimeUnit.SECONDS.toNanos(1);

    private static final long PAUSE_WHILE_BUSY = TimeUnit.MILLISECONDS.toNanos(100);

    /** Further than this many load times from expiry, fewer than one read in a million would refresh early. */
    private static final double HORIZON = 14;

    private final Cache<K, V> cache;
    private final Threads threads;
    private final Set<String> pending = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean listRunning = new AtomicBoolean();
    private volatile @Nullable Lease leadership;

    Refresher(Cache<K, V> cache, Threads threads) {
        this.cache = cache;
        this.threads = threads;
    }

    /** Draws the lead time from an exponential distribution whose mean is the load time. */
    boolean isDueEarly(Entry entry, long now) {
        return cache.settings.eagerness > 0
                && !entry.isAbsence()
                && lead(entry) * ThreadLocalRandom.current().nextExponential() >= entry.freshUntil - now;
    }

    long quietUntil(Entry entry) {
        return entry.freshUntil - (long) Math.min(HORIZON * lead(entry), Long.MAX_VALUE / 4.0);
    }

    private double lead(Entry entry) {
        return entry.loadNanos() * cache.settings.eagerness;
    }

    /** Replaces the entries that these wants found. Does not block; with the queue full, a later read asks again. */
    void refreshSoon(List<Want<K, V>> seen) {
        List<Want<K, V>> wants = new ArrayList<>();
        for (Want<K, V> want : seen) {
            if (pending.add(want.text)) {
                Want<K, V> again = new Want<>(want.key, want.text, want.hot, null);
                again.passOver = want.entry.stamp;
                wants.add(again);
            }
        }
        if (!wants.isEmpty() && !threads.inBackground(() -> refreshPending(wants))) {
            wants.forEach(want -> pending.remove(want.text));
        }
    }

    private void refreshPending(List<Want<K, V>> wants) {
        try {
            refresh(wants);
        } catch (CacheException | IllegalStateException stopped) {
            LOG.debug("{} gave up a refresh", cache.settings.subject(), stopped);
        } finally {
            for (Want<K, V> want : wants) {
                if (want.confirmed) {
                    pending.remove(want.text);
                } else {
                    long pause = want.state == State.FAILED ? PAUSE_AFTER_FAILURE : PAUSE_WHILE_BUSY;
                    threads.after(pause, () -> pending.remove(want.text));
                }
            }
        }
    }

    private void refresh(List<Want<K, V>> wants) {
        Source<K, V> source = cache.sourceFor(wants.size());
        for (List<Want<K, V>> chunk : Lists.chunks(wants, source.maxKeys())) {
            Read<K, V> read = new Read<>(cache, true);
            read.deadline = read.start + cache.settings.maxWait.toNanos();
            Objects.requireNonNull(read.caller)
                    .await(new Rebuild<>(read, unlessKeysChange(source, chunk), true).run(chunk));
            List<String> replaced = Lists.map(Lists.filter(chunk, want -> want.confirmed), want -> want.text);
            if (!replaced.isEmpty()) {
                cache.region.evict(replaced);
            }
            cache.counters.refreshes.add(
                    chunk.stream().filter(want -> want.state == State.LOADED).count());
            chunk.stream()
                    .filter(want -> want.state == State.FAILED)
                    .findFirst()
                    .ifPresent(want -> LOG.warn("{} could not refresh a key", cache.settings.subject(), want.failure));
        }
    }

    /** The reader has returned and may have reused a mutable key, whose new row must not land under the old text. */
    private Source<K, V> unlessKeysChange(Source<K, V> source, List<Want<K, V>> wants) {
        Source.Call<K, V> call = keys -> source.call().load(keys).thenApply(values -> {
            Checks.require(
                    wants.stream().allMatch(want -> want.text.equals(cache.keys.encode(want.key))),
                    "A key object was changed after it had been read");
            return values;
        });
        return new Source<>(call, source.maxKeys(), source.async(), source.own());
    }

    void start() {
        Callable<? extends Collection<? extends K>> hotKeys = cache.settings.hotKeys;
        if (hotKeys != null) {
            threads.every(cache.settings.refreshPeriod, () -> {
                if (!listRunning.getAndSet(true) && !threads.inBackground(() -> refreshList(hotKeys))) {
                    listRunning.set(false);
                }
            });
        }
    }

    /** The node that holds the lock does every run, until it closes or dies. */
    private void refreshList(Callable<? extends Collection<? extends K>> hotKeys) {
        try {
            Lease held = leadership;
            if (held == null || !held.isValid()) {
                resign();
                held = cache.node
                        .locks
                        .service()
                        .lock(cache.region.lockName("hot-list"))
                        .tryAcquire(Duration.ZERO)
                        .orElse(null);
                leadership = held;
            }
            if (held != null) {
                List<Want<K, V>> wants = cache.wantAll(hotKeys.call());
                wants.forEach(want -> want.passOver = Op.ANY_VALUE);
                refresh(Lists.filter(wants, want -> want.isOpen() && !want.direct));
            }
        } catch (Exception e) {
            if (!cache.node.isClosed()) {
                LOG.warn("{} could not refresh its hot list", cache.settings.subject(), e);
            }
        } finally {
            if (cache.node.isClosed()) {
                resign();
            }
            listRunning.set(false);
        }
    }

    void resign() {
        Lease held = leadership;
        if (held != null) {
            held.closeInBackground();
        }
    }
}
