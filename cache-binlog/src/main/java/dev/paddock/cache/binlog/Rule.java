package dev.paddock.cache.binlog;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.binlog.ChangeEvent.RowChange;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** How the rows of one table bear on one cache. */
sealed interface Rule {
    GuardedCache<?, ?> cache();

    void collect(TableName table, RowChange change, Invalidations into);

    /** The same on every node that declares this rule. */
    String signature();

    /**
     * A row has a key in the cache.
     *
     * @param column the key's column, or empty if a function gives the key
     */
    record Keyed<K>(GuardedCache<K, ?> cache, String column, Function<Row, ? extends @Nullable K> key) implements Rule {
        @Override
        public void collect(TableName table, RowChange change, Invalidations into) {
            try {
                mark(change.before(), into);
                mark(change.after(), into);
            } catch (RuntimeException e) {
                into.clear(cache, "a row of " + table + " that gave no key (" + e + ")");
            }
        }

        private void mark(@Nullable Row row, Invalidations into) {
            if (row != null) {
                into.mark(cache, key.apply(row));
            }
        }

        @Override
        public String signature() {
            return "key " + column;
        }
    }

    /** A delete, or an update of a referenced column, changes other rows unseen. With no columns, any update does. */
    record Cascade(GuardedCache<?, ?> cache, List<String> referenced) implements Rule {
        @Override
        public void collect(TableName table, RowChange change, Invalidations into) {
            Row before = change.before();
            Row after = change.after();
            if (before != null
                    && (after == null
                            || referenced.isEmpty()
                            || !referenced.stream().allMatch(column -> before.agrees(after, column)))) {
                into.clear(cache, "a change that may cascade from " + table);
            }
        }

        @Override
        public String signature() {
            return "cascade " + String.join(",", referenced);
        }
    }
}
