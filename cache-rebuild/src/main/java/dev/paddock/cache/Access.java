package dev.paddock.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.paddock.cache.Want.State;
import dev.paddock.cache.spi.CacheAccess;
import dev.paddock.cache.spi.Lookup;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Reads without a loader, fills in two steps, and marks without an owner. */
final class Access<K, V> implements CacheAccess<K, V> {
    private final Cache<K, V> cache;

    Access(Cache<K, V> cache) {
        this.cache = cache;
    }

    @Override
    public Lookup<V> peek(K key) {
        return find(key, true, false).join();
    }

    @Override
    public Lookup<V> lookup(K key) {
        return find(key, true, true).join();
    }

    @Override
    public CompletableFuture<Lookup<V>> lookupAsync(K key) {
        return find(key, false, true);
    }

    @Override
    public CompletableFuture<Boolean> fill(Lookup<?> miss, @Nullable V value) {
        return miss instanceof Access<?, ?>.Miss open
                ? open.store(loadNanos -> cache.values.encode(value, loadNanos))
                : completedFuture(false);
    }

    private CompletableFuture<Lookup<V>> find(K key, boolean blocking, boolean withTicket) {
        Object id = cache.keys.identity(key);
        Optional<V> known = cache.fromMemory(key, id);
        if (known != null) {
            return completedFuture(new Found<>(true, known.orElse(null)));
        }
        List<Want<K, V>> wants = List.of(cache.want(key, id));
        Want<K, V> want = wants.get(0);
        Read<K, V> read = new Read<>(cache, blocking);
        if (!blocking && withTicket) {
            read.observeView();
        }
        CompletableFuture<Lookup<V>> found = read.then(read.lookUp(wants, cache.hasLoader()), () -> {
            int misses = read.decode(wants).size();
            cache.counters.misses.add(misses);
            if (misses == 0 || !withTicket) {
                return completedFuture(outcome(want));
            }
            if (blocking) {
                read.observeView();
            }
            return read.then(read.sift(wants).thenCompose(sifted -> take(read, want)), () -> {
                read.decode(want);
                return completedFuture(want.ticket.kind() == Answer.Kind.TICKET ? new Miss(read, want) : outcome(want));
            });
        });
        return read.caller == null ? cache.node.threads.handOver(found) : completedFuture(read.caller.await(found));
    }

    private CompletableFuture<Void> take(Read<K, V> read, Want<K, V> want) {
        if (!want.isOpen() || want.direct) {
            return Futures.done();
        }
        return cache.region.store.apply(List.of(read.take(want))).thenAccept(answers -> {
            want.ticket = answers.get(0);
            if (want.ticket.kind() == Answer.Kind.HIT) {
                want.found(State.SHARED, want.ticket.entry(), true);
            }
        });
    }

    private Lookup<V> outcome(Want<K, V> want) {
        return new Found<>(want.state == State.DELIVERED, want.value);
    }

    @Override
    public CompletableFuture<Void> markChanged(Collection<? extends K> keys, Duration hold) {
        long millis = Checks.notNegative(hold, "The hold").plusNanos(999_999).toMillis();
        long owner = cache.node.newId();
        List<Op> ops =
                Lists.map(cache.encodeAll(keys), key -> millis == 0 ? Op.finish(key, owner) : Op.hold(key, millis));
        cache.node.checkOpen();
        return ops.isEmpty() ? Futures.done() : confirmation(cache.region.change(ops, true));
    }

    @Override
    public CompletableFuture<Void> clear() {
        cache.node.checkOpen();
        return confirmation(cache.region.clear());
    }

    private CompletableFuture<Void> confirmation(EntryStore.Changed change) {
        return change.heard()
                .handleAsync(
                        (heard, failure) -> failure == null
                                ? Futures.done()
                                : CompletableFuture.<Void>failedFuture(
                                        cache.region.unconfirmed(failure, "It must be repeated")),
                        cache.node.threads.callbacks)
                .thenCompose(outcome -> outcome);
    }

    /** A hit, or a miss that cannot be filled. */
    private record Found<V>(boolean isHit, @Nullable V value) implements Lookup<V> {
        @Override
        public CompletableFuture<Boolean> fill(@Nullable V loaded) {
            return completedFuture(false);
        }
    }

    private final class Miss implements Lookup<V> {
        private final Read<K, V> read;
        private final Want<K, V> want;
        private final boolean uncommitted;
        private final long loadStart = System.nanoTime();

        Miss(Read<K, V> read, Want<K, V> want) {
            this.read = read;
            this.want = want;
            this.uncommitted = read.mayBeUncommitted();
        }

        @Override
        public boolean isHit() {
            return false;
        }

        @Override
        public @Nullable V value() {
            return null;
        }

        @Override
        public CompletableFuture<Boolean> fill(@Nullable V loaded) {
            return store(loadNanos -> cache.values.encode(loaded, loadNanos));
        }

        CompletableFuture<Boolean> store(LongFunction<byte[]> encoder) {
            long loadNanos = System.nanoTime() - loadStart;
            cache.counters.loads.increment();
            cache.counters.loadNanos.add(loadNanos);

            Op fill = cache.changes.fill(want.text, want.ticket.ticket(), encoder.apply(loadNanos), want.hot);
            cache.counters.absentLoads.add(Entry.of(fill, 0).isAbsence() ? 1 : 0);
            if (!cache.changes.isStorable(fill)) {
                return completedFuture(false);
            }
            if (!read.mayStore(want.ticket, loadStart)) {
                cache.counters.refusedStores.increment();
                return completedFuture(false);
            }
            if (uncommitted) {
                // Once the transaction has ended, or on another thread, nothing says whether it committed.
                if (Objects.equals(read.transaction, cache.node.transactions.current())) {
                    Objects.requireNonNull(cache.node.scopes.current()).fillAfterCommit(cache.region, fill);
                }
                return completedFuture(false);
            }
            return cache.region
                    .store
                    .apply(List.of(fill))
                    .thenApplyAsync(
                            answers -> {
                                cache.region.countRefusal(answers.get(0));
                                return answers.get(0).kind() == Answer.Kind.DONE;
                            },
                            cache.node.threads.callbacks);
        }
    }
}
