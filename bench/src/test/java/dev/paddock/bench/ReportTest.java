package dev.paddock.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.paddock.bench.Contender.Role;
import dev.paddock.bench.Scenario.Faster;
import dev.paddock.bench.Scenario.WorstWaitUnder;
import java.io.StringReader;
import java.util.Arrays;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;
import org.xml.sax.InputSource;

class ReportTest {
    private static final Scenario WORK = Scenario.of(
            "work",
            "Reads <&> writes",
            Store.Kind.REDIS,
            List.of(Contender.timed("Paddock", Role.PADDOCK, (store, scope) -> null)));

    @Test
    void aScoreIsTheMedianOfItsRounds() {
        Score odd = score("Paddock", Role.PADDOCK, 1000, 90, 500, 100);
        assertThat(odd.rate()).isEqualTo(100);
        assertThat(odd.spread()).isEqualTo(2.05);
        assertThat(score("Paddock", Role.PADDOCK, 1000, 40, 10, 30, 20).rate()).isEqualTo(25);
    }

    @Test
    void theWorstWaitOfAnyRoundCounts() {
        Score score = new Score(
                "Paddock", Role.PADDOCK, List.of(round(1, 1000), round(1, 250_000_000), round(1, 1000)), null);
        assertThat(score.waitAt(50)).isCloseTo(1000, withinPercentage(1));
        assertThat(Report.summary(List.of(new Outcome(WORK.goal(new WorstWaitUnder(100)), List.of(score)))))
                .contains("251 ms", "under 100 ms, **missed**");
    }

    @Test
    void theRivalIsTheFastestPeerThatDidNotFail() {
        Outcome outcome = new Outcome(
                WORK.goal(2).goal(new Faster(1, "floor")),
                List.of(
                        score("Paddock", Role.PADDOCK, 1000, 600),
                        score("slow", Role.PEER, 1000, 100),
                        score("fast", Role.PEER, 1000, 200),
                        new Score("broken", Role.PEER, List.of(), "Wrong result"),
                        score("floor", Role.REFERENCE, 1000, 1200)));

        assertThat(outcome.failed()).isTrue();
        assertThat(Report.summary(List.of(outcome)).replaceAll(" +", " "))
                .contains("| 600/s | fast: 200/s | 3x | 2x, met |")
                .contains("| floor: 1,200/s | 0.5x | 1x, **missed** |")
                .contains("broken failed");
        assertThat(Report.details(List.of(outcome))).containsPattern("broken +\\| failed");
    }

    @Test
    void aShorterWaitIsFaster() {
        Outcome outcome = new Outcome(
                WORK.judgedBy(Scenario.Metric.MEDIAN_WAIT),
                List.of(score("Paddock", Role.PADDOCK, 1_000_000, 5), score("peer", Role.PEER, 8_000_000, 50)));
        assertThat(outcome.comparisons().get(0).ratio()).isCloseTo(8, withinPercentage(2));
    }

    @Test
    void aNearMissIsNotRoundedUpToItsGoal() {
        assertThat(Report.ratio(1.9999)).isEqualTo("1.99x");
        assertThat(Report.ratio(0.999)).isEqualTo("0.99x");
    }

    @Test
    void theChartIsWellFormedWhateverTheTitle() throws Exception {
        Outcome outcome = new Outcome(
                WORK.goal(2), List.of(score("Paddock", Role.PADDOCK, 1000, 30), score("peer", Role.PEER, 1000, 100)));
        var svg = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new InputSource(new StringReader(Chart.of(List.of(outcome)))));
        assertThat(svg.getDocumentElement().getTextContent()).contains("Reads <&> writes", "0.3x peer");
    }

    private static Score score(String name, Role role, long waitNanos, double... rates) {
        return new Score(
                name,
                role,
                Arrays.stream(rates).mapToObj(rate -> round(rate, waitNanos)).toList(),
                null);
    }

    private static Round round(double rate, long waitNanos) {
        Histogram waits = Round.noWaits();
        waits.recordValue(waitNanos);
        return new Round(rate, waits, new Round.Usage(2, 100, 1000, 1000));
    }
}
