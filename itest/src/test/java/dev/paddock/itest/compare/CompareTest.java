package dev.paddock.itest.compare;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.itest.compare.Timeline.Turn;
import java.io.OutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class CompareTest {
    @Test
    void shortRunFillsTheTableAndThePage() throws Exception {
        Report report = Compare.run(
                List.of(Workload.LATENCY, Fault.PARTITION, new Herd()),
                new Compare.Pace(Duration.ofMillis(50), 1, Duration.ofSeconds(2)),
                new PrintStream(OutputStream.nullOutputStream(), true, UTF_8));

        Report.Row rate = report.sections().get(0).rows().get(0);
        assertThat(rate.amounts().both()).allMatch(perSecond -> perSecond > 0);
        assertThat(report.sections().get(1).timelines().both()).allSatisfy(timeline -> {
            assertThat(timeline.victim().lost()).isTrue();
            assertThat(timeline.victim().to()).isLessThan(timeline.takeover());
            assertThat(timeline.overlaps()).isZero();
            assertThat(timeline.tokensRose()).isTrue();
        });
        assertThat(report.sections().get(2).rows().get(1).texts().both()).containsExactly("1", "1");
        assertThat(report.table()).contains(rate.texts().both());
        assertThat(Page.render(report))
                .contains(rate.texts().both())
                .contains("class=\"zookeeper lost\"", "ZooKeeper 3.")
                .doesNotContain("<!--", "<script", "src=", "http", "NaN");
    }

    @Test
    void timelineNoticesWhatABrokenLockWouldDo() {
        Timeline broken = new Timeline(
                List.of(new Turn(2, 1, 8, 9, false), new Turn(0, 7, -1, 5, true), new Turn(1, 8, 4, 4.5, false)), 6);

        assertThat(broken.overlaps()).isOne();
        assertThat(broken.tokensRose()).isFalse();
        assertThat(broken.takeover()).isEqualTo(4);
        assertThat(broken.longestVacancy()).isEqualTo(3);
    }

    @Test
    void textFromServersStaysText() throws Exception {
        Report report = new Report(List.of(new Report.Fact("Redis", "<img> & co")), List.of());

        assertThat(Page.render(report)).contains("&lt;img> &amp; co");
    }
}
