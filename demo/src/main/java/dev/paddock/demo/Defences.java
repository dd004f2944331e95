package dev.paddock.demo;

import dev.paddock.cache.CacheUnavailableException;
import dev.paddock.cache.GuardedCache.WarmUpProgress;
import dev.paddock.demo.Fleet.Counts;
import dev.paddock.testbed.RedisServer;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;

/** What else one builder offers: a Bloom filter, warm-up, and life without Redis. */
final class Defences implements AutoCloseable {
    private static final int REQUESTS = 2_000;
    private static final int BAR_WIDTH = 40;
    private static final Duration RECOVERY_LIMIT = Duration.ofSeconds(60);

    private final Database database;
    private final RedisServer redis;
    private final PrintStream out;
    private final Fleet<PaddockNode> fleet;
    private int shownPercent = -1;

    record Outage(Counts reads, boolean editRefused, Counts afterwards) {}

    Defences(Database database, RedisServer redis, PrintStream out) {
        this.database = database;
        this.redis = redis;
        this.out = out;
        fleet = new Fleet<>(
                "Paddock",
                database,
                () -> new PaddockNode(
                        database,
                        redis.uri(),
                        redis.uri(),
                        "filtered-posts",
                        cache ->
                                cache.ttl(Duration.ofMinutes(30)).bloomFilter(Database.POSTS, 0.01, database::allIds)));
    }

    Counts bloomFilter() throws InterruptedException {
        out.println("\nBloom filter: a crawler never asks for the same id twice, so caching absences cannot help");
        fleet.nodeOf(0).posts.rebuildFilter();
        Counts counts = fleet.readAll(Trial.CALLERS, REQUESTS, request -> Database.POSTS + 1L + request);
        out.printf(
                "  %,d requests for unknown ids made %,d queries. The filter was sized to let 1%% through.%n",
                counts.reads(), counts.queries());
        return counts;
    }

    Counts warmUp() throws InterruptedException {
        out.println("\nWarm-up: one node fills the cache at 1,000 posts a second");
        List<Long> ids = LongStream.rangeClosed(1, REQUESTS).boxed().toList();
        database.resetCounts();
        fleet.nodeOf(0).posts.warmUp(ids, 1_000, this::show);
        int queries = database.queries();
        Counts counts = fleet.readAll(Trial.CALLERS, REQUESTS, ids::get);
        out.printf(
                "  That took %,d bulk queries. Then %,d reads on all nodes found %,d posts with %,d queries.%n",
                queries, counts.reads(), counts.found(), counts.queries());
        return counts;
    }

    /** Redraws one line on a terminal, and prints a few lines elsewhere. */
    private void show(WarmUpProgress progress) {
        boolean terminal = Boolean.getBoolean("paddock.terminal");
        int percent = 100 * progress.done() / progress.total();
        if (terminal ? percent != shownPercent : percent / 25 != shownPercent / 25) {
            int filled = percent * BAR_WIDTH / 100;
            out.printf(
                    "  [%s%s] %3d%%  %,d of %,d%s",
                    "#".repeat(filled),
                    ".".repeat(BAR_WIDTH - filled),
                    percent,
                    progress.done(),
                    progress.total(),
                    terminal && percent < 100 ? "\r" : "\n");
            out.flush();
        }
        shownPercent = percent;
    }

    Outage outage() throws InterruptedException {
        out.println("\nOutage: Redis, which holds both the cache and the locks, stops answering");
        redis.freeze();
        Counts reads = fleet.readAll(300, 300, request -> request + 1L);
        out.printf(
                "  %d of %d readers got their post, the slowest after %,d ms.%n"
                        + "  The database never had more than %d queries to serve at once.%n",
                reads.found(), reads.reads(), reads.slowestMillis(), reads.peakQueries());
        boolean editRefused = isEditRefused();
        out.println(
                editRefused
                        ? "  An edit was refused before it changed the database, so nothing can be stale."
                        : "  An edit changed the database although the cache could not be told.");

        redis.thaw();
        long start = System.nanoTime();
        Counts afterwards = awaitRecovery();
        out.printf(
                "  %.1f s after Redis came back, %d reads on all nodes made %d queries.%n",
                (System.nanoTime() - start) / 1e9, afterwards.reads(), afterwards.queries());
        return new Outage(reads, editRefused, afterwards);
    }

    private boolean isEditRefused() {
        Post before = database.find(Trial.HOT_ID);
        try {
            fleet.edit(0, Trial.HOT_ID, "Edited in the dark");
            return false;
        } catch (CacheUnavailableException refused) {
            return Objects.equals(before, database.find(Trial.HOT_ID));
        }
    }

    private Counts awaitRecovery() throws InterruptedException {
        long start = System.nanoTime();
        while (true) {
            Counts counts = fleet.readAll(Fleet.NODES, 20, request -> request + 1L);
            if (counts.queries() == 0 || System.nanoTime() - start > RECOVERY_LIMIT.toNanos()) {
                return counts;
            }
            Thread.sleep(50);
        }
    }

    @Override
    public void close() {
        fleet.close();
    }
}
