package dev.paddock.cache;

import org.jspecify.annotations.Nullable;

/** Reads one value from the source of truth. */
@FunctionalInterface
public interface Loader<K, V> {
    /** Returns the key's value, or null if there is no such row. */
    @Nullable
    V load(K key) throws Exception;
}
