package dev.paddock.bench;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One piece of work that several contenders do on one store. The first contender is the one that is judged. */
record Scenario(
        String id, String title, Store.Kind store, Metric metric, List<Contender> contenders, List<Goal> goals) {
    /** The share of its rate on small input that Paddock must keep on large input, for its cost to count as flat. */
    static final double FLAT = 0.8;

    /** What makes a contender faster. */
    enum Metric {
        THROUGHPUT,
        MEDIAN_WAIT
    }

    /** What the first contender should reach. */
    sealed interface Goal {}

    /** This many times as fast as the named contender, or else as the fastest peer. */
    record Faster(double times, @Nullable String than) implements Goal {}

    /** No operation takes this long. */
    record WorstWaitUnder(int millis) implements Goal {}

    static Scenario of(String id, String title, Store.Kind store, List<Contender> contenders) {
        return new Scenario(id, title, store, Metric.THROUGHPUT, contenders, List.of());
    }

    Scenario goal(double times) {
        return goal(new Faster(times, null));
    }

    Scenario goal(Goal goal) {
        List<Goal> all = Stream.concat(goals.stream(), Stream.of(goal)).toList();
        return new Scenario(id, title, store, metric, contenders, all);
    }

    Scenario judgedBy(Metric chosen) {
        return new Scenario(id, title, store, chosen, contenders, goals);
    }

    /** Whether this is one of the main rows, which have a goal against a peer, longer rounds and a bar in the chart. */
    boolean isMain() {
        return goals.stream().anyMatch(goal -> goal instanceof Faster faster && faster.than() == null);
    }
}
