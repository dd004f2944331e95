package dev.paddock.cache;

import dev.paddock.cache.Slots.Grant;
import dev.paddock.cache.Want.State;
import dev.paddock.lock.Lease;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * The leader's work on some missing keys. Each round:
 *
 * <ol>
 *   <li>tries every key's load lock, without waiting;
 *   <li>reads again, since another node may have stored and unlocked after the first read, and in the same step takes
 *       the ticket of each locked key and asks to be woken for the others;
 *   <li>loads the locked keys in one call, stores them under their tickets, and unlocks;
 *   <li>holding nothing, waits for a wake-up or for a lock, whichever comes first.
 * </ol>
 *
 * <p>So waiters on other nodes get the value without passing through the lock, and two batches cannot deadlock. Without
 * the lock store every key counts as locked; without the entry store there is nothing to wait for.
 */
final class Rebuild<K, V> {
    /** Wake-ups can be lost, so a wait ends after this anyway. */
    private static final Duration POLL = Duration.ofMillis(500);

    /** How long after its start a read waits for a mark to go, before it loads without storing. */
    private static final long MARK_WAIT = TimeUnit.MILLISECONDS.toNanos(50);

    private enum Signal {
        WOKEN,
        TIMER
    }

    final Read<K, V> read;

    /** Completes when a loader that holds a slot waits for this one, which may then run in that slot. */
    final CompletableFuture<Boolean> lent = new CompletableFuture<>();

    private final Cache<K, V> cache;
    private final Node node;
    private final Source<K, V> source;
    private final boolean refresh;

    /** Completes with a {@link Signal} or a {@link Lease}. */
    private volatile CompletableFuture<Object> signal = new CompletableFuture<>();

    private boolean withoutLocks;

    /** When the marks found in this round run out. That wakes nobody. */
    private long marksEnd;

    /** A refresh skips whatever it would have to wait for, or could not store. */
    Rebuild(Read<K, V> read, Source<K, V> source, boolean refresh) {
        this.read = read;
        this.cache = read.cache;
        this.node = cache.node;
        this.source = source;
        this.refresh = refresh;
        if (read.outer != null) {
            lent.complete(true);
        }
    }

    void wake() {
        signal.complete(Signal.WOKEN);
    }

    /** However it ends, every flight has landed and every lock is being released. */
    CompletableFuture<Void> run(List<Want<K, V>> wants) {
        return Futures.done().thenCompose(ignored -> round(wants, true)).whenComplete((ignored, failure) -> {
            wants.forEach(want -> land(want, Flight.Result.NOTHING));
        });
    }

    private CompletableFuture<Void> round(List<Want<K, V>> wants, boolean tryLocks) {
        node.checkOpen();
        if (read.isAbandoned()) {
            return Futures.done();
        }
        return (tryLocks ? lock(wants) : Futures.done())
                .thenCompose(ignored -> take(wants))
                .thenCompose(marked -> load(Lists.filter(wants, want -> want.isOpen() && want.mayLoad))
                        .thenCompose(ignored -> await(Lists.filter(wants, Want::isOpen), marked)));
    }

    private CompletableFuture<Void> lock(List<Want<K, V>> wants) {
        List<CompletableFuture<?>> attempts = new ArrayList<>();
        for (Want<K, V> want : wants) {
            if (want.direct || want.alone || withoutLocks || want.lease != null) {
                want.mayLoad = true;
            } else {
                attempts.add(
                        node.locks.tryLock(cache.region.loadLock(want.text)).handle((lease, unavailable) -> {
                            want.lease = unavailable == null ? lease.orElse(null) : null;
                            want.mayLoad = unavailable != null || want.lease != null;
                            return true;
                        }));
            }
        }
        return Futures.all(attempts);
    }

    /** Gives the keys that wait for a mark to go. */
    private CompletableFuture<List<Want<K, V>>> take(List<Want<K, V>> wants) {
        List<Want<K, V>> asked = Lists.filter(wants, want -> !want.direct);
        List<Op> ops = Lists.map(
                asked,
                want -> want.mayLoad
                        ? read.take(want)
                        : Op.watch(want.text, cache.values.format, want.passOver, 2 * POLL.toMillis()));
        signal = new CompletableFuture<>();
        long sentAt = System.nanoTime();
        marksEnd = sentAt;
        return cache.region.store.apply(ops).thenApply(answers -> {
            List<Want<K, V>> marked = new ArrayList<>();
            boolean patient = System.nanoTime() - read.start < MARK_WAIT;
            for (int i = 0; i < asked.size(); i++) {
                Want<K, V> want = asked.get(i);
                Answer answer = answers.get(i);
                switch (answer.kind()) {
                    case HIT -> {
                        want.found(State.SHARED, answer.entry(), true);
                        land(want, new Flight.Result(answer.entry(), true, sentAt, null));
                    }
                    case TICKET -> want.ticket = answer;
                    case MARKED -> {
                        want.unlock();
                        want.mayLoad = !refresh && (want.alone || !patient);
                        marked.add(want);
                        marksEnd = answer.time() - marksEnd > 0 ? answer.time() : marksEnd;
                    }
                    case FAILED -> {
                        want.direct = true;
                        want.mayLoad = !refresh;
                    }
                    default -> {}
                }
            }
            return marked;
        });
    }

    private CompletableFuture<Void> load(List<Want<K, V>> wants) {
        if (wants.isEmpty()) {
            return Futures.done();
        }
        Slots share = cache.region.asyncShare;
        CompletableFuture<Grant> first =
                source.async() ? share.acquire(read.deadline, lent) : CompletableFuture.completedFuture(Grant.BORROWED);
        return first.thenCompose(shared -> (shared == Grant.TIMED_OUT ? first : node.slots.acquire(read.deadline, lent))
                .thenCompose(slot -> {
                    Runnable release = () -> {
                        node.slots.release(slot);
                        share.release(shared);
                    };
                    if (slot == Grant.TIMED_OUT) {
                        release.run();
                        node.checkOpen();
                        return timeOut(wants);
                    }
                    Load<K, V> load = new Load<>(read, source, wants, release);
                    read.loader().execute(load);
                    return load.result
                            .handle((loaded, failure) -> failure == null ? store(wants, loaded) : fail(wants, failure))
                            .thenCompose(stored -> stored);
                }));
    }

    private CompletableFuture<Void> store(List<Want<K, V>> wants, Load.Result<V> loaded) {
        long sentAt = System.nanoTime();
        read.deadline += sentAt - loaded.startedAt();
        long viewStart = read.viewStart(loaded.startedAt());
        List<Want<K, V>> storing = new ArrayList<>();
        List<Op> fills = new ArrayList<>();
        for (int i = 0; i < wants.size(); i++) {
            Want<K, V> want = wants.get(i);
            Op fill = cache.changes.fill(
                    want.text, want.ticket.ticket(), loaded.bodies().get(i), want.hot);
            want.value = loaded.values().get(i);
            if (want.value == null) {
                cache.counters.absentLoads.increment();
            }
            want.found(State.LOADED, Entry.of(fill, sentAt), false);
            if (cache.changes.isStorable(fill) && isCovered(want, loaded.startedAt())) {
                if (loaded.deferTo() == null) {
                    storing.add(want);
                    fills.add(fill);
                    continue;
                }
                loaded.deferTo().fillAfterCommit(cache.region, fill);
            }
            land(want, new Flight.Result(want.entry, false, viewStart, null));
        }
        return cache.region.store.apply(fills).thenAccept(answers -> {
            for (int i = 0; i < storing.size(); i++) {
                Want<K, V> want = storing.get(i);
                cache.region.countRefusal(answers.get(i));
                want.confirmed = answers.get(i).kind() == Answer.Kind.DONE;
                land(want, new Flight.Result(want.entry, want.confirmed, want.confirmed ? sentAt : viewStart, null));
            }
        });
    }

    /** A ticket that is younger than the loader's view stays in the entry, for the next load. */
    private boolean isCovered(Want<K, V> want, long loadStart) {
        boolean covered = read.mayStore(want.ticket, loadStart);
        if (!covered && want.ticket.kind() == Answer.Kind.TICKET) {
            cache.counters.refusedStores.increment();
        }
        return covered;
    }

    /** Waiters share a loader's failure, but not the interrupt of its caller. */
    private CompletableFuture<Void> fail(List<Want<K, V>> wants, Throwable thrown) {
        Throwable failure = Futures.cause(thrown);
        for (Want<K, V> want : wants) {
            want.failed(failure);
            land(want, failure instanceof InterruptedException ? Flight.Result.NOTHING : Flight.Result.failed(failure));
        }
        return Futures.done();
    }

    private CompletableFuture<Void> timeOut(List<Want<K, V>> wants) {
        for (Want<K, V> want : wants) {
            want.state = State.TIMED_OUT;
            land(want, Flight.Result.NOTHING);
        }
        return Futures.done();
    }

    private CompletableFuture<Void> await(List<Want<K, V>> wants, List<Want<K, V>> marked) {
        if (wants.isEmpty() || refresh) {
            return Futures.done();
        }
        long now = System.nanoTime();
        if (read.deadline - now <= 0) {
            return timeOut(wants);
        }
        boolean forMark = marked.stream().anyMatch(Want::isOpen);
        long pause = forMark ? Math.min(read.start + MARK_WAIT - now, marksEnd - now) : POLL.toNanos();
        long wait = Math.min(read.deadline - now, pause);
        CompletableFuture<Object> next = signal;
        Want<K, V> first = wants.get(0);
        Future<?> timer = node.threads.after(wait, () -> next.complete(Signal.TIMER));
        Future<?> queued = forMark || next.isDone() ? timer : queue(first, next);
        return next.thenCompose(why -> {
            timer.cancel(false);
            queued.cancel(false);
            if (why instanceof Lease lease) {
                first.lease = lease;
            }
            // Two nodes whose slots are all taken by loaders that wait for each other's keys would wait for ever.
            withoutLocks = why == Signal.TIMER && !forMark && lent.isDone() && node.slots.hasQueue();
            return round(wants, why != Signal.WOKEN || forMark);
        });
    }

    private Future<?> queue(Want<K, V> want, CompletableFuture<Object> next) {
        CompletableFuture<Optional<Lease>> request =
                node.locks.ask(cache.region.loadLock(want.text), POLL.multipliedBy(2));
        request.thenAccept(granted -> granted.ifPresent(lease -> {
            if (!next.complete(lease)) {
                lease.closeInBackground();
            }
        }));
        return request;
    }

    /** The flight leaves the table first, so that a waiter that cannot take its result finds the way clear. */
    private void land(Want<K, V> want, Flight.Result result) {
        Flight flight = want.flight;
        want.flight = null;
        want.unlock();
        if (flight != null) {
            cache.flights.remove(want.text, flight);
            flight.result().complete(result);
        }
    }
}
