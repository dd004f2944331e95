package dev.paddock.cache.spi;

import java.time.Duration;
import java.util.function.Consumer;

/**
 * An open database transaction, as its manager describes it. Two objects for one transaction must be equal.
 *
 * <p>Inside one, a change is marked at once and finished when the transaction ends, and the transaction reads its own
 * changes. What it loads is stored only if the key has not changed since its view began; unless it is read-only, that
 * happens after its commit, and until then nobody else sees the value.
 */
public interface Transaction {
    /** How long ago the data that a query would see now was current. Zero if each statement sees the latest commit. */
    Duration viewAge();

    /** Whether the transaction cannot have uncommitted changes. */
    boolean isReadOnly();

    /**
     * Calls back once, when the transaction has ended: with true if it is known to have committed. The callback
     * blocks until the changes are finished, and does not throw.
     */
    void afterCompletion(Consumer<Boolean> callback);
}
