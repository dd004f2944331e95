package dev.paddock.lock;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Takes several names, all or none. It first tries them all at once without waiting, which costs one round trip when
 * they are free. It keeps only the leading run of those and waits for the next: whoever waits for a name holds only
 * smaller ones, so there is no cycle. After a wait it tries runs of doubling length, so that neither many free names
 * nor many busy ones cost much. Hold limits count from when all are held.
 */
final class MultiAcquisition {
    private final CompletableFuture<@Nullable List<GrantLease>> result = new CompletableFuture<>();
    private final List<GrantLease> held = new ArrayList<>();
    private final Engine engine;
    private final List<String> names;
    private final Terms terms;
    private final Patience patience;
    private volatile List<? extends CompletableFuture<?>> asked = List.of();

    private MultiAcquisition(Engine engine, List<String> names, Terms terms, Patience patience) {
        this.engine = engine;
        this.names = names;
        this.terms = terms;
        this.patience = patience;
    }

    /** The future gives null if a name is busy, completes on any thread, and can be cancelled. */
    static CompletableFuture<@Nullable List<GrantLease>> start(
            Engine engine, List<String> sortedNames, Terms terms, Patience patience) {
        MultiAcquisition acquisition = new MultiAcquisition(engine, sortedNames, terms, patience);
        acquisition.result.whenComplete((leases, failure) -> acquisition.withdrawIfCancelled());
        acquisition.takeNext(sortedNames.size());
        return acquisition.result;
    }

    /** Waits for the next name, or tries several. */
    private void takeNext(int count) {
        List<String> run = names.subList(held.size(), Math.min(held.size() + count, names.size()));
        if (result.isDone() || run.isEmpty()) {
            finish();
        } else if (run.size() > 1) {
            List<CompletableFuture<@Nullable GrantLease>> tries = ask(run, patience.probe());
            CompletableFuture.allOf(tries.toArray(CompletableFuture<?>[]::new))
                    .whenComplete((all, failure) -> takeNext(keepLeading(tries) ? 2 * count : 1));
        } else {
            // Asynchronous, so that a long list does not grow the stack.
            ask(run, patience).get(0).whenCompleteAsync(this::took, engine.threads::soonOrNow);
        }
    }

    private List<CompletableFuture<@Nullable GrantLease>> ask(List<String> run, Patience how) {
        List<CompletableFuture<@Nullable GrantLease>> answers = new ArrayList<>();
        run.forEach(name -> answers.add(engine.acquire(name, terms.withoutHolds(), how).result));
        asked = answers;
        withdrawIfCancelled();
        return answers;
    }

    /** Returns whether every try gave a lease. */
    private boolean keepLeading(List<CompletableFuture<@Nullable GrantLease>> tries) {
        boolean leading = true;
        for (CompletableFuture<@Nullable GrantLease> attempt : tries) {
            GrantLease lease = attempt.isCompletedExceptionally() ? null : attempt.join();
            if (lease == null) {
                leading = false;
            } else if (leading) {
                held.add(lease);
            } else {
                lease.abandon();
            }
        }
        return leading;
    }

    private void took(@Nullable GrantLease lease, @Nullable Throwable failure) {
        if (lease != null) {
            held.add(lease);
            takeNext(2);
            return;
        }
        held.forEach(GrantLease::abandon);
        if (failure == null) {
            result.complete(null);
        } else {
            result.completeExceptionally(Engine.unwrap(failure));
        }
    }

    private void finish() {
        for (GrantLease lease : held) {
            if (!lease.isValid()) {
                LeaseLostException loss = lease.lossFailure();
                String why = "While waiting for other names: " + loss.getMessage();
                took(null, engine.isClosed() ? Engine.closedFailure() : new LockUnavailableException(why, loss));
                return;
            }
        }
        held.forEach(lease -> lease.startHold(terms));
        if (!result.complete(held)) {
            held.forEach(GrantLease::abandon);
        }
    }

    private void withdrawIfCancelled() {
        if (result.isCancelled()) {
            asked.forEach(answer -> answer.cancel(false));
        }
    }
}
