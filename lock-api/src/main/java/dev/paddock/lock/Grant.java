package dev.paddock.lock;

import dev.paddock.lock.internal.Validity;
import dev.paddock.lock.spi.Claim;
import dev.paddock.lock.spi.ClaimListener;
import dev.paddock.lock.spi.ClaimRequest;
import dev.paddock.lock.spi.LockMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * One claim in the store and the local leases under it. Its state belongs to its shard.
 *
 * <pre>
 * ASKED ──> QUEUED ──> CONFIRMING ──> HELD ──> OVER      any state may be skipped
 * </pre>
 *
 * A grant whose last confirmation is old is renewed before use (CONFIRMING), so every lease starts with at least half
 * a term ahead of it. For one <em>turn</em>, at most 64 leases or 10 ms, a grant serves local callers with no round
 * trip: one after another, or together if they read. A token is the grant's number followed by six bits that count
 * those leases.
 */
final class Grant implements ClaimListener {
    static final String NOT_RENEWED = "it was not renewed in time";

    private static final int PASS_BITS = 6;
    private static final long TURN_NANOS = 10_000_000;

    enum State {
        ASKED,
        QUEUED,
        CONFIRMING,
        HELD,
        OVER
    }

    final NameQueue queue;
    final List<GrantLease> leases = new ArrayList<>(1);
    State state = State.ASKED;
    LockMode mode;
    boolean wasQueued;

    private final Engine engine;
    private final ClaimRequest request;
    private final Claim claim;
    private @Nullable Validity validity;
    private long number;
    private long confirmedAt;
    private long turnEnd;
    private int passes;
    private boolean renewing;

    Grant(NameQueue queue, ClaimRequest request) {
        this.queue = queue;
        this.engine = queue.shard.engine;
        this.request = request;
        this.mode = request.mode();
        this.claim = engine.store.claim(request, this);
        engine.claimMade();
    }

    @Override
    public void granted(long number, long confirmedAt) {
        queue.post(() -> {
            if (state == State.ASKED || state == State.QUEUED) {
                this.number = number;
                confirm(confirmedAt);
            }
        });
    }

    @Override
    public void busy() {
        queue.post(() -> {
            if (state == State.ASKED) {
                state = State.QUEUED;
                wasQueued = true;
                queue.foundBusy(this, request.queue());
            }
        });
    }

    @Override
    public void failed(Throwable cause) {
        queue.post(() -> queue.failed(this, cause));
    }

    @Override
    public void refused(Throwable cause) {
        queue.post(() -> queue.refused(this, cause));
    }

    private void confirm(long sentAt) {
        confirmedAt = sentAt;
        Duration term = engine.lease();
        long now = System.nanoTime();
        if (now - sentAt > term.toNanos() / 2) {
            state = State.CONFIRMING;
            renew();
        } else {
            validity = new Validity(sentAt, term);
            turnEnd = now + TURN_NANOS;
            state = State.HELD;
            queue.granted(this);
        }
    }

    /** Renews a held grant after a third of its term, and reports it once the term has run out. */
    void maintain(long now) {
        if (!validity().isValid()) {
            queue.failed(this, new LeaseLostException(NOT_RENEWED, null));
        } else if (!renewing && now - confirmedAt > engine.lease().toNanos() / 3) {
            renew();
        }
    }

    private void renew() {
        renewing = true;
        long sentAt = System.nanoTime();
        claim.renew().whenComplete((kept, failure) -> queue.post(() -> renewed(sentAt, kept, failure)));
    }

    private void renewed(long sentAt, @Nullable Boolean kept, @Nullable Throwable failure) {
        renewing = false;
        if (failure != null) {
            // Unknown: the term stays as it was, and the next sweep tries again.
            if (state == State.CONFIRMING) {
                queue.failed(this, failure);
            }
        } else if (!Boolean.TRUE.equals(kept)) {
            queue.failed(this, new LeaseLostException("it is gone from the store, or was released by force", null));
        } else if (state == State.CONFIRMING) {
            confirm(sentAt);
        } else if (state == State.HELD && validity().extend(sentAt, engine.lease())) {
            confirmedAt = sentAt;
        }
    }

    Validity validity() {
        return Objects.requireNonNull(validity);
    }

    boolean fits(Terms terms) {
        return terms.fits(mode, request.permits());
    }

    /** Whether this grant may serve such a caller, now or when its present holder has left. */
    boolean isOpenTo(Terms terms) {
        if (state != State.HELD || !fits(terms)) {
            return false;
        }
        if (passes == 0) {
            return validity().isValid();
        }
        long now = System.nanoTime();
        return passes < 1 << PASS_BITS
                && turnEnd - now > 0
                && now - confirmedAt < engine.lease().toNanos() / 2
                && validity().isValid();
    }

    boolean hasRoom() {
        return leases.isEmpty() || mode == LockMode.READ;
    }

    void admit(Waiter waiter) {
        GrantLease lease = new GrantLease(this, validity(), waiter.terms, number << PASS_BITS | passes++);
        leases.add(lease);
        lease.watchMaxHold();
        if (!waiter.admit(lease)) {
            lease.discard();
            leases.remove(lease);
        }
    }

    CompletionStage<Void> downgrade() {
        mode = LockMode.READ;
        return claim.downgrade();
    }

    /** Turns every lease invalid and tells its holder. */
    void loseLeases(Throwable cause) {
        leases.forEach(lease -> lease.lose(cause));
        validity().revoke();
        leases.clear();
    }

    CompletionStage<Void> release() {
        if (state == State.OVER) {
            return CompletableFuture.completedFuture(null);
        }
        state = State.OVER;
        if (validity != null) {
            validity.revoke(); // For a shared lease that is still on its way here.
        }
        return claim.release().whenComplete((done, failure) -> engine.claimGone());
    }
}
