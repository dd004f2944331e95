package dev.paddock.itest.chaos;

import java.util.List;

/** A resource that must stay flat. Those of a worker are read from one that is never killed. */
enum Gauge {
    HEAP("worker heap after GC, KB", 1024),
    THREADS("worker threads", 4),
    CONNECTIONS("worker connections", 2),
    /** A fault may just have emptied Redis, so these two scatter by all that the workload keeps there. */
    REDIS_KEYS("Redis keys", 120),
    REDIS_KB("Redis keys and values, KB", 24),
    ZNODES("znodes", 25),
    WATCHES("ZooKeeper watches", 15);

    private static final int PARTS = 5;

    final String label;

    /** How much the level may rise, on top of a tenth, because samples scatter. */
    private final long scatter;

    Gauge(String label, long scatter) {
        this.label = label;
        this.scatter = scatter;
    }

    /** The medians of the second fifth of the run, when it has warmed up, and of the last. */
    record Trend(long early, long late, long peak, boolean flat) {}

    Trend trend(List<Long> samples) {
        long early = median(samples, 1);
        long late = median(samples, PARTS - 1);
        long peak = samples.stream().mapToLong(Long::longValue).max().orElseThrow();
        return new Trend(early, late, peak, late <= early + early / 10 + scatter);
    }

    private static long median(List<Long> samples, int part) {
        int from = samples.size() * part / PARTS;
        int to = Math.max(from + 1, samples.size() * (part + 1) / PARTS);
        return samples.subList(from, to).stream().sorted().toList().get((to - from) / 2);
    }
}
