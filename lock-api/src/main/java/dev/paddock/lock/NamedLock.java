package dev.paddock.lock;

import dev.paddock.lock.Patience.WhenBusy;
import dev.paddock.lock.spi.LockMode;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Every form of acquisition, over one name or several, in terms of the engine's asynchronous one. */
final class NamedLock implements DistributedLock {
    private final Engine engine;
    private final List<String> names;
    private final Terms terms;

    NamedLock(Engine engine, List<String> sortedNames, Terms terms) {
        this.engine = engine;
        this.names = sortedNames;
        this.terms = terms;
    }

    @Override
    public String name() {
        return String.join(",", names);
    }

    @Override
    public Lease acquire(Duration wait) throws InterruptedException {
        return acquire(patience(wait, WhenBusy.EXPLAIN)).orElseThrow();
    }

    @Override
    public Optional<Lease> tryAcquire(Duration wait) throws InterruptedException {
        return acquire(patience(wait, WhenBusy.DECLINE));
    }

    private Optional<Lease> acquire(Patience patience) throws InterruptedException {
        checkInterrupt();
        for (String name : names) {
            GrantLease own = engine.scopes.lease(name);
            if (own == null || !own.isValid()) {
                continue;
            }
            if (own.terms.mode() == LockMode.READ && terms.mode() == LockMode.READ) {
                return Optional.of(own.share(terms));
            }
            if (patience.waits() && (own.terms.isExclusive() || terms.isExclusive() || terms.permits() == 1)) {
                throw Scopes.selfWait(own);
            }
        }
        return lease(await(start(names, patience)));
    }

    @Override
    public CompletableFuture<Lease> acquireAsync(Duration wait) {
        return acquireAsync(patience(wait, WhenBusy.EXPLAIN), Optional::orElseThrow, engine.threads::callback);
    }

    @Override
    public CompletableFuture<Optional<Lease>> tryAcquireAsync(Duration wait) {
        return tryAcquireAsync(wait, engine.threads::callback);
    }

    @Override
    public CompletableFuture<Optional<Lease>> tryAcquireAsync(Duration wait, Executor executor) {
        Objects.requireNonNull(executor, "The executor is null");
        return acquireAsync(patience(wait, WhenBusy.DECLINE), Function.identity(), executor);
    }

    private <T> CompletableFuture<T> acquireAsync(
            Patience patience, Function<Optional<Lease>, T> shape, Executor executor) {
        Attempt attempt = start(names, patience);
        CompletableFuture<T> result = new CompletableFuture<>();
        AtomicBoolean handedOver = new AtomicBoolean();
        // Cancelling, orTimeout and the like all mean that the caller has left. The executor may never run its task.
        result.whenComplete((value, failure) -> {
            if (!handedOver.get()) {
                withdraw(attempt);
            }
        });
        attempt.leases.whenComplete((leases, failure) -> {
            try {
                executor.execute(() -> {
                    handedOver.set(true);
                    if (failure != null) {
                        result.completeExceptionally(Engine.unwrap(failure));
                    } else if (!result.complete(shape.apply(lease(leases)))) {
                        abandon(leases);
                    }
                });
            } catch (RuntimeException rejected) {
                engine.threads.callback(() -> result.completeExceptionally(rejected));
            }
        });
        return result;
    }

    @Override
    public <T extends @Nullable Object, X extends Exception> T withLock(Duration wait, Work<T, X> work)
            throws X, InterruptedException {
        Objects.requireNonNull(work, "The work is null");
        enter(patience(wait, WhenBusy.EXPLAIN));
        T value;
        try {
            value = work.run(currentLease().orElseThrow());
        } catch (Throwable failure) {
            try {
                exit();
            } catch (RuntimeException loss) {
                failure.addSuppressed(loss);
            }
            throw failure;
        }
        exit();
        return value;
    }

    @Override
    public <X extends Exception> void runWithLock(Duration wait, Action<X> action) throws X, InterruptedException {
        Objects.requireNonNull(action, "The action is null");
        withLock(wait, lease -> {
            action.run(lease);
            return true;
        });
    }

    @Override
    public Lock asJavaLock() {
        return new JavaLock(this);
    }

    @Override
    public Optional<Lease> currentLease() {
        return lease(engine.scopes.leases(names, terms));
    }

    @Override
    public DistributedLock withMaxHold(Duration maxHold) {
        return withHolds(terms.minHold(), Terms.nanos(maxHold, "maximum hold"));
    }

    @Override
    public DistributedLock withMinHold(Duration minHold) {
        return withHolds(Terms.nanos(minHold, "minimum hold"), terms.maxHold());
    }

    private DistributedLock withHolds(long minHold, long maxHold) {
        return new NamedLock(engine, names, new Terms(terms.mode(), terms.permits(), minHold, maxHold));
    }

    @Override
    public String toString() {
        return Names.subject(name());
    }

    // Scopes.

    Patience patience(Duration wait, WhenBusy whenBusy) {
        return engine.patience(Terms.nanos(wait, "wait"), whenBusy);
    }

    /** Returns false if the lock is busy. */
    boolean enter(Patience patience) throws InterruptedException {
        checkInterrupt();
        List<String> missing = engine.scopes.missing(names, terms);
        return entered(missing.isEmpty() ? List.of() : await(start(missing, patience)));
    }

    boolean enterUninterruptibly(Patience patience) {
        List<String> missing = engine.scopes.missing(names, terms);
        if (missing.isEmpty()) {
            return entered(List.of());
        }
        Attempt attempt = start(missing, patience);
        engine.yielder.yieldFor(attempt::needsNoYielding);
        try {
            return entered(attempt.leases.join());
        } catch (CompletionException e) {
            throw rethrow(e);
        }
    }

    private boolean entered(@Nullable List<GrantLease> acquired) {
        if (acquired != null) {
            engine.scopes.enter(names, terms, acquired);
        }
        return acquired != null;
    }

    void exit() {
        engine.scopes.exit(names, terms);
    }

    // Attempts.

    /** Cancelling {@code source} withdraws the attempt. {@code leases} gives null for a busy lock. */
    private record Attempt(
            CompletableFuture<?> source,
            CompletableFuture<@Nullable List<GrantLease>> leases,
            @Nullable Waiter only) {
        boolean needsNoYielding() {
            return leases.isDone() || (only != null && only.behindOthers);
        }
    }

    private Attempt start(List<String> wanted, Patience patience) {
        if (wanted.size() > 1) {
            CompletableFuture<@Nullable List<GrantLease>> all = MultiAcquisition.start(engine, wanted, terms, patience);
            return new Attempt(all, all, null);
        }
        Waiter one = engine.acquire(wanted.get(0), terms, patience);
        return new Attempt(one.result, one.result.thenApply(NamedLock::listOrNull), one);
    }

    private static @Nullable List<GrantLease> listOrNull(@Nullable GrantLease lease) {
        return lease == null ? null : List.of(lease);
    }

    private @Nullable List<GrantLease> await(Attempt attempt) throws InterruptedException {
        engine.yielder.yieldFor(attempt::needsNoYielding);
        try {
            return attempt.leases.get();
        } catch (InterruptedException e) {
            withdraw(attempt);
            throw e;
        } catch (ExecutionException e) {
            throw rethrow(e);
        }
    }

    private static void withdraw(Attempt attempt) {
        attempt.source.cancel(false);
        attempt.leases.thenAccept(NamedLock::abandon);
    }

    private Optional<Lease> lease(@Nullable List<GrantLease> leases) {
        return leases == null ? Optional.empty() : Optional.of(MultiLease.of(names, leases));
    }

    private static void abandon(@Nullable List<GrantLease> leases) {
        if (leases != null) {
            leases.forEach(GrantLease::abandon);
        }
    }

    /** Each waiter's failure is its own object, so it can take the stack of the thread that waited. */
    private static RuntimeException rethrow(Exception wrapper) {
        return (RuntimeException) Objects.requireNonNull(wrapper.getCause()).fillInStackTrace();
    }

    private static void checkInterrupt() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }
}
