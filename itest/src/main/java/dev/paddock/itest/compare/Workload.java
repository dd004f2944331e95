package dev.paddock.itest.compare;

import dev.paddock.itest.compare.Report.Pair;
import dev.paddock.itest.compare.Report.Row;
import dev.paddock.itest.compare.Report.Section;
import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.LockService;
import dev.paddock.testbed.Crowd;
import dev.paddock.testbed.Server;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Threads that acquire and release as fast as they can: latency, throughput and fairness. */
enum Workload implements Scenario {
    LATENCY("Latency: one thread", "One thread takes and releases a lock that nobody else wants.", 1, 1),
    THROUGHPUT("Throughput: 64 threads, 64 names", "Each of one client's 64 threads has a lock of its own.", 1, 64),
    CONTENTION("Contention: 64 threads, one name", "Four clients with 16 threads each want the same lock.", 4, 16),
    FAIRNESS("Fairness: eight clients, one name", "Eight clients with one thread each want the same lock.", 8, 1);

    private static final Duration WAIT = Duration.ofSeconds(30);

    private final String title;
    private final String method;
    private final int clients;
    private final int threadsEach;

    Workload(String title, String method, int clients, int threadsEach) {
        this.title = title;
        this.method = method;
        this.clients = clients;
        this.threadsEach = threadsEach;
    }

    @Override
    public String title() {
        return title;
    }

    @Override
    public Section run(Pair<Server> servers, Compare.Pace pace) {
        Pair<List<LockService>> services = servers.map(server -> Stream.generate(() -> LockService.open(server.uri()))
                .limit(clients)
                .toList());
        List<Pair<Round>> rounds = new ArrayList<>();
        try {
            services.map(locks -> measure(locks, pace.round().multipliedBy(2)));
            // The backends take turns, so that a busy spell on the machine hits both.
            while (rounds.size() < pace.rounds()) {
                rounds.add(services.map(locks -> measure(locks, pace.round())));
            }
        } finally {
            services.both().forEach(locks -> locks.forEach(LockService::close));
        }
        Pair<Round> median = new Pair<>(
                median(rounds.stream().map(Pair::redis).toList()),
                median(rounds.stream().map(Pair::zooKeeper).toList()));
        String timing = Report.format(
                " Of %d rounds of %s after a warm-up, the one with the median rate is shown.",
                pace.rounds(), Report.seconds(pace.round().toMillis() / 1e3));
        return new Section(title, method + timing, rows(median), null);
    }

    private List<Row> rows(Pair<Round> round) {
        Row rate = Row.rate("Acquire and release", round, Round::rate);
        Row median = Row.time("Median latency", round, it -> it.quantile(0.5));
        Row tail = Row.time("99th percentile latency", round, it -> it.quantile(0.99));
        Row worst = Row.time("Longest wait", round, it -> it.quantile(1));
        Row least = Row.text("Least served client's share", round, it -> it.share(LongSummaryStatistics::getMin));
        Row most = Row.text("Most served client's share", round, it -> it.share(LongSummaryStatistics::getMax));
        return switch (this) {
            case LATENCY, THROUGHPUT -> List.of(rate, median, tail);
            case CONTENTION, FAIRNESS -> List.of(rate, worst, least, most);
        };
    }

    private Round measure(List<LockService> services, Duration length) {
        List<Stint> stints = Crowd.run(clients * threadsEach, thread -> {
            DistributedLock lock = services.get(thread % clients).lock(name() + (this == THROUGHPUT ? thread : ""));
            LongStream.Builder times = LongStream.builder();
            long start = System.nanoTime();
            long now = start;
            while (now - start < length.toNanos()) {
                long before = now;
                lock.acquire(WAIT).close();
                now = System.nanoTime();
                times.add(now - before);
            }
            return new Stint(start, now, times.build().toArray());
        });
        return new Round(stints, clients);
    }

    private static Round median(List<Round> rounds) {
        return rounds.stream()
                .sorted(Comparator.comparingDouble(Round::rate))
                .toList()
                .get(rounds.size() / 2);
    }

    /** One thread's part in a round, in nanoseconds. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and too long to box.
    private record Stint(long start, long end, long[] times) {}

    private record Round(List<Stint> stints, int clients) {
        double rate() {
            long start = stints.stream().mapToLong(Stint::start).min().orElseThrow();
            long end = stints.stream().mapToLong(Stint::end).max().orElseThrow();
            return turnsPerClient().getSum() * 1e9 / (end - start);
        }

        double quantile(double fraction) {
            long[] times = stints.stream()
                    .flatMapToLong(stint -> Arrays.stream(stint.times()))
                    .sorted()
                    .toArray();
            return times[(int) Math.round(fraction * (times.length - 1))] / 1e9;
        }

        String share(ToLongFunction<LongSummaryStatistics> client) {
            LongSummaryStatistics turns = turnsPerClient();
            return Report.format("%.1f%%", 100.0 * client.applyAsLong(turns) / turns.getSum());
        }

        private LongSummaryStatistics turnsPerClient() {
            long[] turns = new long[clients];
            IntStream.range(0, stints.size())
                    .forEach(thread ->
                            turns[thread % clients] += stints.get(thread).times().length);
            return Arrays.stream(turns).summaryStatistics();
        }
    }
}
