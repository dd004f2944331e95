package dev.paddock.cache;

import java.util.Map;
import java.util.Set;

/** Reads many values from the source of truth in one query. */
@FunctionalInterface
public interface BatchLoader<K, V> {
    /** Returns the values of the keys that exist. A key left out is cached as absent. */
    Map<K, V> loadAll(Set<K> keys) throws Exception;
}
