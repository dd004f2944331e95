package dev.paddock.cache;

import dev.paddock.cache.Want.State;
import dev.paddock.cache.spi.Transaction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One call's way from its near-cache misses to their answers, for one key or many, blocking or not: one read of the
 * store, the Bloom filter, a flight to join or a {@link Rebuild} to lead, and decoding.
 */
final class Read<K, V> {
    private static final Logger LOG = LoggerFactory.getLogger(Read.class);
    private static final Duration OLDEST_VIEW = Duration.ofDays(3650);

    /** After two undecodable answers a caller loads for itself. */
    private static final int SHARED_PASSES = 2;

    final Cache<K, V> cache;
    final long start = System.nanoTime();

    /** The load in which this read was made, if any. */
    final @Nullable Load<?, ?> outer = Load.current();

    /** Null for a read that does not block. */
    final @Nullable Caller caller;

    /** When its waits end. Its own loads do not count. */
    long deadline;

    /** Its latest load. */
    volatile @Nullable Load<K, V> running;

    // Set by observeView.
    @Nullable
    Transaction transaction;

    private long viewAge;

    /** Whether the call is going to throw, so that its remaining keys need no load. */
    private boolean failing;

    /** Make the wants first: their claims on the near cache must be older than {@link #start}. */
    Read(Cache<K, V> cache, boolean blocking) {
        cache.node.checkOpen();
        this.cache = cache;
        this.caller = blocking ? new Caller(cache.node.yielder) : null;
    }

    /** Where loaders run. */
    Executor loader() {
        return caller != null ? caller : cache.node.threads.loads;
    }

    boolean isAbandoned() {
        return caller != null && caller.isGone();
    }

    /** Goes on with the application's code, off the I/O threads. */
    <T> CompletableFuture<T> then(CompletableFuture<?> step, Supplier<CompletableFuture<T>> next) {
        Executor executor = caller != null ? caller : cache.node.threads.callbacks;
        return step.handleAsync(
                        (ignored, failure) -> failure != null
                                ? CompletableFuture.<T>failedFuture(failure)
                                : isAbandoned() ? new CompletableFuture<T>() : next.get(),
                        executor)
                .thenCompose(stage -> stage);
    }

    /** Asks, on the caller's thread, how old the data is that its loader would see. */
    void observeView() {
        transaction = cache.node.transactions.current();
        Duration age = transaction != null ? transaction.viewAge() : cache.node.transactions.viewAge();
        viewAge = age.compareTo(OLDEST_VIEW) > 0 ? OLDEST_VIEW.toNanos() : Math.max(0, age.toNanos());
    }

    boolean mayBeUncommitted() {
        return transaction != null && !transaction.isReadOnly();
    }

    /** When the view of a loader that starts at the given time began, leaving out the source's lag. */
    long viewStart(long loadStart) {
        return viewAge > 0 ? start - viewAge : loadStart;
    }

    /** Whether a ticket lets this read store what a loader that started at the given time saw. */
    boolean mayStore(Answer ticket, long loadStart) {
        return ticket.covers(viewStart(loadStart) - cache.settings.sourceLag.toNanos());
    }

    Op take(Want<K, V> want) {
        long life = cache.settings.ticketMillis(viewAge > 0 || !cache.settings.sourceLag.isZero());
        return Op.take(want.text, cache.node.newId(), cache.values.format, want.passOver, life);
    }

    /** Answers every want, or leaves it failed or timed out. */
    CompletableFuture<Void> get(List<Want<K, V>> wants, Source<K, V> source) {
        boolean hasView = caller != null && cache.node.followsTransactions;
        return lookUp(wants, source.own()).thenCompose(ignored -> {
            if (!hasView && wants.stream().allMatch(Want::isOpen)) {
                return miss(wants, source); // Nothing here needs the caller's thread.
            }
            return then(Futures.done(), () -> {
                List<Want<K, V>> missed = decode(wants);
                if (missed.isEmpty()) {
                    return Futures.done();
                }
                if (hasView) {
                    observeView();
                    missed.forEach(want -> want.alone |= mayBeUncommitted());
                }
                return miss(missed, source);
            });
        });
    }

    private CompletableFuture<Void> miss(List<Want<K, V>> wants, Source<K, V> source) {
        CompletableFuture<Void> resolved = resolve(wants, source, 1);
        cache.counters.misses.add(wants.size());
        return resolved;
    }

    private CompletableFuture<Void> resolve(List<Want<K, V>> wants, Source<K, V> source, int pass) {
        CompletableFuture<Void> resolved = sift(wants);
        for (List<Want<K, V>> chunk : Lists.chunks(wants, source.maxKeys())) {
            resolved = resolved.thenCompose(ignored -> failing ? Futures.done() : resolveChunk(chunk, source));
        }
        return then(resolved, () -> {
            List<Want<K, V>> undecodable = Lists.filter(wants, want -> !want.isOpen() && !decode(want));
            undecodable.forEach(want -> {
                want.alone |= pass >= SHARED_PASSES;
                want.passOver = pass >= SHARED_PASSES ? Op.ANY_VALUE : want.passOver;
            });
            return undecodable.isEmpty() ? Futures.done() : resolve(undecodable, source, pass + 1);
        });
    }

    private CompletableFuture<Void> resolveChunk(List<Want<K, V>> chunk, Source<K, V> source) {
        deadline = System.nanoTime() + cache.settings.maxWait.toNanos();
        return fly(Lists.filter(chunk, Want::isOpen), source)
                .thenCompose(ignored -> fallBackOnStale(chunk))
                .thenRun(() -> {
                    for (Want<K, V> want : chunk) {
                        failing |= want.state == State.FAILED
                                || (want.state == State.TIMED_OUT && cache.settings.fallback == null);
                    }
                });
    }

    /** The first read of the store. */
    CompletableFuture<?> lookUp(List<Want<K, V>> wants, boolean mayRefresh) {
        List<Want<K, V>> asked = Lists.filter(wants, want -> !want.direct);
        return cache.region.store.read(Lists.map(asked, want -> want.text)).thenAccept(entries -> {
            long now = System.nanoTime();
            List<Want<K, V>> due = new ArrayList<>();
            for (int i = 0; i < asked.size(); i++) {
                if (examine(asked.get(i), entries.get(i), now, mayRefresh)) {
                    due.add(asked.get(i));
                }
            }
            if (!due.isEmpty()) {
                cache.refresher.refreshSoon(due);
            }
        });
    }

    /** Returns whether the entry is due for a refresh. */
    private boolean examine(Want<K, V> want, Entry entry, long now, boolean mayRefresh) {
        if (entry == Entry.UNAVAILABLE) {
            want.direct = true;
        } else if (entry != Entry.MISSING && entry.format() != cache.values.format) {
            cache.counters.decodeFailures.increment();
        } else if (entry != Entry.MISSING && entry.freshUntil - now > 0) {
            want.found(State.HIT, entry, true);
            return mayRefresh && cache.refresher.isDueEarly(entry, now);
        } else if (mayRefresh && isWithin(entry, want, cache.settings.staleWhileRefresh, now)) {
            want.found(State.STALE, entry, false);
            return true;
        }
        return false;
    }

    private boolean isWithin(Entry expired, Want<K, V> want, Duration window, long now) {
        return expired.format() == cache.values.format
                && !expired.isAbsence()
                && (want.hot || now - expired.freshUntil < window.toNanos());
    }

    /** Decodes and counts what the first read found, and returns the misses. */
    List<Want<K, V>> decode(List<Want<K, V>> wants) {
        return Lists.filter(wants, want -> want.isOpen() || !decode(want));
    }

    /** Gives the want its own object. If the entry cannot be decoded, it opens the want again and returns false. */
    boolean decode(Want<K, V> want) {
        Counters counters = cache.counters;
        switch (want.state) {
            case HIT, STALE, SHARED -> {
                try {
                    want.value = cache.values.decode(want.entry);
                } catch (Exception e) {
                    LOG.debug("{} could not decode an entry", cache.settings.subject(), e);
                    counters.decodeFailures.increment();
                    want.passOver = want.entry.stamp;
                    want.state = State.OPEN;
                    return false;
                }
                (want.state == State.SHARED ? counters.sharedWaits : counters.storeHits).increment();
                if (want.state == State.STALE) {
                    counters.staleServes.increment();
                }
            }
            case FILTERED -> counters.filteredKeys.increment();
            case LOADED -> {}
            default -> {
                return true;
            }
        }
        want.state = State.DELIVERED;
        cache.keepNear(want);
        return true;
    }

    /** Settles the keys that the Bloom filter rules out. */
    CompletableFuture<Void> sift(List<Want<K, V>> wants) {
        if (cache.filter == null) {
            return Futures.done();
        }
        FilterKeeper<K> filter = cache.filter;
        List<Want<K, V>> asked = Lists.filter(wants, want -> !want.direct);
        return cache.region
                .store
                .apply(Lists.map(asked, want -> Op.sift(want.text)))
                .thenAccept(answers -> {
                    for (int i = 0; i < asked.size(); i++) {
                        switch (answers.get(i).kind()) {
                            case FILTERED -> asked.get(i).state = State.FILTERED;
                            case NO_FILTER -> filter.buildSoon(asked.get(i).text);
                            case FAILED -> asked.get(i).direct = true;
                            default -> {}
                        }
                    }
                });
    }

    /** Leads the keys that have no flight, then waits for the others. It never waits while it leads. */
    private CompletableFuture<Void> fly(List<Want<K, V>> wants, Source<K, V> source) {
        if (wants.isEmpty() || isAbandoned()) {
            return Futures.done();
        }
        Rebuild<K, V> rebuild = new Rebuild<>(this, source, false);
        List<Want<K, V>> led = new ArrayList<>();
        List<Want<K, V>> joiners = new ArrayList<>();
        List<Flight> joined = new ArrayList<>();
        for (Want<K, V> want : wants) {
            if (outer != null && outer.isLoading(cache.region, want.text)) {
                want.failed(new IllegalStateException("Its loader needs that same key, directly or through others"));
                continue;
            }
            Flight mine = new Flight(rebuild, new CompletableFuture<>());
            Flight other = want.alone ? null : cache.flights.putIfAbsent(want.text, mine);
            if (other == null) {
                want.flight = want.alone ? null : mine;
                led.add(want);
            } else {
                joiners.add(want);
                joined.add(other);
            }
        }
        CompletableFuture<Void> own = led.isEmpty() ? Futures.done() : rebuild.run(led);
        return joiners.isEmpty()
                ? own
                : own.thenCompose(ignored -> join(joiners, joined))
                        .thenCompose(ignored -> fly(Lists.filter(joiners, Want::isOpen), source));
    }

    private CompletableFuture<Void> join(List<Want<K, V>> joiners, List<Flight> flights) {
        if (outer != null && !outer.startWaiting(flights)) {
            // Their leaders wait for this very load. Loading here too either works or meets the cycle on one stack.
            joiners.forEach(want -> want.alone = true);
            return Futures.done();
        }
        CompletableFuture<Boolean> waited = new CompletableFuture<>();
        Future<?> timer = cache.node.threads.after(deadline - System.nanoTime(), () -> waited.complete(false));
        Futures.all(Lists.map(flights, Flight::result)).thenRun(() -> waited.complete(true));
        return waited.thenAccept(landed -> {
            timer.cancel(false);
            cache.node.checkOpen();
            for (int i = 0; i < joiners.size(); i++) {
                CompletableFuture<Flight.Result> result = flights.get(i).result();
                if (result.isDone()) {
                    share(joiners.get(i), result.join());
                } else {
                    joiners.get(i).state = State.TIMED_OUT;
                }
            }
        });
    }

    /** A read with an old view also takes what is newer than that view, unless it may itself have changed the key. */
    private void share(Want<K, V> want, Flight.Result result) {
        if (result.failure() != null) {
            want.failed(result.failure());
            return;
        }
        long asOf = result.asOf();
        boolean recent = asOf - (result.confirmed() ? start : viewStart(start)) > 0;
        if (result.entry() == Entry.MISSING || (want.direct && result.confirmed()) || !recent) {
            return;
        }
        if (asOf - start <= 0 && cache.region.mayHaveChanged(want.text, asOf)) {
            want.alone = true; // The next flight's view may be as old, and its waiters would load one by one.
        } else {
            want.found(State.SHARED, result.entry(), result.confirmed());
        }
    }

    /** Reads again, so that a value that was invalidated during the failed load is not served. */
    private CompletableFuture<Void> fallBackOnStale(List<Want<K, V>> wants) {
        if (cache.settings.staleIfError.isZero()) {
            return Futures.done();
        }
        List<Want<K, V>> failed =
                Lists.filter(wants, want -> want.state == State.FAILED && !want.direct && want.passOver == Op.NO_VALUE);
        return cache.region.store.read(Lists.map(failed, want -> want.text)).thenAccept(entries -> {
            for (int i = 0; i < failed.size(); i++) {
                if (isWithin(entries.get(i), failed.get(i), cache.settings.staleIfError, System.nanoTime())) {
                    failed.get(i).found(State.STALE, entries.get(i), false);
                }
            }
        });
    }
}
