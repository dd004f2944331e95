package dev.paddock.lock.spi;

/** What became of a claim. Calls after the claim's release, and repeated calls, are ignored. */
public interface ClaimListener {
    /**
     * The claim is granted.
     *
     * @param number below 2<sup>57</sup>; for an exclusive claim, larger than that of every earlier grant of the name
     * @param confirmedAt a {@link System#nanoTime()} from which the store surely keeps the claim for a lease: when the
     *     latest request that proves so was <em>sent</em>. If that is long ago, the engine renews before using the grant.
     */
    void granted(long number, long confirmedAt);

    /** Someone holds the name or is ahead. The claim now waits if it asked to queue, and is over otherwise. */
    void busy();

    /**
     * The claim is lost or its fate unknown, before or after its grant: a timeout, an expired session, a store that cannot
     * grant yet. The engine releases it, tells its holders, and claims again while callers wait.
     */
    void failed(Throwable cause);

    /** Like {@link #failed}, for a cause that trying again cannot cure, such as a missing permission. */
    void refused(Throwable cause);
}
