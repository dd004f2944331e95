package dev.paddock.bench;

import dev.paddock.bench.Scenario.Faster;
import dev.paddock.bench.Scenario.WorstWaitUnder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A scenario's scores, and what they mean for its goals. */
record Outcome(Scenario scenario, List<Score> scores) {
    /** Paddock against one rival. Without a goal, the target is NaN. */
    record Comparison(Score paddock, Score rival, double ratio, double target) {
        boolean met() {
            return ratio >= target;
        }
    }

    /** One for each goal whose two sides have figures; without goals, one against the fastest peer. */
    List<Comparison> comparisons() {
        List<Comparison> all = new ArrayList<>();
        for (Scenario.Goal goal : scenario.goals()) {
            if (goal instanceof Faster faster) {
                compare(faster.than(), faster.times()).ifPresent(all::add);
            }
        }
        if (scenario.goals().isEmpty()) {
            compare(null, Double.NaN).ifPresent(all::add);
        }
        return all;
    }

    Optional<WorstWaitUnder> waitGoal() {
        return scenario.goals().stream()
                .filter(WorstWaitUnder.class::isInstance)
                .map(WorstWaitUnder.class::cast)
                .findFirst();
    }

    Optional<Score> paddock() {
        return fastest(scenario.contenders().get(0).name());
    }

    boolean failed() {
        return scores.stream().anyMatch(score -> score.failure() != null);
    }

    private Optional<Comparison> compare(@Nullable String rivalName, double target) {
        return paddock()
                .flatMap(paddock -> fastest(rivalName)
                        .map(rival -> new Comparison(paddock, rival, speed(paddock) / speed(rival), target)));
    }

    private Optional<Score> fastest(@Nullable String name) {
        return scores.stream()
                .filter(score -> score.failure() == null)
                .filter(score -> name == null
                        ? score.role() == Contender.Role.PEER
                        : score.name().equals(name))
                .max(Comparator.comparingDouble(this::speed));
    }

    private double speed(Score score) {
        return score.speed(scenario.metric());
    }
}
