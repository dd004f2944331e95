package dev.paddock.cache;

import org.jspecify.annotations.Nullable;

/** A change in progress. Until it ends nothing is cached under its keys. It may be ended on any thread. */
public interface Change<V> extends AutoCloseable {
    /**
     * Ends the change after its commit, and caches the value. Null invalidates.
     *
     * @throws InvalidationUnconfirmedException if Redis does not confirm
     * @throws IllegalStateException if the change has already ended
     */
    void committed(@Nullable V value);

    /**
     * Ends the change by invalidating, unless it has already ended.
     *
     * @throws InvalidationUnconfirmedException if Redis does not confirm
     */
    @Override
    void close();
}
