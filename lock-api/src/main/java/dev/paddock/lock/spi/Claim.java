package dev.paddock.lock.spi;

import java.util.concurrent.CompletionStage;

/** One request in a store's queue, from asking to release. */
public interface Claim {
    /**
     * Extends a granted claim. True: it was held without a break, and the store keeps it for a lease counted from this
     * call. False: it is gone or revoked. A failure: unknown. The stage must complete in bounded time.
     */
    CompletionStage<Boolean> renew();

    /**
     * Turns a granted exclusive claim into a read claim in the same place of the queue. Until that succeeds the claim
     * stays exclusive; the backend keeps trying until it is released.
     */
    CompletionStage<Void> downgrade();

    /**
     * Removes the claim in whatever state it is: unsent, in flight, queued, granted or lost. The stage completes when
     * nothing of it is left, at once for a claim that never stood in the store. After a failure the backend keeps trying
     * until the store answers or has surely dropped the claim.
     */
    CompletionStage<Void> release();
}
