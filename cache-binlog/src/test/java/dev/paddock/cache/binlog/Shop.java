package dev.paddock.cache.binlog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.LockService;
import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.SqlServer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** A database of its own with three posts, a namespace of its own in Redis, and a cache of the posts' titles. */
final class Shop implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(60);
    /** Tests run one at a time, and restore any setting that they change. */
    static final SqlServer DB = SqlServer.startWithTls("--log-slave-updates=OFF");

    private static final AtomicInteger count = new AtomicInteger();

    final String name = "shop" + count.incrementAndGet();
    final String table = name + ".post";
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();
    final RebuildCoordinator coordinator = node("local:", RedisServer.shared().uri());
    final GuardedCache<Long, String> posts = posts(coordinator);

    Shop() {
        DB.execute("CREATE DATABASE " + name);
        sql(
                "CREATE TABLE post (id BIGINT PRIMARY KEY, slug VARCHAR(32), title VARCHAR(64))",
                "INSERT INTO post VALUES (1, 'a', 'one'), (2, 'b', 'two'), (3, 'c', 'three')");
    }

    static ConditionFactory eventually() {
        return await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(10));
    }

    RebuildCoordinator node(String lockUri, String redisUri) {
        return own(RebuildCoordinator.builder(own(LockService.open(lockUri)))
                .namespace(name)
                .nearLease(Duration.ofMillis(100))
                .redis(redisUri)
                .build());
    }

    GuardedCache<Long, String> posts(RebuildCoordinator node) {
        return node.cache("posts", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .build(this::title);
    }

    /** A cache that has a value for every key. */
    <K> GuardedCache<K, String> cache(String cacheName, Class<K> keyType) {
        return coordinator
                .cache(cacheName, keyType, String.class)
                .ttl(Duration.ofHours(1))
                .build(key -> "value");
    }

    String title(long id) {
        return DB.column("SELECT title FROM " + table + " WHERE id = " + id).stream()
                .findFirst()
                .orElse(null);
    }

    void sql(String... statements) {
        DB.execute(
                Stream.concat(Stream.of("USE " + name), Stream.of(statements)).toArray(String[]::new));
    }

    ChangeInvalidator.Builder byId(GuardedCache<Long, String> cache) {
        return ChangeInvalidator.builder().table(table, cache, row -> row.getLong("id"));
    }

    /** Follows the posts, with all three cached. */
    BinlogFollower follow() {
        BinlogFollower follower = follow(byId(posts));
        warm(posts, List.of(1L, 2L, 3L));
        return follower;
    }

    BinlogFollower follow(ChangeInvalidator.Builder changes) {
        return follow(DB.uri(), changes, coordinator);
    }

    BinlogFollower follow(String uri, ChangeInvalidator.Builder changes, RebuildCoordinator node) {
        BinlogFollower follower = own(BinlogFollower.start(uri, changes.build(), node));
        catchUp(follower);
        return follower;
    }

    Seat seat(ChangeInvalidator.Builder changes) {
        return Seat.find(coordinator, BinlogFollower.name(new Address(DB.uri()), changes.build()));
    }

    static void catchUp(BinlogFollower follower) {
        try {
            assertThat(follower.awaitCaughtUp(PATIENCE))
                    .as(() -> follower.health().toString())
                    .isTrue();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static <K> void warm(GuardedCache<K, String> cache, List<K> keys) {
        eventually().until(() -> {
            keys.forEach(cache::get);
            return cached(cache, keys).size() == keys.size();
        });
    }

    static <K> List<K> cached(GuardedCache<K, String> cache, List<K> keys) {
        return keys.stream().filter(key -> cache.getIfPresent(key).isPresent()).toList();
    }

    /** Which of the three posts are cached. */
    List<Long> cached() {
        return cached(posts, List.of(1L, 2L, 3L));
    }

    <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    @Override
    public void close() throws Exception {
        while (!owned.isEmpty()) {
            owned.pop().close();
        }
    }
}
