package dev.paddock.lock.redis;

import dev.paddock.lock.redis.Request.Kind;
import dev.paddock.lock.spi.Claim;
import dev.paddock.lock.spi.ClaimListener;
import dev.paddock.redis.RedisFailure;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;

/**
 * One claim. While it is queued, a poll keeps it alive and finds a grant whose wake-up was lost.
 *
 * <p>A grant does not extend a queued claim's expiry, so the latest confirmed acquire or poll proves how long it lasts,
 * and a wake-up can be used without a further round trip, however late it comes.
 */
final class RedisClaim implements Claim {
    private static final CompletableFuture<?> NOT_ASKED = CompletableFuture.completedFuture(true);

    private final RedisStore store;
    private final Lane lane;
    private final long serial;
    private final Request acquire;
    private final ClaimListener listener;

    private volatile long confirmedAt = System.nanoTime();

    /** Neither granted nor over. Guarded by this. */
    private boolean asking = true;

    /** The store is known to hold nothing of this claim. */
    private volatile boolean absent;

    /** Completes when the acquire has been answered or has failed. */
    private volatile CompletableFuture<?> asked = NOT_ASKED;

    private volatile boolean awaitingReply = true;
    private volatile boolean hurried;
    private volatile boolean lastPollFailed;
    private volatile long pollAt;

    RedisClaim(RedisStore store, Lane lane, long serial, Request acquire, ClaimListener listener) {
        this.store = store;
        this.lane = lane;
        this.serial = serial;
        this.acquire = acquire;
        this.listener = listener;
    }

    void start() {
        long sentAt = confirmedAt;
        asked = lane.submit(acquire).whenComplete((result, failure) -> {
            if (failure != null) {
                absent = !acquire.sent;
                fail(RedisFailure.of(failure));
            } else if (result instanceof Long answer && answer < 0 && acquire.kind == Kind.TRY) {
                absent = true;
                listener.busy();
            } else {
                answered(result, sentAt);
            }
        });
    }

    /** The store has granted this claim. */
    void granted(long number) {
        if (stopAsking()) {
            listener.granted(number, confirmedAt);
        }
    }

    /** Polls as soon as possible, since a wake-up may have been missed. */
    void hurry() {
        hurried = true;
    }

    /** Called by one thread only. */
    void pollIfDue(long now) {
        if (awaitingReply || !(hurried || now - pollAt >= 0)) {
            return;
        }
        awaitingReply = true;
        hurried = false;
        lane.submit(request(Kind.POLL)).whenComplete((result, failure) -> {
            if (failure == null) {
                lastPollFailed = false;
                answered(result, now);
            } else if (lastPollFailed) {
                fail(RedisFailure.of(failure));
            } else {
                // One broken connection does not cost the place in the queue.
                lastPollFailed = true;
                hurried = true;
                awaitingReply = false;
            }
        });
    }

    private void answered(Object result, long sentAt) {
        if (!(result instanceof Long answer)) {
            fail((RedisFailure) result);
        } else if (answer == 0) {
            fail(new RedisFailure(RedisFailure.Kind.UNAVAILABLE, "Redis no longer has the queued request", null));
        } else {
            confirmedAt = sentAt;
            if (answer > 0) {
                granted(answer);
            } else {
                pollAt = System.nanoTime() + Math.min(store.pollNanos, TimeUnit.MILLISECONDS.toNanos(-answer));
                awaitingReply = false;
                listener.busy();
            }
        }
    }

    /** Ignored once a wake-up has granted the claim: from then on its renewals tell. */
    private void fail(RedisFailure failure) {
        if (!stopAsking()) {
            return;
        }
        if (failure.kind() == RedisFailure.Kind.REFUSED) {
            listener.refused(failure);
        } else {
            listener.failed(failure);
        }
    }

    private boolean stopAsking() {
        synchronized (this) {
            if (!asking) {
                return false;
            }
            asking = false;
        }
        store.stopWaiting(serial);
        return true;
    }

    @Override
    public CompletionStage<Boolean> renew() {
        return lane.submit(request(Kind.RENEW)).thenApply(result -> (Long) Lane.require(result) == 1);
    }

    @Override
    public CompletionStage<Void> downgrade() {
        return insist(Kind.DOWNGRADE);
    }

    @Override
    public CompletionStage<Void> release() {
        stopAsking();
        return absent ? CompletableFuture.completedFuture(null) : insist(Kind.RELEASE);
    }

    private CompletionStage<Void> insist(Kind kind) {
        Request request = request(kind);
        CompletableFuture<Void> done = new CompletableFuture<>();
        // A debt keeps no order, so it must not arise while the acquire is still on its way.
        lane.submit(request)
                .whenComplete((result, failure) -> asked.whenComplete((answer, unanswered) -> {
                    if (absent) {
                        done.complete(null);
                    } else {
                        lane.settle(request, done, result);
                    }
                }));
        return done;
    }

    private Request request(Kind kind) {
        return new Request(kind, acquire.key, acquire.owner);
    }
}
