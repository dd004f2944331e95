package dev.paddock.demo;

import dev.paddock.demo.Fleet.Counts;
import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.Server;
import dev.paddock.testbed.ZooKeeperServer;
import java.io.PrintStream;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The entry point of {@code ./paddock demo}. */
public final class Demo {
    private static final Duration TTL = Duration.ofSeconds(4);
    private static final String ROW = "%-46s %9s %12s %15s%n";

    private Demo() {}

    /** Every figure that was printed. A trial's counts are those of the naive cache, then of each backend. */
    record Results(Map<Trial, List<Counts>> trials, Counts filtered, Counts warmed, Defences.Outage outage) {}

    /** Starts the servers, runs the demo and stops them. */
    public static void main(String[] args) throws SQLException, InterruptedException {
        run(System.out);
    }

    static Results run(PrintStream out) throws SQLException, InterruptedException {
        try (RedisServer redis = RedisServer.start();
                ZooKeeperServer zooKeeper = ZooKeeperServer.start();
                Database database = new Database()) {
            out.printf(
                    "%nA blog on %d nodes, with %s, %s and %,d posts in an H2 database.%n"
                            + "The database has %d connections, and each query is slowed to %d ms.%n%n",
                    Fleet.NODES,
                    redis.version(),
                    zooKeeper.version(),
                    Database.POSTS,
                    Database.CONNECTIONS,
                    Database.QUERY_MILLIS);
            Map<Trial, List<Counts>> trials;
            try (Fleet<?> naive = new Fleet<>(
                            "naive cache-aside", database, () -> new NaiveNode(database, redis.uri(), TTL));
                    Fleet<?> onRedis = paddock("Paddock, Redis locks", redis, redis, database);
                    Fleet<?> onZooKeeper = paddock("Paddock, ZooKeeper locks", zooKeeper, redis, database)) {
                trials = compare(List.of(naive, onRedis, onZooKeeper), out);
            }
            try (Defences defences = new Defences(database, redis, out)) {
                return new Results(trials, defences.bloomFilter(), defences.warmUp(), defences.outage());
            }
        }
    }

    private static Fleet<?> paddock(String name, Server locks, Server redis, Database database) {
        return new Fleet<>(
                name,
                database,
                () -> new PaddockNode(database, locks.uri(), redis.uri(), name, cache -> cache.ttl(TTL)));
    }

    private static Map<Trial, List<Counts>> compare(List<Fleet<?>> fleets, PrintStream out)
            throws InterruptedException {
        fleets.forEach(fleet -> fleet.readAll(1, 1, request -> Trial.HOT_ID));
        long expiry = System.nanoTime() + TTL.plusMillis(100).toNanos();
        // While the hot post ages, other traffic warms the JVM up, so that the first fleet is not at a disadvantage.
        fleets.forEach(fleet -> fleet.readAll(20, 2_000, request -> Database.POSTS - request / 20L));
        Thread.sleep(Math.max(0, (expiry - System.nanoTime()) / 1_000_000));

        out.printf(ROW, "", "Queries", "Stale reads", "Slowest reader");
        Map<Trial, List<Counts>> trials = new EnumMap<>(Trial.class);
        for (Trial trial : Trial.values()) {
            out.println(trial.title);
            List<Counts> rows = new ArrayList<>();
            for (Fleet<?> fleet : fleets) {
                Counts counts = trial.run(fleet);
                rows.add(counts);
                out.printf(
                        ROW,
                        "  " + fleet.name,
                        "%,d".formatted(counts.queries()),
                        "%,d".formatted(counts.staleReads()),
                        "%,d ms".formatted(counts.slowestMillis()));
            }
            trials.put(trial, rows);
        }
        out.println("\nA stale read returned an older version than an edit that had finished before it began.");
        return trials;
    }
}
