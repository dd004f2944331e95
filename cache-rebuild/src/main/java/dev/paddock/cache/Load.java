package dev.paddock.cache;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One call of a loader, in a slot, under the load timeout. Reads that the loader makes find it as their outer load:
 * they run in its slot, so the cap cannot deadlock them, and they can tell when they would wait for themselves.
 */
final class Load<K, V> implements Runnable {
    private static final ThreadLocal<@Nullable Load<?, ?>> CURRENT = new ThreadLocal<>();

    /**
     * Values and their encodings, in the order of the keys.
     *
     * @param deferTo the transaction that must commit before anyone else may see them
     */
    record Result<V>(
            List<@Nullable V> values,
            List<byte[]> bodies,
            long startedAt,
            @Nullable TransactionScope deferTo) {}

    /** Marks a value that could not be encoded, as distinct from a failure of the loader. */
    static final class Unencodable extends Exception {
        private static final long serialVersionUID = 1L;

        Unencodable(CacheException cause) {
            super(cause.getMessage(), cause.getCause());
        }
    }

    final CompletableFuture<Result<V>> result = new CompletableFuture<>();

    private final Read<K, V> read;
    private final Cache<K, V> cache;
    private final Source<K, V> source;
    private final List<Want<K, V>> wants;
    private final Runnable releaseSlot;
    private final AtomicBoolean released = new AtomicBoolean();

    /** Of an outermost load: the flights that a read within it last waited for. */
    private volatile List<Flight> awaited = List.of();

    // Guarded by this, so that no interrupt arrives after the loader has returned.
    private @Nullable Thread runner;
    private boolean timedOut;
    private boolean ended;

    Load(Read<K, V> read, Source<K, V> source, List<Want<K, V>> wants, Runnable releaseSlot) {
        this.read = read;
        this.cache = read.cache;
        this.source = source;
        this.wants = wants;
        this.releaseSlot = releaseSlot;
    }

    static @Nullable Load<?, ?> current() {
        return CURRENT.get();
    }

    @Override
    public void run() {
        if (read.isAbandoned() || cache.node.threads.isStopped()) {
            // Failing first lets this caller's lock go before the next in line runs.
            result.completeExceptionally(read.isAbandoned() ? new InterruptedException() : Node.closedFailure());
            release();
            return;
        }
        cache.counters.loads.increment();
        read.running = this;
        synchronized (this) {
            runner = Thread.currentThread();
        }
        long startedAt = System.nanoTime();
        Future<?> timer = cache.node.threads.after(cache.settings.loadTimeout.toNanos(), this::timeOut);
        CompletionStage<List<@Nullable V>> values;
        TransactionScope deferTo = null;
        Load<?, ?> before = CURRENT.get();
        CURRENT.set(this);
        try {
            deferTo = read.mayBeUncommitted() ? cache.node.scopes.current() : null;
            values = source.call().load(Lists.map(wants, want -> want.key));
        } catch (Throwable failure) {
            values = CompletableFuture.failedFuture(failure);
            if (failure instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
        }
        CURRENT.set(before);
        synchronized (this) {
            runner = null;
            if (timedOut) {
                Thread.interrupted();
            }
        }
        TransactionScope scope = deferTo;
        values.whenComplete((loaded, failure) -> {
            timer.cancel(false);
            end(loaded, failure, startedAt, scope);
        });
    }

    private void end(
            List<@Nullable V> values, @Nullable Throwable failure, long startedAt, @Nullable TransactionScope deferTo) {
        long nanos = System.nanoTime() - startedAt;
        release();
        cache.counters.loadNanos.add(nanos);
        synchronized (this) {
            if (timedOut) {
                return;
            }
            ended = true;
        }
        if (failure != null) {
            cache.counters.loadFailures.increment();
            result.completeExceptionally(failure);
            return;
        }
        try {
            cache.lastLoadNanos = nanos;
            List<byte[]> bodies = Lists.map(values, value -> cache.values.encode(value, nanos));
            result.complete(new Result<>(values, bodies, startedAt, deferTo));
        } catch (CacheException e) {
            result.completeExceptionally(new Unencodable(e));
        } catch (Error e) {
            result.completeExceptionally(e);
        }
    }

    /** A loader that ignores the interrupt keeps its slot, but no longer its lock or its waiters. */
    private void timeOut() {
        boolean detached;
        synchronized (this) {
            if (ended || cache.node.threads.isStopped()) {
                return;
            }
            timedOut = true;
            detached = runner == null;
            if (runner != null) {
                runner.interrupt();
            }
        }
        if (detached) {
            release();
        }
        cache.counters.loadFailures.increment();
        result.completeExceptionally(new TimeoutException(
                "The loader ran for more than its loadTimeout of " + cache.settings.loadTimeout.toMillis() + " ms"));
    }

    private void release() {
        if (!released.getAndSet(true)) {
            releaseSlot.run();
        }
    }

    /** Whether this load, or one around it, is for that key. */
    boolean isLoading(Region region, String key) {
        for (Load<?, ?> load = this; load != null; load = load.read.outer) {
            if (load.cache.region == region && load.wants.stream().anyMatch(want -> want.text.equals(key))) {
                return true;
            }
        }
        return false;
    }

    /** Lends this load's slot to the flights' leaders. Returns false instead if one of them waits for this load. */
    boolean startWaiting(List<Flight> flights) {
        Load<?, ?> outermost = outermost();
        outermost.awaited = flights;
        if (leadsTo(flights, outermost, Collections.newSetFromMap(new IdentityHashMap<>()))) {
            outermost.awaited = List.of();
            return false;
        }
        flights.forEach(flight -> flight.leader().lent.complete(true));
        return true;
    }

    private Load<?, ?> outermost() {
        return read.outer == null ? this : read.outer.outermost();
    }

    private static boolean leadsTo(List<Flight> flights, Load<?, ?> target, Set<Load<?, ?>> seen) {
        for (Flight flight : flights) {
            Read<?, ?> leader = flight.leader().read;
            Load<?, ?> load = leader.outer != null ? leader.outer.outermost() : leader.running;
            if (load != null
                    && !flight.result().isDone()
                    && (load == target || (seen.add(load) && leadsTo(load.awaited, target, seen)))) {
                return true;
            }
        }
        return false;
    }
}
