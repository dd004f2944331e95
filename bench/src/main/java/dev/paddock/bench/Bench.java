package dev.paddock.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line of the benchmarks. */
@Command(
        name = "./paddock bench",
        description = "Times Paddock beside its peers, on servers that it starts. Exits with 1 if a contender fails.",
        showDefaultValues = true,
        sortOptions = false)
public final class Bench implements Callable<Integer> {
    @Parameters(
            paramLabel = "FILTER",
            description = "Runs the scenarios whose id contains any of these; \"main\" is those in the chart.",
            showDefaultValue = CommandLine.Help.Visibility.NEVER)
    List<String> filters = new ArrayList<>();

    @Option(names = "--list", description = "Lists the scenarios instead of running them.")
    boolean list;

    @Option(names = "--paddock-only", description = "Leaves out the peers and the floors.")
    boolean paddockOnly;

    @Option(names = "--rounds", description = "Rounds per contender.")
    int rounds = 5;

    @Option(names = "--seconds", description = "Length of a round; half that outside the main scenarios.")
    double seconds = 0.5;

    @Option(names = "--warm-up", description = "Longest warm-up per scenario, in seconds.")
    double warmUp = 12;

    @Option(names = "--out", description = "Folder for results.md and chart.svg.")
    Path out = Path.of("target", "bench");

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this text.")
    boolean help;

    private final long startedAt = System.nanoTime();

    Bench() {}

    /** Runs the benchmarks and exits, since some peers leave threads behind. */
    public static void main(String[] args) {
        System.exit(new CommandLine(new Bench()).execute(args));
    }

    @Override
    public Integer call() throws IOException {
        if (rounds < 1 || !(seconds >= 0.01 && seconds <= 60) || !(warmUp >= 0 && warmUp <= 600)) {
            return refuse("Give --rounds of 1 or more, --seconds from 0.01 to 60 and --warm-up from 0 to 600.");
        }
        for (String filter : filters) {
            if (scenarios(List.of(filter)).isEmpty() && probes(List.of(filter)).isEmpty()) {
                return refuse("No scenario's id contains \"" + filter + "\". See ./paddock bench --list.");
            }
        }
        List<Scenario> scenarios = scenarios(filters);
        List<Probe> probes = probes(filters);
        if (list) {
            scenarios.forEach(scenario -> System.out.printf("%-28s %s%n", scenario.id(), scenario.title()));
            probes.forEach(probe -> System.out.printf("%-28s %s%n", probe.id(), probe.title()));
            return 0;
        }
        Files.createDirectories(out);
        try (Stores stores = new Stores()) {
            return run(scenarios, probes, stores) ? 0 : 1;
        }
    }

    static List<Scenario> scenarios(List<String> filters) {
        return Stream.of(LockScenarios.all(), CacheScenarios.all(), SpringScenarios.all())
                .flatMap(List::stream)
                .filter(scenario -> matches(scenario.id(), scenario.isMain(), filters))
                .toList();
    }

    private static List<Probe> probes(List<String> filters) {
        return Probe.all().stream()
                .filter(probe -> matches(probe.id(), false, filters))
                .toList();
    }

    private static boolean matches(String id, boolean main, List<String> filters) {
        return filters.isEmpty()
                || filters.stream()
                        .map(filter -> filter.strip().toLowerCase(Locale.ROOT))
                        .anyMatch(filter -> filter.equals("main") ? main : id.contains(filter));
    }

    private boolean run(List<Scenario> scenarios, List<Probe> probes, Stores stores) throws IOException {
        Runner runner = new Runner(
                rounds,
                duration(seconds),
                duration(warmUp),
                contender -> !paddockOnly || contender.role() == Contender.Role.PADDOCK,
                () -> System.out.print('.'));
        int total = scenarios.size() + probes.size();
        int started = 0;
        Set<Store.Kind> warmed = EnumSet.noneOf(Store.Kind.class);
        List<Outcome> outcomes = new ArrayList<>();
        for (Scenario scenario : scenarios) {
            announce(++started, total, scenario.title());
            if (scenario.isMain() && warmUp > 0 && warmed.add(scenario.store())) {
                // A cold JVM needs more than one scenario's warm-up, so the first run on each store is dropped.
                runner.run(scenario, stores.get(scenario.store()));
            }
            Outcome outcome = runner.run(scenario, stores.get(scenario.store()));
            outcomes.add(outcome);
            System.out.println("\n" + Report.details(List.of(outcome)));
        }
        boolean right = outcomes.stream().noneMatch(Outcome::failed);
        StringBuilder facts = new StringBuilder();
        for (Probe probe : probes) {
            announce(++started, total, probe.title() + "\n");
            try (Scope scope = new Scope()) {
                probe.measure().run(stores, scope).forEach(fact -> facts.append("- " + fact + "\n"));
            } catch (Exception failure) {
                failure.printStackTrace(System.err);
                facts.append("- " + probe.title() + ": failed\n");
                right = false;
            }
        }
        String summary = String.join("\n", setting(stores) + "\n", Report.summary(outcomes), facts);
        Files.writeString(out.resolve("results.md"), summary + "\n" + Report.details(outcomes));
        Files.writeString(out.resolve("chart.svg"), Chart.of(outcomes));
        System.out.println(summary + "\nWrote results.md and chart.svg to " + out.toAbsolutePath());
        return right;
    }

    private String setting(Stores stores) {
        return String.format(
                Locale.ROOT,
                "%d cores, %s %s, Java %s, %s. Median of %d rounds; the run took %s.",
                Runtime.getRuntime().availableProcessors(),
                System.getProperty("os.name"),
                System.getProperty("os.arch"),
                System.getProperty("java.version"),
                String.join(", ", stores.versions()),
                rounds,
                elapsed());
    }

    private void announce(int number, int total, String title) {
        System.out.printf("[%d/%d, %s] %s ", number, total, elapsed(), title);
    }

    private String elapsed() {
        Duration time = Duration.ofNanos(System.nanoTime() - startedAt);
        return time.toMinutes() + " min " + time.toSecondsPart() + " s";
    }

    private static Duration duration(double seconds) {
        return Duration.ofMillis(Math.round(seconds * 1000));
    }

    private static int refuse(String message) {
        System.err.println(message);
        return CommandLine.ExitCode.USAGE;
    }
}
