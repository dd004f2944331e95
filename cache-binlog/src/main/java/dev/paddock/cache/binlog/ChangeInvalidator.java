package dev.paddock.cache.binlog;

import static java.util.Objects.requireNonNull;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.InvalidationUnconfirmedException;
import dev.paddock.cache.binlog.ChangeEvent.RowChange;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Maps changed rows to cache keys. It invalidates a row's old and new key, adds them to the cache's Bloom filter, and
 * clears the cache when a change cannot be mapped. Thread-safe.
 *
 * <p>A change can be reported before loaders see its commit, so a key is not just deleted: for a short
 * {@linkplain Builder#hold hold}, nothing is stored under it.
 */
public final class ChangeInvalidator {
    private final Map<TableName, List<Rule>> rules;
    private final Duration hold;
    private final ClearLog log = new ClearLog();

    private ChangeInvalidator(Builder builder) {
        rules = builder.rules.entrySet().stream()
                .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, entry -> List.copyOf(entry.getValue())));
        hold = builder.hold;
    }

    /** Starts an invalidator with no tables. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Invalidates what the event changed, and returns once that is confirmed: acknowledge the message after that.
     * Repeated and reordered events do no harm. An event that clears a cache takes one hold.
     *
     * @throws dev.paddock.cache.CacheException if Redis did not confirm; pass the event again
     */
    public void accept(ChangeEvent event) {
        acceptAll(List.of(requireNonNull(event, "The event is null")));
    }

    /** Like {@link #accept}, for many events in a few round trips and at most one hold. */
    public void acceptAll(Iterable<ChangeEvent> events) {
        Invalidations all = newInvalidations();
        events.forEach(event -> collect(event, all));
        try {
            all.apply(hold);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InvalidationUnconfirmedException("Interrupted before the changes were confirmed", e);
        }
    }

    /** Clears every mapped cache: the answer to a message that was refused or lost. */
    public void clearAll() {
        accept(ChangeEvent.of(Reach.everything("a call of clearAll()")));
    }

    Invalidations newInvalidations() {
        return new Invalidations(log);
    }

    void collect(ChangeEvent event, Invalidations into) {
        for (TableName table : event.table) {
            for (Rule rule : rules.getOrDefault(table, List.of())) {
                for (RowChange change : event.rows) {
                    if (into.clears(rule.cache())) {
                        break;
                    }
                    rule.collect(table, change, into);
                }
            }
        }
        if (!event.reach.equals(Reach.NONE)) {
            rules.forEach((table, affected) -> {
                if (event.reach.includes().test(table)) {
                    affected.forEach(rule -> into.clear(rule.cache(), event.reach.cause()));
                }
            });
        }
    }

    Set<TableName> tables() {
        return rules.keySet();
    }

    Duration hold() {
        return hold;
    }

    long clears() {
        return log.count();
    }

    /** The rules as text, whatever the order in which they were declared. */
    String signature() {
        return rules.entrySet().stream()
                .flatMap(table -> table.getValue().stream()
                        .map(rule -> table.getKey() + "\t" + rule.cache().name() + "\t"
                                + rule.signature().toLowerCase(Locale.ROOT)))
                .sorted()
                .collect(Collectors.joining("\n"));
    }

    /** Declares tables, each as {@code database.table} in any letter case. A table or a cache may appear many times. */
    public static final class Builder {
        private final Map<TableName, List<Rule>> rules = new HashMap<>();
        private Duration hold = Duration.ofMillis(200);

        private Builder() {}

        /**
         * Maps each row of the table to a key of the cache.
         *
         * @param key gives the row's key, or null if it has none. It must not block. If it throws, the cache is cleared.
         */
        public <K> Builder table(String table, GuardedCache<K, ?> cache, Function<Row, ? extends @Nullable K> key) {
            return add(table, new Rule.Keyed<>(cache, "", requireNonNull(key, "The key function is null")));
        }

        /** Maps each row of the table to the key in one column, read by the {@link Row} getter for the key type. */
        public <K> Builder column(String table, String column, GuardedCache<K, ?> cache) {
            return column(
                    table,
                    column,
                    cache,
                    requireNonNull(cache, "The cache is null").keyType());
        }

        /** Like {@link #column(String, String, GuardedCache)}, for a cache whose declared key type is wider. */
        public <K> Builder column(String table, String column, GuardedCache<K, ?> cache, Class<? extends K> keyType) {
            String name = columnName(column);
            return add(table, new Rule.Keyed<>(cache, name, Row.getter(name, keyType)));
        }

        /**
         * Clears the caches when a row of the parent table is deleted or updated. The rows that a foreign key's cascade
         * changes are not in the log.
         */
        public Builder cascade(String parent, GuardedCache<?, ?>... caches) {
            return cascade(parent, List.of(), caches);
        }

        /** Like {@link #cascade(String, GuardedCache...)}, but an update counts only if it changes one of the columns. */
        public Builder cascade(String parent, List<String> referencedColumns, GuardedCache<?, ?>... caches) {
            if (caches.length == 0) {
                throw new IllegalArgumentException("The cascade from " + parent + " has no cache: name those to clear");
            }
            List<String> columns =
                    referencedColumns.stream().map(Builder::columnName).toList();
            for (GuardedCache<?, ?> cache : caches) {
                add(parent, new Rule.Cascade(cache, columns));
            }
            return this;
        }

        /**
         * The longest time from an event to its commit being visible, for which a changed key is not cached. Default:
         * 200 ms. A {@link BinlogFollower} asks the server instead, where it can.
         */
        public Builder hold(Duration hold) {
            if (requireNonNull(hold, "hold is null").compareTo(Duration.ofMillis(1)) < 0
                    || hold.compareTo(Duration.ofMinutes(1)) > 0) {
                throw new IllegalArgumentException("hold is " + hold + ": give a duration between 1 ms and 1 minute");
            }
            this.hold = hold;
            return this;
        }

        /** Builds the invalidator. */
        public ChangeInvalidator build() {
            if (rules.isEmpty()) {
                throw new IllegalStateException("No table is mapped: call table(...), column(...) or cascade(...)");
            }
            return new ChangeInvalidator(this);
        }

        private Builder add(String table, Rule rule) {
            requireNonNull(rule.cache(), "The cache is null");
            rules.computeIfAbsent(TableName.parse(table), any -> new ArrayList<>())
                    .add(rule);
            return this;
        }

        private static String columnName(String column) {
            String name = requireNonNull(column, "The column is null").strip().replaceAll("^`(.*)`$", "$1");
            if (name.isEmpty()) {
                throw new IllegalArgumentException("The column's name is empty: give one such as \"id\"");
            }
            return name;
        }
    }
}
