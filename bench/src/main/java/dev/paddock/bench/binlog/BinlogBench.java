package dev.paddock.bench.binlog;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.cache.binlog.BinlogFollower;
import dev.paddock.cache.binlog.ChangeInvalidator;
import dev.paddock.cache.spi.CacheAccess;
import dev.paddock.lock.LockService;
import dev.paddock.testbed.ChildJvm;
import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.SqlServer;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Measures a follower against its goals, on a database and a Redis of its own. */
public final class BinlogBench {
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final int ROWS = 1_000_000;

    private final SqlServer database;
    private final RedisServer redis;
    private final RebuildCoordinator coordinator;
    private final Statement sql;

    private BinlogBench(SqlServer database, RedisServer redis, RebuildCoordinator coordinator, Statement sql) {
        this.database = database;
        this.redis = redis;
        this.coordinator = coordinator;
        this.sql = sql;
    }

    /** Prints the figures. */
    public static void main(String[] args) throws Exception {
        run(System.out::println);
    }

    /** Returns one sentence for each figure, and throws if an invalidation was lost or replaced by a clear. */
    public static List<String> run() throws Exception {
        List<String> figures = new ArrayList<>();
        run(figures::add);
        return figures;
    }

    /** Like {@link #run()}, handing over each figure as soon as it is taken. */
    public static void run(Consumer<String> figures) throws Exception {
        try (SqlServer database = SqlServer.start("--innodb-buffer-pool-size=512M");
                RedisServer redis = RedisServer.start();
                LockService locks = LockService.open(redis.uri());
                RebuildCoordinator coordinator =
                        RebuildCoordinator.builder(locks).redis(redis.uri()).build();
                Connection connection = database.connect();
                Statement sql = connection.createStatement()) {
            sql.execute("CREATE DATABASE shop");
            sql.execute("USE shop");
            sql.execute("CREATE TABLE post (id BIGINT PRIMARY KEY, version INT, title VARCHAR(64))");
            sql.execute(
                    "INSERT INTO post WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999)"
                            + " SELECT a.i * 1000 + b.i AS id, 0, 'A title of a usual length' FROM n a, n b ORDER BY id");
            sql.execute("CREATE PROCEDURE edit(total INT, step INT) BEGIN DECLARE i INT DEFAULT 0; WHILE i < total DO"
                    + " UPDATE post SET version = version + 1 WHERE id >= i AND id < i + step; SET i = i + step;"
                    + " END WHILE; END");
            BinlogBench bench = new BinlogBench(database, redis, coordinator, sql);
            figures.accept("Binlog invalidation on " + database.version() + " and " + redis.version() + ".");
            figures.accept(bench.catchUp(300_000, 100));
            figures.accept(bench.catchUp(100_000, 1));
            figures.accept(bench.latency());
            figures.accept(bench.echo());
            figures.accept(bench.largeTransaction());
        }
    }

    /** From starting a follower that is behind, its connections and checks included, until it has caught up. */
    private String catchUp(int rows, int perTransaction) throws Exception {
        GuardedCache<Long, Long> cache = cache(coordinator, "catch-up-" + perTransaction);
        follow(database.uri(), cache, coordinator).close();
        List<Long> watched = fill(cache, rows);
        sql.execute("CALL edit(" + rows + ", " + perTransaction + ")");
        long start = System.nanoTime();
        try (BinlogFollower follower = follow(database.uri(), cache, coordinator)) {
            double rate = rows * 1e9 / (System.nanoTime() - start);
            check(follower.health().rows() == rows, "Rows were missed: " + follower.health());
            checkInvalidated(cache, watched);
            return say(
                    "Catching up on %,d updated rows, %d to a transaction: %,.0f rows/s (goal 50,000: %s).",
                    rows, perTransaction, rate, verdict(rate >= 50_000));
        }
    }

    /** From just before each UPDATE is sent until Redis has confirmed its invalidation. */
    private String latency() throws Exception {
        int warmUp = 2_000;
        int count = warmUp + 8_000;
        long[] sent = new long[count];
        AtomicLongArray confirmed = new AtomicLongArray(count);
        GuardedCache<Long, Long> cache =
                observed(cache(coordinator, "latency"), id -> confirmed.compareAndSet((int) id, 0, System.nanoTime()));
        try (BinlogFollower follower = follow(database.uri(), cache, coordinator)) {
            long start = System.nanoTime();
            for (int id = 0; id < count; id++) {
                LockSupport.parkNanos(start + id * 1_000_000L - System.nanoTime());
                sent[id] = System.nanoTime();
                update(id);
            }
            double rate = count * 1e9 / (System.nanoTime() - start);
            check(follower.awaitCaughtUp(PATIENCE), "The follower did not catch up");
            check(IntStream.range(0, count).allMatch(id -> confirmed.get(id) != 0), "A row was not invalidated");
            double[] millis = IntStream.range(warmUp, count)
                    .mapToDouble(id -> (confirmed.get(id) - sent[id]) / 1e6)
                    .sorted()
                    .toArray();
            double p99 = millis[millis.length * 99 / 100];
            return say(
                    "Commit to invalidation at %,.0f rows/s: median %.1f ms, p99 %.1f ms (goal under 50 ms at 1,000 rows/s: %s).",
                    rate, millis[millis.length / 2], p99, verdict(p99 < 50 && rate > 990));
        }
    }

    /** The same reads and writes through the cache, without a follower and with one. */
    private String echo() throws Exception {
        Traffic alone = traffic(cache(coordinator, "alone"));
        GuardedCache<Long, Long> cache = cache(coordinator, "echo");
        try (BinlogFollower follower = follow(database.uri(), cache, coordinator)) {
            Traffic followed = traffic(cache);
            check(
                    follower.awaitCaughtUp(PATIENCE) && follower.health().rows() == followed.writes,
                    "Echoes were missed");
            double perWrite = (followed.loads - alone.loads) / (double) followed.writes;
            return say(
                    "Hit rate when 1%% of the calls are the application's own writes, over 1,000 keys with a Zipf skew: %.2f%% without a follower, %.2f%% with one, or %.2f more loads for each write (goal about one: %s).",
                    alone.hitRate(), followed.hitRate(), perWrite, verdict(perWrite < 1.5));
        }
    }

    private record Traffic(long reads, long writes, long loads) {
        double hitRate() {
            return 100.0 * (reads - loads) / reads;
        }
    }

    private Traffic traffic(GuardedCache<Long, Long> cache) throws SQLException {
        int calls = 20_000;
        LongStream.range(0, 1_000).forEach(id -> cache.get(id, this::version));
        Random random = new Random(7);
        AtomicLong loads = new AtomicLong();
        long start = System.nanoTime();
        for (int call = 0; call < calls; call++) {
            LockSupport.parkNanos(start + call * 200_000L - System.nanoTime());
            long key = (long) Math.pow(1_001, random.nextDouble()) - 1;
            if (call % 100 == 0) {
                cache.write(key, () -> {
                    update(key);
                    return version(key);
                });
            } else {
                cache.get(key, id -> {
                    loads.incrementAndGet();
                    return version(id);
                });
            }
        }
        return new Traffic(calls - calls / 100, calls / 100, loads.get());
    }

    private String largeTransaction() throws Exception {
        GuardedCache<Long, Long> cache = cache(coordinator, "large");
        List<String> options = List.of("-Xmx256m", "-XX:+ExitOnOutOfMemoryError", "-XX:TieredStopAtLevel=4");
        try (ChildJvm child = ChildJvm.start(options, SmallHeap.class, database.uri(), redis.uri())) {
            child.expect("ready");
            List<Long> watched = fill(cache, ROWS);
            sql.execute("UPDATE post SET version = version + 1");
            long start = System.nanoTime();
            child.send("committed");
            check(Long.parseLong(child.expect("rows", PATIENCE)) == ROWS, "Rows were missed or repeated");
            double seconds = (System.nanoTime() - start) / 1e9;
            checkInvalidated(cache, watched);
            return say(
                    "One transaction of %,d rows, followed in a 256 MB heap: %.1f s (goal to fit: met).",
                    ROWS, seconds);
        }
    }

    /** A follower in a JVM of its own. */
    static final class SmallHeap {
        private SmallHeap() {}

        public static void main(String[] args) throws Exception {
            try (LockService locks = LockService.open(args[1]);
                    RebuildCoordinator node =
                            RebuildCoordinator.builder(locks).redis(args[1]).build();
                    BinlogFollower follower = follow(args[0], cache(node, "large"), node)) {
                System.out.println("ready");
                check(System.in.read() >= 0 && follower.awaitCaughtUp(PATIENCE), "The follower did not catch up");
                System.out.println("rows " + follower.health().rows());
            }
        }
    }

    private static GuardedCache<Long, Long> cache(RebuildCoordinator node, String name) {
        return node.cache(name, Long.class, Long.class).ttl(Duration.ofHours(1)).build(id -> id);
    }

    private static BinlogFollower follow(String uri, GuardedCache<Long, Long> cache, RebuildCoordinator node)
            throws InterruptedException {
        ChangeInvalidator changes =
                ChangeInvalidator.builder().column("shop.post", "id", cache).build();
        BinlogFollower follower = BinlogFollower.start(uri, changes, node);
        check(follower.awaitCaughtUp(PATIENCE), "The follower did not catch up");
        return follower;
    }

    /** Caches a thousand of the rows that will change, and the key -1, which has no row. */
    private static List<Long> fill(GuardedCache<Long, Long> cache, int rows) {
        List<Long> keys = LongStream.rangeClosed(0, 1_000)
                .map(i -> i * (rows / 1_000) - 1)
                .boxed()
                .toList();
        keys.forEach(cache::get);
        return keys;
    }

    private static void checkInvalidated(GuardedCache<Long, Long> cache, List<Long> keys) {
        List<Long> left =
                keys.stream().filter(key -> cache.getIfPresent(key).isPresent()).toList();
        check(left.equals(List.of(-1L)), "Only the key without a row should be cached, but these are: " + left);
    }

    /** The cache, reporting each key whose invalidation is confirmed. */
    @SuppressWarnings("unchecked")
    private static GuardedCache<Long, Long> observed(GuardedCache<Long, Long> cache, LongConsumer confirmed) {
        CacheAccess<Long, Long> access = proxy(CacheAccess.class, (self, method, args) -> {
            Object result = method.invoke(cache.access(), args);
            return method.getName().equals("markChanged")
                    ? ((CompletableFuture<?>) result)
                            .thenRun(() -> ((Collection<Long>) args[0]).forEach(confirmed::accept))
                    : result;
        });
        return proxy(
                GuardedCache.class,
                (self, method, args) -> method.getName().equals("access") ? access : method.invoke(cache, args));
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    private void update(long id) throws SQLException {
        sql.execute("UPDATE post SET version = version + 1 WHERE id = " + id);
    }

    private long version(long id) throws SQLException {
        try (ResultSet row = sql.executeQuery("SELECT version FROM post WHERE id = " + id)) {
            check(row.next(), "There is no row " + id);
            return row.getLong(1);
        }
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
    private static String say(String format, Object... values) {
        return String.format(Locale.ROOT, format, values);
    }

    private static String verdict(boolean met) {
        return met ? "met" : "missed";
    }

    private static void check(boolean condition, String problem) {
        if (!condition) {
            throw new IllegalStateException(problem);
        }
    }
}
