package dev.paddock.lock;

import dev.paddock.lock.Patience.WhenBusy;
import dev.paddock.lock.spi.ClaimRequest;
import dev.paddock.lock.spi.LockMode;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This process's callers of one name, in arrival order. Its state belongs to its shard.
 *
 * <p>The first waiter is served by a grant whose turn is open (see {@link Grant}). If there is none, one claim stands
 * in the store's queue for all the waiters. A claim that fails is made again after a pause, while anyone waits.
 *
 * <p>A grant that had to queue for its turn also serves those who stand behind waiters of another mode. Otherwise every
 * local writer would end a read turn, and each few callers would wait for all other processes. The next claim is still
 * made for the first waiter, so the turn's bound is all that it loses.
 *
 * <p>A waiter whose wait has ended is <em>overdue</em>. It is told "busy" only on evidence: a local holder, or the
 * store's word. While a claim is unanswered there is none, so the waiter stays, until the store timeout makes it
 * "unavailable". A wait of zero is the same thing, overdue from the start.
 */
final class NameQueue {
    private static final Logger LOG = LoggerFactory.getLogger(NameQueue.class);
    private static final long RETRY_NANOS = 100_000_000;
    private static final int LOOK_AHEAD = 64;

    final Shard shard;
    final String name;

    private final Engine engine;
    private final Set<Waiter> waiters = new LinkedHashSet<>(2);
    private final Set<Grant> grants = new LinkedHashSet<>(2);
    /** Those of the waiters that are overdue, by the kind of hold they want: evidence against one is against all. */
    private final Map<Terms, Set<Waiter>> overdue = new HashMap<>();

    private @Nullable Grant newest;
    private @Nullable Grant pending;
    private @Nullable Throwable lastFailure;
    private @Nullable CompletableFuture<LockStatus> inspection;
    private boolean pausing;

    NameQueue(Shard shard, String name) {
        this.shard = shard;
        this.engine = shard.engine;
        this.name = name;
    }

    /** Runs a step, and then whatever it made possible. */
    void post(Runnable step) {
        shard.post(() -> {
            step.run();
            advance();
        });
    }

    // Callers.

    void arrive(Waiter waiter) {
        waiter.behindOthers = !waiters.isEmpty() || !grants.isEmpty();
        waiters.add(waiter);
        boolean waits = waiter.patience.waitEnd() - System.nanoTime() > 0;
        if (!waits) {
            markOverdue(waiter);
        }
        advance();
        if (!waiters.contains(waiter)) {
            return;
        }
        if (waits) {
            waiter.setAlarm(waiter.patience.waitEnd(), () -> post(() -> waitEnded(waiter)));
        } else {
            awaitStore(waiter);
        }
    }

    void leave(Waiter waiter) {
        remove(waiter);
        waiter.cancelled();
        advance();
    }

    private void waitEnded(Waiter waiter) {
        if (waiters.contains(waiter)) {
            markOverdue(waiter);
            awaitStore(waiter);
        }
    }

    private void awaitStore(Waiter waiter) {
        waiter.setAlarm(
                waiter.patience.hardEnd(),
                () -> post(() -> {
                    if (remove(waiter)) {
                        waiter.unavailable(lastFailure);
                    }
                }));
    }

    /** A lease has turned invalid. The stage completes when its grant is passed on or released. */
    CompletionStage<Void> vacate(Grant grant, GrantLease lease) {
        // Leases that were lost together with their grant are no longer listed, and whoever ended it releases it.
        return grant.leases.remove(lease) ? serve(grant) : CompletableFuture.completedFuture(null);
    }

    // Grants.

    void granted(Grant grant) {
        pending = null;
        lastFailure = null;
        newest = grant;
        grants.add(grant);
        serve(grant);
    }

    void foundBusy(Grant grant, boolean queued) {
        lastFailure = null;
        if (!queued) {
            drop(grant);
        }
        for (Waiter waiter : takeOverdue()) {
            turnAway(waiter, true);
        }
    }

    void failed(Grant grant, Throwable cause) {
        if (grant == pending) {
            LOG.debug("{} could not be claimed", Names.subject(name), cause);
            lastFailure = cause;
            takeOverdue().forEach(waiter -> waiter.unavailable(cause));
            pausing = true;
            engine.threads.at(System.nanoTime() + RETRY_NANOS, () -> post(() -> pausing = false));
        } else if (!grant.leases.isEmpty()) {
            engine.noteLoss(name, cause);
            grant.loseLeases(cause);
        }
        drop(grant);
    }

    void refused(Grant grant, Throwable cause) {
        if (grant == pending) {
            take(waiters).forEach(waiter -> waiter.refused(cause));
        }
        failed(grant, cause);
    }

    // The engine.

    void sweep(long now) {
        for (Grant grant : grants.toArray(new Grant[0])) {
            grant.maintain(now);
        }
        advance();
    }

    /** Fails the waiters and invalidates the leases, but keeps the grants until {@link #releaseAll}. */
    void shutDown(Throwable cause) {
        take(waiters).forEach(Waiter::closed);
        grants.forEach(grant -> grant.loseLeases(cause));
        advance();
    }

    void releaseAll() {
        List.copyOf(grants).forEach(this::drop);
        advance();
    }

    /** The store's view, with this process's one queued claim replaced by its waiters. */
    CompletableFuture<LockStatus> inspect() {
        int more = waiters.size() - (pending != null && pending.state != Grant.State.CONFIRMING ? 1 : 0);
        return engine.threads
                .within(engine.timeoutNanos, engine.store.inspect(name))
                .thenApply(status -> new LockStatus(status.holders(), Math.max(status.waiting() + more, 0)));
    }

    void advance() {
        if (newest != null && !waiters.isEmpty()) {
            serve(newest);
        }
        if (!overdue.isEmpty()) {
            settleOverdue();
        }
        Waiter first = first();
        if (pending != null && (first == null || !pending.fits(first.terms))) {
            drop(pending);
        }
        if (first == null) {
            if (grants.isEmpty()) {
                shard.forget(this);
            }
        } else if (pending == null && !pausing && !awaitsPass(first)) {
            boolean queue = first.patience.waitEnd() - System.nanoTime() > 0;
            pending = new Grant(this, new ClaimRequest(name, first.terms.mode(), first.terms.permits(), queue));
        }
    }

    /** A permit's caller does not wait for one holder to leave, since another permit may be free. */
    private boolean awaitsPass(Waiter waiter) {
        return waiter.terms.isExclusive() && newest != null && newest.isOpenTo(waiter.terms);
    }

    /** Admits the waiters that the grant can take, and releases it if that leaves it unused. */
    private CompletionStage<Void> serve(Grant grant) {
        for (Waiter next; grant.hasRoom() && (next = nextFor(grant)) != null && grant.isOpenTo(next.terms); ) {
            remove(next);
            grant.admit(next);
        }
        return grant.leases.isEmpty() ? drop(grant) : CompletableFuture.completedFuture(null);
    }

    private @Nullable Waiter nextFor(Grant grant) {
        int left = grant.wasQueued ? LOOK_AHEAD : 1;
        for (Waiter waiter : waiters) {
            if (grant.fits(waiter.terms)) {
                return waiter;
            }
            if (--left == 0) {
                break;
            }
        }
        return null;
    }

    private CompletionStage<Void> drop(Grant grant) {
        grants.remove(grant);
        if (grant == newest) {
            newest = null;
        }
        if (grant == pending) {
            pending = null;
        }
        return grant.release();
    }

    private void settleOverdue() {
        boolean queued = pending != null && pending.state == Grant.State.QUEUED;
        for (Terms kind : List.copyOf(overdue.keySet())) {
            boolean heldHere = isHeldAgainst(kind);
            if (heldHere || queued) {
                // The store said "busy" some time ago. After a real wait, check that it still answers.
                take(overdue.getOrDefault(kind, Set.of()))
                        .forEach(waiter -> turnAway(waiter, heldHere || !waiter.patience.waits()));
            }
        }
    }

    private boolean isHeldAgainst(Terms terms) {
        if (grants.isEmpty()) {
            return false;
        }
        Grant any = grants.iterator().next();
        boolean full = terms.mode() == LockMode.PERMIT && grants.size() >= terms.permits();
        return (terms.isExclusive() || any.mode.isExclusive() || full)
                && any.validity().isValid();
    }

    private void markOverdue(Waiter waiter) {
        overdue.computeIfAbsent(waiter.terms.withoutHolds(), kind -> new LinkedHashSet<>(2))
                .add(waiter);
    }

    private List<Waiter> takeOverdue() {
        return take(overdue.values().stream().flatMap(Set::stream).toList());
    }

    private List<Waiter> take(Collection<Waiter> some) {
        List<Waiter> taken = List.copyOf(some);
        taken.forEach(this::remove);
        return taken;
    }

    private boolean remove(Waiter waiter) {
        if (!overdue.isEmpty()) {
            overdue.computeIfPresent(
                    waiter.terms.withoutHolds(),
                    (kind, alike) -> alike.remove(waiter) && alike.isEmpty() ? null : alike);
        }
        return waiters.remove(waiter);
    }

    private void turnAway(Waiter waiter, boolean surelyBusy) {
        if (surelyBusy && waiter.patience.whenBusy() != WhenBusy.EXPLAIN) {
            waiter.busy(null);
            return;
        }
        // A later step, so that the store is asked after an unwanted claim has been withdrawn.
        post(() -> {
            if (inspection == null || inspection.isDone()) {
                inspection = inspect();
            }
            engine.threads
                    .within(waiter.patience.hardEnd() - System.nanoTime(), inspection)
                    .whenComplete((status, failure) -> shard.post(() -> {
                        if (failure == null || surelyBusy) {
                            waiter.busy(status);
                        } else {
                            waiter.unavailable(Engine.unwrap(failure));
                        }
                    }));
        });
    }

    private @Nullable Waiter first() {
        return waiters.isEmpty() ? null : waiters.iterator().next();
    }
}
