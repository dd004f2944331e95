package dev.paddock.bench;

import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** One contender's rounds in one scenario; none if it failed. */
record Score(
        String name,
        Contender.Role role,
        List<Round> rounds,
        @Nullable String failure) {
    double median(ToDoubleFunction<Round> figure) {
        double[] sorted = rounds.stream().mapToDouble(figure).sorted().toArray();
        return sorted.length == 0 ? Double.NaN : (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    double rate() {
        return median(Round::rate);
    }

    /** Half the distance between the slowest and the fastest round, as a share of the median. */
    double spread() {
        DoubleSummaryStatistics rates = rounds.stream().mapToDouble(Round::rate).summaryStatistics();
        return (rates.getMax() - rates.getMin()) / 2 / rate();
    }

    /** A percentile of the operations of all rounds, in nanoseconds. */
    double waitAt(double percentile) {
        Histogram all = Round.noWaits();
        rounds.forEach(round -> all.add(round.waits()));
        return all.getTotalCount() == 0 ? Double.NaN : (double) all.getValueAtPercentile(percentile);
    }

    /** A figure that is larger for the faster contender. */
    double speed(Scenario.Metric metric) {
        return metric == Scenario.Metric.THROUGHPUT ? rate() : 1 / waitAt(50);
    }
}
