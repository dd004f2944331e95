package dev.paddock.itest.chaos;

import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Stream;

/** {@code ./paddock chaos}. Exits with 1 if a run fails, and with 2 for bad arguments. */
public final class Chaos {
    private static final String USAGE = "Usage: ./paddock chaos [--minutes N] [--seed S] [--backend redis|zookeeper]";
    private static final Set<String> OPTIONS = Set.of("--minutes", "--seed", "--backend");
    private static final int MAX_MINUTES = 240;

    private Chaos() {}

    public static void main(String[] args) throws InterruptedException, ExecutionException {
        List<Plan> plans;
        try {
            plans = plans(Path.of("target", "chaos").toAbsolutePath(), args);
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + System.lineSeparator() + USAGE);
            System.exit(2);
            return;
        }
        System.exit(run(plans, System.out) ? 0 : 1);
    }

    /** Runs the plans at the same time, and returns whether all passed. */
    static boolean run(List<Plan> plans, PrintStream out) throws InterruptedException, ExecutionException {
        out.println("Seed " + plans.get(0).seed());
        ExecutorService threads = Executors.newFixedThreadPool(plans.size());
        try {
            List<Future<Checker>> runs = new ArrayList<>();
            for (Plan plan : plans) {
                String prefix = plan.backend().label() + ": ";
                runs.add(threads.submit(() -> Run.run(plan, line -> out.println(prefix + line))));
            }
            StringBuilder reports = new StringBuilder();
            boolean passed = true;
            for (int i = 0; i < plans.size(); i++) {
                Checker checker = runs.get(i).get();
                reports.append(Report.of(plans.get(i), checker));
                passed &= checker.failures().isEmpty();
            }
            out.print(reports);
            return passed;
        } finally {
            threads.shutdownNow();
        }
    }

    static List<Plan> plans(Path folder, String... args) {
        Map<String, String> options = options(args);
        double minutes = parse(options, "--minutes", "2", Double::parseDouble, "a number");
        if (!(minutes >= 1 && minutes <= MAX_MINUTES)) {
            throw new IllegalArgumentException("--minutes is " + minutes + ": give 1 to " + MAX_MINUTES + ".");
        }
        String anySeed = Integer.toString(ThreadLocalRandom.current().nextInt(1_000_000));
        long seed = parse(options, "--seed", anySeed, Long::parseLong, "a whole number");
        List<Backend> backends = parse(options, "--backend", "both", Chaos::backends, "redis or zookeeper");
        return backends.stream()
                .map(backend -> new Plan(
                        backend,
                        Duration.ofSeconds(Math.round(minutes * 60)),
                        seed,
                        EnumSet.allOf(Fault.class),
                        Worker.class,
                        folder.resolve(backend.label())))
                .toList();
    }

    private static List<Backend> backends(String name) {
        return name.equals("both")
                ? List.of(Backend.values())
                : List.of(Backend.valueOf(name.toUpperCase(Locale.ROOT)));
    }

    private static Map<String, String> options(String... args) {
        List<String> words = Stream.of(args)
                .flatMap(arg -> Stream.of(arg.split("=", 2)))
                .map(word -> word.strip().toLowerCase(Locale.ROOT))
                .toList();
        Map<String, String> options = new HashMap<>();
        for (int i = 0; i < words.size(); i += 2) {
            String option = words.get(i);
            if (!OPTIONS.contains(option)) {
                throw new IllegalArgumentException("Unknown option \"" + option + "\".");
            }
            if (i + 1 == words.size() || options.put(option, words.get(i + 1)) != null) {
                throw new IllegalArgumentException(option + " needs exactly one value.");
            }
        }
        return options;
    }

    private static <T> T parse(
            Map<String, String> options, String option, String fallback, Function<String, T> parser, String expected) {
        String text = options.getOrDefault(option, fallback);
        try {
            return parser.apply(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(option + " is \"" + text + "\": give " + expected + ".", e);
        }
    }
}
