package dev.paddock.cache;

import dev.paddock.cache.Scopes.Place;
import dev.paddock.cache.Want.State;
import dev.paddock.cache.spi.CacheAccess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A cache's front: what memory can answer is answered here, and the rest goes to {@link Read} or {@link Changes}. */
final class Cache<K, V> implements GuardedCache<K, V> {
    final Node node;
    final Region region;
    final Counters counters;
    final Settings<K, V> settings;
    final KeyCodec<K> keys;
    final Values<V> values;
    final Changes<K, V> changes;
    final Refresher<K, V> refresher;
    final @Nullable NearCache<V> near;
    final @Nullable FilterKeeper<K> filter;
    final Map<String, Flight> flights = new ConcurrentHashMap<>();

    /** Stands in for the load time of a written value. */
    volatile long lastLoadNanos;

    private final Access<K, V> access = new Access<>(this);
    private final Set<Object> denied = ConcurrentHashMap.newKeySet();
    private final @Nullable Source<K, V> single;
    private final @Nullable Source<K, V> batch;
    private volatile Supplier<CompletableFuture<?>> endLease = Futures::done;

    Cache(Region region, Settings<K, V> settings) {
        this.node = region.node;
        this.region = region;
        this.counters = region.counters;
        this.settings = settings;
        keys = new KeyCodec<>(settings.subject(), settings.keyType, settings.keyEncoder);
        values = new Values<>(settings, node::mapper);
        changes = new Changes<>(this, region, settings);
        refresher = new Refresher<>(this, node.threads);
        near = settings.nearEntries == 0 ? null : new NearCache<>(settings.nearEntries, keys::identityOf);
        filter = settings.filterSize == null || settings.filterKeys == null
                ? null
                : new FilterKeeper<>(this, settings.filterSize, settings.filterKeys);
        single = settings.loader == null ? null : Source.of(settings.loader, true);
        batch = settings.batchLoader == null
                ? null
                : Source.ofBatch(settings.batchLoader, keys, settings.maxBatchSize, true);
    }

    void start() {
        region.caches.add(this);
        if (near != null) {
            endLease = region.store.lease(near, settings.nearEventual);
        }
        if (filter != null) {
            filter.buildSoon("");
        }
        refresher.start();
    }

    CompletableFuture<?> stop() {
        refresher.resign();
        return endLease.get();
    }

    @Override
    public String name() {
        return settings.name;
    }

    @Override
    public Class<K> keyType() {
        return settings.keyType;
    }

    // Reads.

    @Override
    public Optional<V> get(K key) {
        Object id = keys.identity(key);
        Optional<V> known = fromMemory(key, id);
        return known != null ? known : getSlowly(want(key, id), sourceFor(1));
    }

    @Override
    public Optional<V> get(K key, Loader<? super K, ? extends V> loader) {
        Object id = keys.identity(key);
        Optional<V> known = fromMemory(key, id);
        return known != null ? known : getSlowly(want(key, id), Source.of(loader, false));
    }

    private Optional<V> getSlowly(Want<K, V> want, Source<K, V> source) {
        read(List.of(want), source);
        return Optional.ofNullable(answer(want));
    }

    @Override
    public CompletableFuture<Optional<V>> getAsync(K key) {
        return getAsyncFrom(key, sourceFor(1));
    }

    @Override
    public CompletableFuture<Optional<V>> getAsync(
            K key, Loader<? super K, ? extends CompletionStage<? extends V>> loader) {
        return getAsyncFrom(key, Source.ofAsync(loader));
    }

    private CompletableFuture<Optional<V>> getAsyncFrom(K key, Source<K, V> source) {
        Object id = keys.identity(key);
        Optional<V> known = fromMemory(key, id);
        if (known != null) {
            return CompletableFuture.completedFuture(known);
        }
        Want<K, V> want = want(key, id);
        if (want.alone || Load.current() != null) {
            // Only this thread sees its own uncommitted change, or has the slot of the load around it.
            return CompletableFuture.supplyAsync(() -> getSlowly(want, source), Runnable::run);
        }
        return node.threads
                .handOver(new Read<>(this, false).get(List.of(want), source))
                .thenApply(done -> Optional.ofNullable(answer(want)));
    }

    @Override
    public Map<K, V> getAll(Collection<? extends K> all) {
        return getAllFrom(all, sourceFor(Integer.MAX_VALUE));
    }

    @Override
    public Map<K, V> getAll(Collection<? extends K> all, BatchLoader<K, V> loader) {
        return getAllFrom(all, Source.ofBatch(loader, keys, settings.maxBatchSize, false));
    }

    private Map<K, V> getAllFrom(Collection<? extends K> all, Source<K, V> source) {
        Map<Object, Want<K, V>> distinct = new LinkedHashMap<>();
        List<K> asked = new ArrayList<>(Checks.notNull(all, "The keys"));
        List<Want<K, V>> wants = Lists.map(
                asked,
                key -> distinct.computeIfAbsent(keys.identity(key), id -> {
                    Optional<V> known = fromMemory(key, id);
                    return known == null ? want(key, id) : Want.answered(key, known.orElse(null));
                }));
        read(new ArrayList<>(distinct.values()), source);
        Map<K, V> found = new LinkedHashMap<>();
        for (int i = 0; i < asked.size(); i++) {
            V value = answer(wants.get(i));
            if (value != null) {
                found.put(asked.get(i), value);
            }
        }
        return found;
    }

    @Override
    public Optional<V> getIfPresent(K key) {
        return Optional.ofNullable(access.peek(key).value());
    }

    /** The answer if it needs no I/O, or else null. The path of a near hit: no allocation, one reading of the clock. */
    @SuppressWarnings("NullableOptional")
    @Nullable
    Optional<V> fromMemory(K key, Object id) {
        if (isRefused(key, id)) {
            counters.filteredKeys.increment();
            return Optional.empty();
        }
        if (near == null) {
            return null;
        }
        long now = System.nanoTime();
        NearCache.Item<V> item = near.get(id, now);
        if (item == null
                || (item.quietUntil - now <= 0 && !isStillFresh(key, id, item.entry, now))
                || (node.scopes.mayBeChanging() && node.scopes.isChanging(new Place(region, keys.text(key, id))))) {
            return null;
        }
        Optional<V> value = item.shared;
        if (value == null) {
            try {
                value = Optional.ofNullable(values.decode(item.entry));
            } catch (Exception e) {
                return null; // The read of the store meets the same entry, and deals with it.
            }
        }
        counters.nearHits.increment();
        return value;
    }

    private boolean isRefused(K key, Object id) {
        return (settings.validator != null && !settings.validator.test(key))
                || (!denied.isEmpty() && denied.contains(id));
    }

    private boolean isStillFresh(K key, Object id, Entry entry, long now) {
        boolean fresh = entry.freshUntil - now > 0;
        if (fresh && refresher.isDueEarly(entry, now)) {
            Want<K, V> want = want(key, id);
            want.entry = entry;
            refresher.refreshSoon(List.of(want));
        }
        return fresh;
    }

    Want<K, V> want(K key, Object id) {
        String text = keys.text(key, id);
        Want<K, V> want = new Want<>(key, text, settings.isHot(key), near == null ? null : near.claim(id));
        want.alone = node.scopes.mayBeChanging() && node.scopes.isChanging(new Place(region, text));
        want.direct = want.alone || region.backlog.covers(text);
        return want;
    }

    /** Wants for the distinct keys that are not refused. */
    List<Want<K, V>> wantAll(Collection<? extends K> all) {
        Map<Object, Want<K, V>> wants = new LinkedHashMap<>();
        for (K key : all) {
            wants.computeIfAbsent(keys.identity(key), id -> isRefused(key, id) ? null : want(key, id));
        }
        return new ArrayList<>(wants.values());
    }

    void read(List<Want<K, V>> wants, Source<K, V> source) {
        List<Want<K, V>> open = Lists.filter(wants, Want::isOpen);
        if (!open.isEmpty()) {
            Read<K, V> read = new Read<>(this, true);
            Objects.requireNonNull(read.caller).await(read.get(open, source));
        }
    }

    private @Nullable V answer(Want<K, V> want) {
        if (want.state == State.TIMED_OUT) {
            counters.waitTimeouts.increment();
            if (settings.fallback != null) {
                return settings.fallback.apply(want.key);
            }
        }
        return want.answerOrThrow(settings);
    }

    void keepNear(Want<K, V> want) {
        if (want.claim != null && want.confirmed) {
            boolean shared = settings.shareValues || Immutables.isImmutable(want.value);
            want.claim.fill(new NearCache.Item<>(
                    want.entry, shared ? Optional.ofNullable(want.value) : null, refresher.quietUntil(want.entry)));
        }
    }

    boolean hasLoader() {
        return single != null || batch != null;
    }

    /** The cache's own loader that best suits this many keys. */
    Source<K, V> sourceFor(int count) {
        Source<K, V> source = single == null || (count > 1 && batch != null) ? batch : single;
        if (source == null) {
            throw new IllegalStateException(settings.subject() + " has no loader: pass one to this call, or to build");
        }
        return source;
    }

    void wake(String key) {
        Flight flight = flights.get(key);
        if (flight != null) {
            flight.leader().wake();
        }
    }

    // Changes.

    @Override
    public <X extends Exception> @Nullable V write(K key, Write<? extends V, X> action) throws X {
        Checks.notNull(action, "The action");
        try (Change<V> change = beginChange(key)) {
            V value = action.run();
            change.committed(value);
            return value;
        }
    }

    @Override
    public <X extends Exception> void invalidate(K key, Action<X> action) throws X {
        new ChangeSet(node).add(this, key).invalidate(action);
    }

    @Override
    public void invalidate(K key) {
        changes.invalidate(List.of(keys.encode(key)));
    }

    @Override
    public void invalidateAll(Collection<? extends K> all) {
        changes.invalidate(encodeAll(all));
    }

    @Override
    public Change<V> beginChange(K key) {
        return changes.begin(key);
    }

    @Override
    public void clear() {
        changes.clear();
    }

    List<String> encodeAll(Collection<? extends K> all) {
        return Checks.notNull(all, "The keys").stream()
                .map(keys::encode)
                .distinct()
                .toList();
    }

    // The rest.

    @Override
    public <T> T withReadLock(K key, Duration wait, Function<Optional<V>, T> work) throws InterruptedException {
        Checks.notNull(work, "The work");
        Place place = new Place(region, keys.encode(key));
        if (node.scopes.isLocked(place)) {
            return work.apply(get(key));
        }
        return node.locks
                .service()
                .readWriteLock(region.writeLock(place.key()))
                .readLock()
                .withLock(wait, lease -> work.apply(getPastNearCache(key)));
    }

    /** A writer unlocks before it waits for the near caches, so memory may lag behind the lock. */
    private Optional<V> getPastNearCache(K key) {
        Object id = keys.identity(key);
        return isRefused(key, id) ? Optional.empty() : getSlowly(want(key, id), sourceFor(1));
    }

    @Override
    public void deny(K key) {
        denied.add(keys.identity(key));
    }

    @Override
    public void allow(K key) {
        denied.remove(keys.identity(key));
    }

    @Override
    public void rebuildFilter() throws InterruptedException {
        if (filter == null) {
            throw new IllegalStateException(settings.subject() + " has no Bloom filter: call bloomFilter(...)");
        }
        filter.rebuild();
    }

    @Override
    public WarmUpProgress warmUp(Collection<? extends K> all, double keysPerSecond, Consumer<WarmUpProgress> progress)
            throws InterruptedException {
        return WarmUp.run(this, new ArrayList<K>(Checks.notNull(all, "The keys")), keysPerSecond, progress);
    }

    @Override
    public CacheStats stats() {
        return counters.snapshot(region.backlog.size());
    }

    @Override
    public CacheAccess<K, V> access() {
        return access;
    }

    @Override
    public String toString() {
        return settings.subject();
    }
}
