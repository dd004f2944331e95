package dev.paddock.cache;

import dev.paddock.cache.spi.Transactions;
import dev.paddock.lock.internal.Yielder;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.ObjectMapper;

/** What all caches of one coordinator share. */
final class Node {
    private static final Duration RETRY_PERIOD = Duration.ofMillis(100);

    final String namespace;
    final Duration storeTimeout;
    final Duration nearLease;
    final Duration markLease;
    final int maxConcurrentLoads;
    final int maxRetryBacklog;
    final Transactions transactions;
    final boolean followsTransactions;
    final Threads threads = new Threads();
    final Scopes scopes = new Scopes(this);
    final Yielder yielder = new Yielder();
    final Slots slots;
    final Locks locks;
    final long id;
    final Store store;

    private final AtomicLong ids = new AtomicLong(new SecureRandom().nextLong());
    private final Map<String, Region> regions = new ConcurrentHashMap<>();
    private final List<Cache<?, ?>> caches = new CopyOnWriteArrayList<>();
    private final List<Consumer<GuardedCache<?, ?>>> listeners = new CopyOnWriteArrayList<>();
    private final ReentrantLock registration = new ReentrantLock();
    private final AtomicBoolean closed = new AtomicBoolean();
    private final ObjectMapper givenMapper;
    private volatile @Nullable ObjectMapper mapper;

    Node(RebuildCoordinator.Builder settings, Function<Node, Store> opener) {
        namespace = settings.namespace;
        storeTimeout = settings.storeTimeout;
        nearLease = settings.nearLease;
        markLease = settings.markLease;
        maxConcurrentLoads = settings.maxConcurrentLoads;
        maxRetryBacklog = settings.maxRetryBacklog;
        followsTransactions = settings.transactions != null;
        transactions = settings.transactions != null ? settings.transactions : () -> null;
        givenMapper = settings.mapper;
        id = newId();
        slots = new Slots(maxConcurrentLoads, threads);
        locks = new Locks(settings.locks, namespace + ":cache:probe-" + Long.toHexString(id), threads);
        try {
            store = opener.apply(this);
        } catch (RuntimeException e) {
            threads.stop();
            throw e;
        }
        threads.every(RETRY_PERIOD, () -> regions.values().forEach(region -> region.backlog.retry()));
    }

    /** An id that no other node or call has, and that is not 0. It counts on from a random start. */
    long newId() {
        long next = ids.incrementAndGet();
        return next != 0 ? next : newId();
    }

    /** Blocks for the store's answer, as {@link Futures#join} does. */
    <T> T await(CompletableFuture<T> answer) {
        yielder.yieldFor(answer::isDone);
        return Futures.join(answer);
    }

    ObjectMapper mapper() {
        ObjectMapper known = mapper;
        if (known == null) {
            known = Json.lossless(givenMapper);
            mapper = known;
        }
        return known;
    }

    <K, V> GuardedCache<K, V> open(Settings<K, V> settings) {
        registration.lock();
        try {
            checkOpen();
            Cache<K, V> cache =
                    new Cache<>(regions.computeIfAbsent(settings.name, name -> new Region(this, name)), settings);
            cache.start();
            caches.add(cache);
            listeners.forEach(listener -> listener.accept(cache));
            return cache;
        } finally {
            registration.unlock();
        }
    }

    void onCache(Consumer<GuardedCache<?, ?>> listener) {
        registration.lock();
        try {
            listeners.add(listener);
            caches.forEach(listener);
        } finally {
            registration.unlock();
        }
    }

    List<GuardedCache<?, ?>> caches() {
        return List.copyOf(caches);
    }

    CacheHealth health() {
        return new CacheHealth(
                !closed.get() && store.isAvailable(),
                locks.isAvailable(),
                caches.stream().allMatch(cache -> cache.near == null || cache.near.isLeased()),
                regions.values().stream()
                        .mapToLong(region -> region.backlog.size())
                        .sum(),
                slots.taken());
    }

    boolean isClosed() {
        return closed.get();
    }

    void checkOpen() {
        if (closed.get()) {
            throw closedFailure();
        }
    }

    static IllegalStateException closedFailure() {
        return new IllegalStateException("The cache coordinator is closed");
    }

    void close() {
        registration.lock();
        try {
            if (closed.getAndSet(true)) {
                return;
            }
        } finally {
            registration.unlock();
        }
        List<CompletableFuture<?>> farewells = new ArrayList<>();
        caches.forEach(cache -> farewells.add(cache.stop()));
        regions.values().forEach(region -> farewells.add(region.backlog.retry()));
        Futures.awaitBriefly(Futures.all(farewells), storeTimeout.toNanos());
        regions.values().forEach(region -> region.backlog.abandon());
        threads.stop();
        store.close();
    }
}
