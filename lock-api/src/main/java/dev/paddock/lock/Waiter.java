package dev.paddock.lock;

import dev.paddock.lock.LockListener.Outcome;
import dev.paddock.lock.Patience.WhenBusy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One caller's wait for one name. Its state belongs to its shard. */
final class Waiter {
    final String name;
    final Terms terms;
    final Patience patience;

    /** The lease, or null for a busy name. */
    final CompletableFuture<@Nullable GrantLease> result = new CompletableFuture<>();

    /** Whether it found callers of this process ahead of it, so that more than the store's answer is to wait for. */
    volatile boolean behindOthers;

    private final Engine engine;
    private @Nullable Future<?> alarm;
    private boolean ended;

    Waiter(Engine engine, String name, Terms terms, Patience patience) {
        this.engine = engine;
        this.name = name;
        this.terms = terms;
        this.patience = patience;
    }

    void setAlarm(long time, Runnable task) {
        clearAlarm();
        alarm = engine.threads.at(time, task);
    }

    /** Returns false if the caller has left. */
    boolean admit(GrantLease lease) {
        end(Outcome.ACQUIRED);
        return result.complete(lease);
    }

    void busy(@Nullable LockStatus status) {
        if (patience.whenBusy() == WhenBusy.EXPLAIN) {
            fail(Outcome.BUSY, new LockTimeoutException(after("is busy") + (status == null ? "" : ": " + status)));
            return;
        }
        end(Outcome.BUSY);
        result.complete(null);
    }

    void unavailable(@Nullable Throwable cause) {
        String reason = cause == null || cause.getMessage() == null ? "the store did not answer" : cause.getMessage();
        fail(Outcome.UNAVAILABLE, new LockUnavailableException(after("is unavailable") + ": " + reason, cause));
    }

    void refused(Throwable cause) {
        fail(
                Outcome.UNAVAILABLE,
                new LockException(Names.subject(name) + " was refused: " + cause.getMessage(), cause));
    }

    void closed() {
        fail(Outcome.CANCELLED, Engine.closedFailure());
    }

    void cancelled() {
        end(Outcome.CANCELLED);
    }

    private void fail(Outcome outcome, RuntimeException failure) {
        end(outcome);
        result.completeExceptionally(failure);
    }

    private void clearAlarm() {
        if (alarm != null) {
            alarm.cancel(false);
            alarm = null;
        }
    }

    /** Tells the listeners once, and before the caller, which may read a meter next. */
    private void end(Outcome outcome) {
        clearAlarm();
        if (!ended && (outcome == Outcome.ACQUIRED || patience.whenBusy() != WhenBusy.PROBE)) {
            engine.report(listener -> listener.waited(name, outcome, waited()));
        }
        ended = true;
    }

    private String after(String state) {
        return Names.subject(name) + " " + state + " after " + TimeUnit.NANOSECONDS.toMillis(waited()) + " ms";
    }

    private long waited() {
        return System.nanoTime() - patience.start();
    }
}
