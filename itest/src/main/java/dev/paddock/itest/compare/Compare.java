package dev.paddock.itest.compare;

import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.Server;
import dev.paddock.testbed.ZooKeeperServer;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The entry point of {@code ./paddock compare}. */
public final class Compare {
    private Compare() {}

    /**
     * How long the scenarios take.
     *
     * @param round the length of one timed round
     * @param rounds how many rounds follow the warm-up
     * @param lease the lease, or session timeout, during faults
     */
    record Pace(Duration round, int rounds, Duration lease) {}

    /** Runs everything, prints the table and writes {@code target/compare/index.html}. */
    public static void main(String[] args) throws IOException, InterruptedException {
        // The clients rightly complain about the faults, and the report says what came of them.
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "off");
        Pace pace = new Pace(Duration.ofSeconds(2), 3, Duration.ofSeconds(4));
        List<Scenario> scenarios = new ArrayList<>(List.of(Workload.values()));
        scenarios.add(new Herd());
        scenarios.addAll(List.of(Fault.values()));

        System.out.println("Comparing the Redis and ZooKeeper backends. This takes about three minutes.\n");
        Report report = run(scenarios, pace, System.out);
        Path page = Files.createDirectories(Path.of("target", "compare")).resolve("index.html");
        Files.writeString(page, Page.render(report));
        System.out.println("\n" + report.table());
        System.out.println("Charts and timelines: " + page.toAbsolutePath());
    }

    static Report run(List<Scenario> scenarios, Pace pace, PrintStream progress) throws InterruptedException {
        List<Report.Section> sections = new ArrayList<>();
        try (RedisServer redis = RedisServer.start();
                ZooKeeperServer zooKeeper = ZooKeeperServer.startForked("-XX:TieredStopAtLevel=4")) {
            Report.Pair<Server> servers = new Report.Pair<>(redis, zooKeeper);
            List<Report.Fact> setup = Setup.describe(servers);
            for (Scenario scenario : scenarios) {
                progress.printf("[%d/%d] %s ... ", sections.size() + 1, scenarios.size(), scenario.title());
                progress.flush();
                long start = System.nanoTime();
                sections.add(scenario.run(servers, pace));
                progress.printf("%.0f s%n", (System.nanoTime() - start) / 1e9);
            }
            return new Report(setup, sections);
        }
    }
}
