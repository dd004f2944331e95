package dev.paddock.itest.chaos;

import dev.paddock.cache.BatchLoader;
import dev.paddock.cache.GuardedCache;
import dev.paddock.lock.Lease;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The locks and the cache under test. A cached value is its row's version. */
interface Subject extends AutoCloseable {
    enum Mode {
        MUTEX,
        READ,
        WRITE
    }

    interface Factory {
        Subject open(
                String lockUri, String cacheUri, boolean nearCache, BatchLoader<String, Long> loader, Journal journal);
    }

    Optional<Lease> tryAcquire(String name, Mode mode, Duration wait) throws InterruptedException;

    CompletableFuture<Optional<Lease>> tryAcquireAsync(String name, Mode mode, Duration wait);

    Optional<Long> get(String key);

    Map<String, Long> getAll(List<String> keys);

    void write(String key, GuardedCache.Write<Long, SQLException> action) throws SQLException;

    void invalidate(String key, GuardedCache.Action<SQLException> action) throws SQLException;

    void invalidate(String key);

    void clear();

    @Override
    void close();
}
