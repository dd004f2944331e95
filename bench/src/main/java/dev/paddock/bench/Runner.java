package dev.paddock.bench;

import dev.paddock.bench.Round.Usage;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Measures one scenario: warms every contender up, then lets them take turns, starting each round with another. */
record Runner(int rounds, Duration round, Duration maxWarmUp, Predicate<Contender> chosen, Runnable tick) {
    private static final Duration WARM_UP_SLICE = Duration.ofMillis(300);
    private static final Duration PAUSE = Duration.ofMillis(60);

    Outcome run(Scenario scenario, Store store) {
        Duration length = scenario.isMain() ? round : round.dividedBy(2);
        List<Entrant> entrants =
                scenario.contenders().stream().filter(chosen).map(Entrant::new).toList();
        try (Scope scope = new Scope()) {
            for (Entrant entrant : entrants) {
                if (entrant.contender.setup() instanceof Contender.Timed timed) {
                    entrant.attempt(() -> entrant.crew = new Crew(timed.open(store, scope), store, scope));
                } else if (entrant.contender.setup() instanceof Contender.Forked forked) {
                    entrant.attempt(() -> entrant.done.addAll(fork(forked, store, length)));
                }
                tick.run();
            }
            warmUp(entrants);
            System.gc();
            List<Entrant> order = new ArrayList<>(entrants);
            for (int count = 0; count < rounds; count++) {
                order.forEach(entrant -> entrant.attempt(() -> entrant.measure(length)));
                Collections.rotate(order, 1);
                tick.run();
            }
        }
        store.wipe().run();
        return new Outcome(scenario, entrants.stream().map(Entrant::score).toList());
    }

    /**
     * Runs everyone in short slices until a whole pass leaves the compilers little to do, or the time is up. Contenders
     * share code, so one that warmed up alone would pay for compiling it, and again when the next one's use differs.
     */
    private void warmUp(List<Entrant> entrants) {
        long end = System.nanoTime() + maxWarmUp.toNanos();
        for (boolean compiling = true; compiling && System.nanoTime() - end < 0; ) {
            long before = compileMillis();
            long start = System.nanoTime();
            for (Entrant entrant : entrants) {
                entrant.attempt(() -> entrant.rehearse(end));
            }
            compiling = compileMillis() - before
                    > Duration.ofNanos(System.nanoTime() - start).toMillis() / 10;
            tick.run();
        }
    }

    private static long compileMillis() {
        return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
    }

    private List<Round> fork(Contender.Forked forked, Store store, Duration length) throws RunnerException {
        Options options = new OptionsBuilder()
                .include(NearHitBenchmark.class.getName() + "." + forked.benchmark() + "$")
                .param("library", forked.library().name())
                .param("keys", Integer.toString(forked.keys()))
                .param("address", store.address())
                .threads(2)
                .forks(1)
                .warmupIterations(2)
                .warmupTime(TimeValue.milliseconds(Math.max(1, maxWarmUp.toMillis() / 8)))
                .measurementIterations(rounds)
                .measurementTime(TimeValue.milliseconds(length.toMillis()))
                .addProfiler(GCProfiler.class)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build();
        List<Round> done = new ArrayList<>();
        for (IterationResult iteration : new org.openjdk.jmh.runner.Runner(options)
                .runSingle()
                .getAggregatedResult()
                .getIterationResults()) {
            var allocated = iteration.getSecondaryResults().get("gc.alloc.rate.norm");
            Usage cost = new Usage(
                    Double.NaN, allocated == null ? Double.NaN : allocated.getScore(), Double.NaN, Double.NaN);
            done.add(new Round(iteration.getPrimaryResult().getScore(), Round.noWaits(), cost));
        }
        return done;
    }

    private static final class Entrant {
        final Contender contender;
        final List<Round> done = new ArrayList<>();

        @Nullable
        Crew crew;

        private @Nullable String failure;

        Entrant(Contender contender) {
            this.contender = contender;
        }

        /** Busy callers starve the compilers, here and in ZooKeeper, so those get the machine after each slice. */
        void rehearse(long end) throws Exception {
            if (crew == null) {
                return;
            }
            crew.run(WARM_UP_SLICE);
            double used;
            do {
                double before = Crew.clientNanos() + Crew.serverNanos();
                Thread.sleep(PAUSE.toMillis());
                used = Crew.clientNanos() + Crew.serverNanos() - before;
            } while (used > PAUSE.toNanos() * 0.6 && System.nanoTime() - end < 0);
        }

        void measure(Duration length) throws Exception {
            if (crew != null) {
                done.add(crew.run(length));
            }
        }

        /** A contender that fails once is out, and keeps no figure. */
        void attempt(Workload.Check step) {
            try {
                step.run();
            } catch (Exception thrown) {
                Throwable cause = thrown instanceof ExecutionException ? thrown.getCause() : thrown;
                failure = String.valueOf(cause);
                System.err.println("\n" + contender.name() + " failed:");
                thrown.printStackTrace(System.err);
                crew = null;
                done.clear();
            }
        }

        Score score() {
            return new Score(contender.name(), contender.role(), List.copyOf(done), failure);
        }
    }
}
