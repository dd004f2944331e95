package dev.paddock.lock;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Takes several names, all or none. It first tries them all at once without waiting, which costs one round trip when
 * they are free. It keeps only the leading run of those, and waits for the rest one by one: whoever waits for a name
 * holds only smaller ones, so there is no cycle.
 */
final class MultiAcquisition {
    private final CompletableFuture<@Nullable List<GrantLease>> result = new CompletableFuture<>();
    private final List<GrantLease> held = new ArrayList<>();
    private final Engine engine;
    private final List<String> names;
    private final Terms terms;
    private final Patience patience;
    private volatile @Nullable CompletableFuture<?> current;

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
        acquisition.tryAll();
        return acquisition.result;
    }

    private void tryAll() {
        Patience probe = patience.probe();
        List<CompletableFuture<@Nullable GrantLease>> tries = new ArrayList<>();
        names.forEach(name -> tries.add(engine.acquire(name, terms, probe)));
        result.whenComplete((leases, failure) -> cancelCurrentIfAbandoned());
        CompletableFuture.allOf(tries.toArray(CompletableFuture<?>[]::new)).whenComplete((all, failure) -> {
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
            takeNext();
        });
    }

    private void takeNext() {
        if (result.isDone() || held.size() == names.size()) {
            finish();
            return;
        }
        CompletableFuture<@Nullable GrantLease> next = engine.acquire(names.get(held.size()), terms, patience);
        current = next;
        cancelCurrentIfAbandoned();
        // Asynchronous, so that a long list of free names does not grow the stack.
        next.whenCompleteAsync(this::took, task -> {
            if (!engine.threads.soon(task)) {
                task.run();
            }
        });
    }

    private void took(@Nullable GrantLease lease, @Nullable Throwable failure) {
        if (lease != null) {
            held.add(lease);
            takeNext();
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
                took(null, new LockUnavailableException("While waiting for other names: " + loss.getMessage(), loss));
                return;
            }
        }
        if (!result.complete(held)) {
            held.forEach(GrantLease::abandon);
        }
    }

    private void cancelCurrentIfAbandoned() {
        CompletableFuture<?> waiting = current;
        if (waiting != null && result.isCancelled()) {
            waiting.cancel(false);
        }
    }
}
