package dev.paddock.lock;

import dev.paddock.lock.Patience.WhenBusy;
import dev.paddock.lock.internal.Yielder;
import dev.paddock.lock.spi.LockMode;
import dev.paddock.lock.spi.LockStore;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The lock service over any store. A name's callers meet in a {@link NameQueue}, which claims a {@link Grant} from the
 * store and hands out {@link GrantLease}s under it. All of that state is confined to the name's {@link Shard}.
 */
final class Engine implements LockService {
    private static final Logger LOG = LoggerFactory.getLogger(Engine.class);
    private static final int SHARDS = 16;
    private static final long MAX_SWEEP_NANOS = 250_000_000;

    final LockStore store;
    final Threads threads = new Threads();
    final Scopes scopes = new Scopes();
    final Yielder yielder = new Yielder();

    /** The store timeout, less a tenth in which a caller can wake and still keep its deadline. */
    final long timeoutNanos;

    private final List<Shard> shards;
    private final List<LockListener> listeners = new CopyOnWriteArrayList<>();
    private final AtomicBoolean closed = new AtomicBoolean();
    private final AtomicLong nextLossWarning = new AtomicLong(System.nanoTime());

    /** The claims not yet gone from the store, plus one until {@link #close()}. */
    private final AtomicInteger claims = new AtomicInteger(1);

    private final CompletableFuture<Void> allReleased = new CompletableFuture<>();

    Engine(LockStore store) {
        this.store = store;
        this.timeoutNanos = store.settings().timeout().toNanos() / 10 * 9;
        this.shards = Stream.generate(() -> new Shard(this)).limit(SHARDS).toList();
        sweep();
    }

    @Override
    public DistributedLock lock(String name) {
        return named(name, Terms.MUTEX);
    }

    @Override
    public DistributedReadWriteLock readWriteLock(String name) {
        record Sides(DistributedLock readLock, DistributedLock writeLock) implements DistributedReadWriteLock {}
        return new Sides(named(name, Terms.READ), named(name, Terms.WRITE));
    }

    @Override
    public DistributedLock lockAll(Collection<String> names) {
        Objects.requireNonNull(names, "The lock names are null: give a collection of names");
        if (names.isEmpty() || names.size() > MAX_NAMES_AT_ONCE) {
            throw new IllegalArgumentException(
                    "lockAll got " + names.size() + " names: give between 1 and " + MAX_NAMES_AT_ONCE);
        }
        return new NamedLock(
                this, names.stream().map(Names::check).distinct().sorted().toList(), Terms.MUTEX);
    }

    @Override
    public DistributedLock semaphore(String name, int permits) {
        if (permits < 1) {
            throw new IllegalArgumentException("The semaphore has " + permits + " permits: give at least 1");
        }
        return named(name, Terms.of(LockMode.PERMIT, permits));
    }

    private DistributedLock named(String name, Terms terms) {
        return new NamedLock(this, List.of(Names.check(name)), terms);
    }

    @Override
    public LockStatus inspect(String name) throws InterruptedException {
        Shard shard = shard(Names.check(name));
        requireOpen();
        CompletableFuture<CompletionStage<LockStatus>> asked = new CompletableFuture<>();
        shard.post(() -> {
            NameQueue queue = shard.queue(name);
            asked.complete(queue.inspect());
            queue.advance();
        });
        return answer(name, asked.thenCompose(status -> status), timeoutNanos);
    }

    @Override
    public boolean forceRelease(String name) throws InterruptedException {
        // Asking first makes a silent store fail within its timeout. The rest takes as long as the holder's lease.
        return !inspect(name).holders().isEmpty() && answer(name, store.revoke(name), Terms.FOREVER);
    }

    private <T> T answer(String name, CompletionStage<T> stage, long nanos) throws InterruptedException {
        try {
            return threads.within(nanos, stage).get();
        } catch (ExecutionException e) {
            throw new LockUnavailableException(
                    Names.subject(name) + " is unavailable: the store did not answer (" + e.getCause() + ")", e);
        }
    }

    @Override
    public void addListener(LockListener listener) {
        listeners.add(Objects.requireNonNull(listener, "The listener is null"));
    }

    @Override
    public void close() {
        if (!closed.compareAndSet(false, true)) {
            return;
        }
        long start = System.nanoTime();
        long toldBy = start + timeoutNanos / 4;
        Throwable cause = closedFailure();
        Threads.awaitQuietly(onEveryQueue(queue -> queue.shutDown(cause)), toldBy);
        threads.awaitSignals(toldBy);
        onEveryQueue(NameQueue::releaseAll).thenRun(this::claimGone);
        Threads.awaitQuietly(allReleased, start + timeoutNanos / 4 * 3);
        try {
            store.close();
        } finally {
            threads.stop();
        }
    }

    // For the rest of the package.

    Patience patience(long waitNanos, WhenBusy whenBusy) {
        long now = System.nanoTime();
        return new Patience(now, now + waitNanos, now + waitNanos + timeoutNanos, whenBusy);
    }

    /** Queues for one name. The waiter's result completes on any thread, and can be cancelled. */
    Waiter acquire(String name, Terms terms, Patience patience) {
        Shard shard = shard(name);
        Waiter waiter = new Waiter(this, name, terms, patience);
        waiter.result.whenComplete((lease, failure) -> {
            if (waiter.result.isCancelled()) {
                shard.post(() -> shard.queue(name).leave(waiter));
            }
        });
        shard.post(() -> {
            if (closed.get()) {
                waiter.closed();
            } else {
                shard.queue(name).arrive(waiter);
            }
        });
        return waiter;
    }

    /** Blocks until a release ends or times out. */
    void awaitSettled(CompletableFuture<?> release) {
        long deadline = System.nanoTime() + timeoutNanos;
        yielder.yieldFor(release::isDone);
        Threads.awaitQuietly(release, deadline);
    }

    /** A stage for the application, which completes off the I/O threads when a release ends or times out. */
    CompletionStage<Void> whenSettled(CompletableFuture<Void> release) {
        if (release.isDone()) {
            return CompletableFuture.completedFuture(null);
        }
        CompletableFuture<Void> settled = new CompletableFuture<>();
        threads.within(timeoutNanos, release)
                .whenComplete((done, failure) -> threads.callback(() -> settled.complete(null)));
        return settled;
    }

    Duration lease() {
        return store.settings().lease();
    }

    void claimMade() {
        claims.incrementAndGet();
    }

    void claimGone() {
        if (claims.decrementAndGet() == 0) {
            allReleased.complete(null);
        }
    }

    void report(Consumer<LockListener> event) {
        for (LockListener listener : listeners) {
            try {
                event.accept(listener);
            } catch (RuntimeException e) {
                LOG.warn("A lock listener failed", e);
            }
        }
    }

    /** Warns at most once a second, since an outage loses every held name at once. */
    void noteLoss(String name, Throwable cause) {
        long now = System.nanoTime();
        long due = nextLossWarning.get();
        if (now - due >= 0 && nextLossWarning.compareAndSet(due, now + TimeUnit.SECONDS.toNanos(1))) {
            LOG.warn("{} was lost: {}", Names.subject(name), cause.getMessage());
        }
    }

    /** From then on no lease is valid, however long it takes to tell each holder. */
    boolean isClosed() {
        return closed.get();
    }

    private void requireOpen() {
        if (closed.get()) {
            throw closedFailure();
        }
    }

    static IllegalStateException closedFailure() {
        return new IllegalStateException("The lock service is closed");
    }

    static Throwable unwrap(Throwable failure) {
        Throwable cause = failure.getCause();
        return failure instanceof CompletionException && cause != null ? cause : failure;
    }

    /** Sweeps twice within a lease's drift margin, so a holder hears of a lapse before the store lets go. */
    private void sweep() {
        if (!closed.get()) {
            long now = System.nanoTime();
            long next = now + Math.min(lease().toNanos() / 40, MAX_SWEEP_NANOS);
            onEveryQueue(queue -> queue.sweep(now)).thenRun(() -> threads.at(next, this::sweep));
        }
    }

    /** Starts on the timer, since the work grows with the number of names and the caller may have a deadline. */
    private CompletableFuture<Void> onEveryQueue(Consumer<NameQueue> step) {
        return CompletableFuture.allOf(shards.stream()
                .map(shard -> CompletableFuture.runAsync(
                        () -> shard.forEachQueue(step), task -> threads.soonOrNow(() -> shard.post(task))))
                .toArray(CompletableFuture<?>[]::new));
    }

    private Shard shard(String name) {
        // The top bits of a product, since each shard's map uses the low bits of the same hash.
        return shards.get((name.hashCode() * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(SHARDS - 1));
    }
}
