package dev.paddock.lock;

import dev.paddock.lock.internal.Validity;
import dev.paddock.lock.spi.LockMode;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A lease of one name. It always turns invalid before its grant is passed on or released. */
final class GrantLease implements Lease {
    private static final Object CLOSED = new Object();

    volatile Terms terms;

    private final Grant grant;
    private final Validity validity;
    private final long token;
    private volatile long since;
    private final CompletableFuture<Void> lost = new CompletableFuture<>();
    private final CompletableFuture<Void> vacated = new CompletableFuture<>();

    /** Null while open, then {@link #CLOSED} or the cause of the loss. */
    private final AtomicReference<@Nullable Object> end = new AtomicReference<>();

    private volatile @Nullable Future<?> maxHoldAlarm;

    GrantLease(Grant grant, Validity validity, Terms terms, long token) {
        this(grant, validity, terms, token, System.nanoTime());
    }

    private GrantLease(Grant grant, Validity validity, Terms terms, long token, long since) {
        this.grant = grant;
        this.validity = validity;
        this.terms = terms;
        this.token = token;
        this.since = since;
    }

    String name() {
        return grant.queue.name;
    }

    @Override
    public long fencingToken() {
        return token;
    }

    @Override
    public long fencingToken(String name) {
        if (!name().equals(name)) {
            throw notHeld(name);
        }
        return token;
    }

    static IllegalArgumentException notHeld(String name) {
        return new IllegalArgumentException(Names.subject(Names.check(name)) + " is not part of this lease");
    }

    @Override
    public boolean isValid() {
        return end.get() == null && validity.isValid() && !isPastMaxHold() && !engine().isClosed();
    }

    @Override
    public CompletionStage<Void> lost() {
        return lost.copy();
    }

    @Override
    public void close() {
        engine().awaitSettled(vacate(true));
    }

    @Override
    public CompletionStage<Void> closeAsync() {
        return engine().whenSettled(vacate(true));
    }

    @Override
    public void closeInBackground() {
        vacate(true);
    }

    /** Gives back a lease that its caller never saw, so no minimum hold applies. */
    void abandon() {
        vacate(false);
    }

    /** Closes the lease. The future has no time limit, and completes on an I/O thread. */
    CompletableFuture<Void> vacate(boolean keepMinHold) {
        noticeLapse();
        if (finish(CLOSED)) {
            long minHoldEnd = since + terms.minHold();
            if (keepMinHold && terms.minHold() > 0 && minHoldEnd - System.nanoTime() > 0) {
                engine().threads.at(minHoldEnd, this::leaveGrant);
                vacated.complete(null);
            } else {
                leaveGrant();
            }
        }
        return vacated;
    }

    @Override
    public GrantLease downgrade() {
        requireDowngradable();
        GrantLease reader = startDowngrade();
        close();
        return reader;
    }

    void requireDowngradable() {
        if (!terms.isExclusive() || end.get() == CLOSED) {
            throw new IllegalStateException(Names.subject(name()) + " is not held exclusively: nothing to downgrade");
        }
        if (!isValid()) {
            throw lossFailure();
        }
    }

    /** The read lease is safe at once, since the claim stays exclusive until the store has changed it. */
    GrantLease startDowngrade() {
        Terms read = new Terms(LockMode.READ, 0, terms.minHold(), terms.maxHold());
        GrantLease reader = new GrantLease(grant, validity, read, token, since);
        if (!finish(CLOSED)) {
            reader.lose(lossFailure());
            return reader;
        }
        grant.queue.post(() -> {
            if (reader.enterGrant()) {
                grant.leases.remove(this);
                grant.downgrade().whenComplete((done, failure) -> vacated.complete(null));
            } else {
                vacated.complete(null);
            }
        });
        return reader;
    }

    /** Another read lease under the same grant, for a thread that must not queue behind a writer waiting for it. */
    GrantLease share(Terms read) {
        GrantLease reader = new GrantLease(grant, validity, read, token);
        grant.queue.post(reader::enterGrant);
        return reader;
    }

    /** What a scope throws on finding this lease invalid. */
    LeaseLostException lossFailure() {
        noticeLapse();
        return end.get() instanceof Throwable cause
                ? new LeaseLostException(Names.subject(name()) + " was lost: " + cause.getMessage(), cause)
                : new LeaseLostException(Names.subject(name()) + " was closed inside its scope", null);
    }

    /** Puts hold limits on a lease that had none, counted from now. */
    void startHold(Terms limited) {
        since = System.nanoTime();
        terms = limited;
        watchMaxHold();
    }

    void watchMaxHold() {
        if (terms.maxHold() != Terms.FOREVER) {
            maxHoldAlarm = engine().threads.at(since + terms.maxHold(), this::noticeLapse);
        }
    }

    void lose(Throwable cause) {
        if (finish(cause)) {
            engine().threads.signal(() -> lost.complete(null));
            leaveGrant();
        }
    }

    /** Ends a lease that no caller took. */
    void discard() {
        end.set(CLOSED);
        cancelAlarm();
    }

    private void noticeLapse() {
        if (end.get() == null && !isValid()) {
            String why = isPastMaxHold() ? "its maximum hold is over" : Grant.NOT_RENEWED;
            lose(engine().isClosed() ? Engine.closedFailure() : new LeaseLostException(why, null));
        }
    }

    private boolean finish(Object how) {
        if (!end.compareAndSet(null, how)) {
            return false;
        }
        cancelAlarm();
        engine().report(listener -> listener.held(name(), how != CLOSED, System.nanoTime() - since));
        return true;
    }

    private boolean enterGrant() {
        if (grant.leases.isEmpty()) {
            lose(new LeaseLostException("the lease that it came from had ended", null));
            return false;
        }
        grant.leases.add(this);
        watchMaxHold();
        return true;
    }

    private void leaveGrant() {
        grant.queue.post(() -> grant.queue.vacate(grant, this).whenComplete((done, failure) -> vacated.complete(null)));
    }

    private void cancelAlarm() {
        Future<?> alarm = maxHoldAlarm;
        if (alarm != null) {
            alarm.cancel(false);
        }
    }

    private boolean isPastMaxHold() {
        return terms.maxHold() != Terms.FOREVER && System.nanoTime() - since >= terms.maxHold();
    }

    Engine engine() {
        return grant.queue.shard.engine;
    }

    @Override
    public String toString() {
        return Names.subject(name()) + ", token " + token + (isValid() ? "" : ", invalid");
    }
}
