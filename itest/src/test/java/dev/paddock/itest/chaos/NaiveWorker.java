package dev.paddock.itest.chaos;

import dev.paddock.cache.BatchLoader;
import dev.paddock.cache.CacheLoadException;
import dev.paddock.cache.GuardedCache;
import dev.paddock.lock.Lease;
import io.lettuce.core.RedisClient;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.async.RedisAsyncCommands;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;

/** A worker with the textbook lock (SET NX PX, then DEL) and the textbook cache-aside (commit, then DEL). */
public final class NaiveWorker implements Subject {
    private final RedisClient client;
    private final RedisAsyncCommands<String, String> redis;
    private final BatchLoader<String, Long> loader;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    private NaiveWorker(String uri, BatchLoader<String, Long> loader) {
        this.client = RedisClient.create(uri);
        this.redis = client.connect().async();
        this.loader = loader;
    }

    public static void main(String[] args) throws Exception {
        Worker.run(args, (lockUri, cacheUri, nearCache, loader, journal) -> new NaiveWorker(cacheUri, loader));
    }

    @Override
    public Optional<Lease> tryAcquire(String name, Mode mode, Duration wait) throws InterruptedException {
        long deadline = System.nanoTime() + wait.toNanos();
        SetArgs ifFree = SetArgs.Builder.nx().px(Settings.duration(Settings.LEASE));
        try {
            while (redis.set("lock:" + name, "taken", ifFree).get() == null) {
                if (System.nanoTime() - deadline >= 0) {
                    return Optional.empty();
                }
                Thread.sleep(10);
            }
            return Optional.of(new NaiveLease(name, redis.incr("token").get()));
        } catch (ExecutionException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public CompletableFuture<Optional<Lease>> tryAcquireAsync(String name, Mode mode, Duration wait) {
        CompletableFuture<Optional<Lease>> result = new CompletableFuture<>();
        threads.submit(() -> result.complete(tryAcquire(name, mode, wait)));
        return result;
    }

    @Override
    public Optional<Long> get(String key) {
        return Optional.ofNullable(getAll(List.of(key)).get(key));
    }

    @Override
    public Map<String, Long> getAll(List<String> keys) {
        Map<String, Long> found = new HashMap<>();
        Set<String> missing = new HashSet<>();
        for (String key : keys) {
            Optional.ofNullable(await(redis.get(key)))
                    .ifPresentOrElse(value -> found.put(key, Long.valueOf(value)), () -> missing.add(key));
        }
        try {
            Map<String, Long> loaded = missing.isEmpty() ? Map.of() : loader.loadAll(missing);
            loaded.forEach((key, value) -> await(redis.set(key, value.toString())));
            found.putAll(loaded);
            return found;
        } catch (Exception e) {
            throw new CacheLoadException("The loader failed", e);
        }
    }

    @Override
    public void write(String key, GuardedCache.Write<Long, SQLException> action) throws SQLException {
        invalidate(key, action::run);
    }

    @Override
    public void invalidate(String key, GuardedCache.Action<SQLException> action) throws SQLException {
        action.run();
        invalidate(key);
    }

    @Override
    public void invalidate(String key) {
        await(redis.del(key));
    }

    @Override
    public void clear() {
        Database.HOT_KEYS.forEach(this::invalidate);
    }

    @Override
    public void close() {
        client.close();
    }

    private static <T> T await(CompletionStage<T> reply) {
        return reply.toCompletableFuture().join();
    }

    private final class NaiveLease implements Lease {
        private final String name;
        private final long token;
        private final AtomicBoolean open = new AtomicBoolean(true);

        NaiveLease(String name, long token) {
            this.name = name;
            this.token = token;
        }

        @Override
        public long fencingToken() {
            return token;
        }

        @Override
        public long fencingToken(String name) {
            return token;
        }

        @Override
        public boolean isValid() {
            return open.get();
        }

        @Override
        public CompletionStage<Void> lost() {
            return new CompletableFuture<>();
        }

        @Override
        public Lease downgrade() {
            return this;
        }

        @Override
        public CompletionStage<Void> closeAsync() {
            open.set(false);
            return redis.del("lock:" + name).thenAccept(deleted -> {});
        }

        @Override
        public void closeInBackground() {
            closeAsync();
        }

        @Override
        public void close() {
            await(closeAsync());
        }
    }
}
