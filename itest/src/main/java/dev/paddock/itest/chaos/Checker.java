package dev.paddock.itest.chaos;

import dev.paddock.itest.chaos.Event.Kind;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * Decides the promises from a history, in two passes. The first keeps the faults and pauses, as they are written down
 * only when they end. The second shows each event to each check, which remembers no more than the last minutes.
 */
final class Checker {
    private static final int ERRORS_KEPT = 5;

    final Disturbances disturbances = new Disturbances();
    final Map<String, Long> operations = new TreeMap<>();
    final Map<Fault, Long> faults = new EnumMap<>(Fault.class);
    final Map<Gauge, Gauge.Trend> trends = new EnumMap<>(Gauge.class);
    final List<Event> errors = new ArrayList<>();

    private final Map<Promise, Verdict> verdicts = new EnumMap<>(Promise.class);
    private final Map<Gauge, List<Long>> samples = new EnumMap<>(Gauge.class);

    private Checker() {
        for (Promise promise : Promise.values()) {
            verdicts.put(promise, new Verdict());
        }
    }

    static Checker check(History history) {
        Checker checker = new Checker();
        history.replay(checker::survey);
        checker.samples.forEach((gauge, samples) -> checker.trends.put(gauge, gauge.trend(samples)));
        history.replay(checker.checks());
        return checker;
    }

    Verdict verdict(Promise promise) {
        return Objects.requireNonNull(verdicts.get(promise));
    }

    /** Why the run has failed; empty if it has passed. A promise that judged nothing has not passed. */
    List<String> failures() {
        List<String> failures = new ArrayList<>();
        verdicts.forEach((promise, verdict) -> {
            if (verdict.violations > 0) {
                failures.add(promise + " was violated");
            } else if (verdict.judged == 0) {
                failures.add(promise + " was never put to the test: run for longer");
            }
        });
        trends.forEach((gauge, trend) -> {
            if (!trend.flat()) {
                failures.add(gauge.label + " did not stay flat");
            }
        });
        if (!errors.isEmpty()) {
            failures.add("there were unexpected errors");
        }
        return failures;
    }

    private Consumer<Event> checks() {
        return new LeaseCheck(disturbances, verdict(Promise.L1), verdict(Promise.L2))
                .andThen(new DeadlineCheck(disturbances, verdict(Promise.L3)))
                .andThen(new OrphanCheck(disturbances, verdict(Promise.L4), verdict(Promise.L3)))
                .andThen(new OneLoadCheck(disturbances, verdict(Promise.C1)))
                .andThen(new FreshnessCheck(disturbances, verdict(Promise.C2), verdict(Promise.C3)))
                .andThen(new BoundedLoadCheck(disturbances, verdict(Promise.C4)));
    }

    private void survey(Event event) {
        disturbances.accept(event);
        switch (event.kind()) {
            case ANSWER -> count("acquisitions", event);
            case READ -> count("keys read", event);
            case CHANGED -> count("changes", event);
            case FAULT -> faults.merge(event.fault(), 1L, Long::sum);
            case SAMPLE ->
                samples.computeIfAbsent(Gauge.valueOf(event.subject()), gauge -> new ArrayList<>())
                        .add(event.value());
            default -> {}
        }
        if (event.kind() == Kind.ERROR && errors.size() < ERRORS_KEPT) {
            errors.add(event);
        }
    }

    private void count(String what, Event event) {
        operations.merge(what + ", " + event.note(), 1L, Long::sum);
    }
}
