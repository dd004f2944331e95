package dev.paddock.lock.spi;

import dev.paddock.lock.LockStatus;
import java.util.concurrent.CompletionStage;

/**
 * A backend: a first-come queue of claims per name, kept in a store. The engine above it owns validation, deadlines,
 * retries, the renewal schedule and the queue of local callers.
 *
 * <p>Rules for every method here and in {@link Claim}:
 *
 * <ul>
 *   <li>Never block and never throw. Calls come from any thread, the backend's own I/O threads included.
 *   <li>Calls about one name take effect in call order while the store is healthy: a claim or an inspection made after
 *       a release does not meet the released claim.
 *   <li>Complete stages and call listeners with no lock held, since the engine may call straight back.
 * </ul>
 *
 * <p>Claims are served in arrival order. An exclusive claim is granted when no claim is ahead of it. A shared claim is
 * granted when no exclusive claim is ahead of it and, for a permit, fewer claims than its {@code permits} are.
 */
public interface LockStore extends AutoCloseable {
    /** The settings in force. The lease may differ from the one asked for, if the store negotiates it. */
    LockSettings settings();

    /**
     * Asks for a name, and reports to the listener. A queued claim stays alive and finds its grant by itself, also
     * when a wake-up is lost. The engine releases every claim exactly once, whatever became of it.
     */
    Claim claim(ClaimRequest request, ClaimListener listener);

    /** The granted claims of a name, and the number of queued ones, this process's included. */
    CompletionStage<LockStatus> inspect(String name);

    /**
     * Makes the next renewal of each claim that is granted now answer false. Completes once those claims are gone: each
     * is released by its holder or removed when its lease has passed, never sooner, so that exclusion holds. Fails
     * in bounded time if the store stops answering.
     *
     * @return whether any claim was granted
     */
    CompletionStage<Boolean> revoke(String name);

    /**
     * Stops all threads and connections that the store made. The engine has released every claim and waited for that,
     * so this does not wait for the server.
     */
    @Override
    void close();
}
