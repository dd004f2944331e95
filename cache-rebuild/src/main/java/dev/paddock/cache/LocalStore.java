package dev.paddock.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import dev.paddock.cache.LocalEntries.Stored;
import dev.paddock.cache.spi.Checkpoint;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** The store of {@code localOnly()}: all caches share one bounded map. */
final class LocalStore implements Store {
    private static final int ENTRY_OVERHEAD = 200;

    private final Cache<String, Stored> stored;
    private final Map<String, Saved> checkpoints = new ConcurrentHashMap<>();

    LocalStore(long maxBytes) {
        stored = Caffeine.newBuilder()
                .executor(Runnable::run)
                .maximumWeight(maxBytes)
                .weigher(LocalStore::weight)
                .expireAfter(Expiry.<String, Stored>writing(
                        (key, entry) -> Duration.ofNanos(Math.max(0, entry.expiresAt() - System.nanoTime()))))
                .build();
    }

    /** A marked entry weighs nothing, so it is never evicted. */
    private static int weight(String key, Stored entry) {
        return entry.marks().isEmpty() ? ENTRY_OVERHEAD + key.length() + entry.value().bytes.length : 0;
    }

    @Override
    public EntryStore entries(String cache, Consumer<String> onWake) {
        return new LocalEntries(stored, cache.length() + ":" + cache, onWake);
    }

    @Override
    public Checkpoint checkpoint(String name) {
        return new Checkpoint() {
            @Override
            public Optional<String> read() {
                return Optional.ofNullable(checkpoints.get(name)).map(Saved::text);
            }

            @Override
            public boolean write(long fencingToken, String text) {
                Saved offered = new Saved(fencingToken, Checks.notNull(text, "The checkpoint"));
                return offered.equals(
                        checkpoints.merge(name, offered, (old, next) -> old.token > next.token ? old : next));
            }
        };
    }

    @Override
    public boolean isAvailable() {
        return true;
    }

    @Override
    public void close() {
        stored.invalidateAll();
    }

    private record Saved(long token, String text) {}
}
