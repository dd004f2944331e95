package dev.paddock.bench;

import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One process's view of one cache, in any library. Scenarios ask a library only for what it has. */
interface CacheClient<V> {
    /**
     * A cache that several clients share.
     *
     * @param nearEntries zero for no near cache
     */
    record Spec<V>(String name, Class<V> type, int nearEntries, Function<Long, V> loader) {}

    /** Reads, and loads on a miss. */
    @Nullable
    V get(Long key);

    /** Reads cached keys. The values come in any order. */
    default Collection<V> getAll(List<Long> keys) {
        throw new UnsupportedOperationException();
    }

    /** Commits, and returns once Redis has the new value. */
    default void write(Long key, Supplier<V> commit) {
        throw new UnsupportedOperationException();
    }
}
