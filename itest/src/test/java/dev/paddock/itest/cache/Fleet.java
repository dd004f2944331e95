package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.paddock.cache.CacheBuilder;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.LockService;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.ZooKeeperServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;

/** Nodes that each have their own clients, over one table, in a namespace of the test's own. */
abstract class Fleet {
    static final Duration PATIENCE = Duration.ofSeconds(30);
    static final Duration LONG = Duration.ofMinutes(10);

    /** Short, since a namespace's first changes wait this long. */
    static final Duration NEAR_LEASE = Duration.ofMillis(100);

    final String namespace = "t" + UUID.randomUUID().toString().substring(0, 8);
    final Table table = new Table();

    Backend backend = Backend.REDIS;
    RedisServer redis = RedisServer.shared();
    Duration nearLease = NEAR_LEASE;

    /** Generous, so that a loaded machine is no outage. */
    Duration storeTimeout = Duration.ofSeconds(10);

    private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private RebuildCoordinator onlyLocalNode;

    @AfterEach
    void closeAll() throws Exception {
        table.openAllGates();
        threads.shutdownNow();
        for (AutoCloseable resource : opened) {
            resource.close();
        }
    }

    <T extends AutoCloseable> T closing(T resource) {
        opened.push(resource);
        return resource;
    }

    FaultProxy proxy() {
        return closing(redis.proxy());
    }

    String lockUri() {
        return switch (backend) {
            case REDIS -> RedisServer.shared().uri() + "?timeout=10s";
            case ZOOKEEPER -> ZooKeeperServer.shared().uri() + "/cache-tests?timeout=10s";
            case LOCAL -> "local:";
        };
    }

    RebuildCoordinator.Builder builder(String lockUri) {
        return RebuildCoordinator.builder(closing(LockService.open(lockUri)))
                .namespace(namespace)
                .nearLease(nearLease)
                .storeTimeout(storeTimeout);
    }

    /** Another node; with everything local, the only one. */
    RebuildCoordinator node() {
        if (backend == Backend.LOCAL && onlyLocalNode == null) {
            onlyLocalNode = node(settings -> settings);
        }
        return backend == Backend.LOCAL ? onlyLocalNode : node(settings -> settings);
    }

    RebuildCoordinator node(UnaryOperator<RebuildCoordinator.Builder> settings) {
        RebuildCoordinator.Builder builder = settings.apply(builder(lockUri()));
        return closing((backend == Backend.LOCAL ? builder.localOnly() : builder.redis(redis.uri())).build());
    }

    /** A node whose entries, but not its locks, pass through the proxy. */
    RebuildCoordinator node(FaultProxy proxy) {
        return node(redis.uri(proxy));
    }

    RebuildCoordinator node(String redisUri) {
        return closing(builder(lockUri()).redis(redisUri).build());
    }

    static CacheBuilder<Long, Post> settings(RebuildCoordinator node) {
        return node.cache("posts", Long.class, Post.class).ttl(LONG).maxWait(PATIENCE);
    }

    GuardedCache<Long, Post> posts(RebuildCoordinator node) {
        return settings(node).build(table::find);
    }

    GuardedCache<Long, Post> posts() {
        return posts(node());
    }

    String redisKey(String suffix) {
        return namespace + ":cache:{10}:" + suffix;
    }

    String entryKey(long id) {
        return redisKey("posts:e:" + id);
    }

    void evict(String key) {
        assertThat(redis.number("DEL", key)).as(key).isOne();
    }

    static int version(GuardedCache<Long, Post> cache, long id) {
        return cache.get(id).orElseThrow().version();
    }

    <T> CompletableFuture<T> start(Callable<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        threads.execute(() -> {
            try {
                result.complete(work.call());
            } catch (Throwable failure) {
                result.completeExceptionally(failure);
            }
        });
        return result;
    }

    CompletableFuture<Boolean> run(Runnable work) {
        return start(() -> {
            work.run();
            return true;
        });
    }

    <T> List<CompletableFuture<T>> startMany(int count, IntFunction<Callable<T>> work) {
        return IntStream.range(0, count).mapToObj(i -> start(work.apply(i))).toList();
    }

    static <T> T result(CompletableFuture<T> future) {
        return future.copy()
                .orTimeout(2 * PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join();
    }

    static <T> List<T> results(List<CompletableFuture<T>> futures) {
        List<T> results = new ArrayList<>();
        futures.forEach(future -> results.add(result(future)));
        return results;
    }

    static void until(Callable<Boolean> condition) {
        await().atMost(PATIENCE)
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .until(condition);
    }

    static void eventually(ThrowingRunnable assertion) {
        await().atMost(PATIENCE)
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .untilAsserted(assertion);
    }

    /** Reads the key until memory answers. */
    static <K> void bringNear(GuardedCache<K, ?> cache, K key) {
        until(() -> {
            long before = cache.stats().nearHits();
            cache.get(key);
            return cache.stats().nearHits() > before;
        });
    }

    /** Reads key 1 flat out on every node, while they take turns to write it. */
    void assertNoStaleRead(List<GuardedCache<Long, Post>> nodes, int writes) {
        AtomicInteger written = new AtomicInteger();
        AtomicBoolean writing = new AtomicBoolean(true);
        List<CompletableFuture<Integer>> readers = startMany(nodes.size(), node -> () -> {
            int stale = 0;
            while (writing.get()) {
                int floor = written.get();
                stale += version(nodes.get(node), 1) < floor ? 1 : 0;
            }
            return stale;
        });
        try {
            for (int i = 0; i < writes; i++) {
                GuardedCache<Long, Post> writer = nodes.get(i % nodes.size());
                if (i % 2 == 0) {
                    writer.write(1L, () -> table.edit(1));
                } else {
                    writer.invalidate(1L, () -> table.edit(1));
                }
                written.set(table.rows.get(1L).version());
                nodes.forEach(node -> assertThat(version(node, 1)).isEqualTo(written.get()));
            }
        } finally {
            writing.set(false);
        }
        assertThat(results(readers)).containsOnly(0);
        nodes.forEach(node -> assertThat(node.stats().nearHits()).isPositive());
    }

    static long misses(List<? extends GuardedCache<?, ?>> caches) {
        return caches.stream().mapToLong(cache -> cache.stats().misses()).sum();
    }
}
