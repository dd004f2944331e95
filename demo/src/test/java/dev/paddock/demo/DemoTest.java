package dev.paddock.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.demo.Fleet.Counts;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class DemoTest {
    @Test
    void countsShowWhatTheDemoClaims() throws Exception {
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        Demo.Results results = Demo.run(new PrintStream(output, true, UTF_8));

        List<Counts> hot = results.trials().get(Trial.HOT_POST);
        assertThat(hot).extracting(Counts::found).containsExactly(200, 200, 200);
        assertThat(hot.get(0).queries()).isGreaterThan(1);
        assertThat(hot.subList(1, 3)).extracting(Counts::queries).containsExactly(1, 1);

        List<Counts> missing = results.trials().get(Trial.MISSING_IDS);
        assertThat(missing).extracting(Counts::found).containsExactly(0, 0, 0);
        assertThat(missing).extracting(Counts::queries).containsExactly(2_000, 20, 20);

        List<Counts> edits = results.trials().get(Trial.RACING_EDITS);
        assertThat(edits).allMatch(counts -> counts.reads() > 0 && counts.found() == counts.reads());
        assertThat(edits.get(0).staleReads()).isPositive();
        assertThat(edits.subList(1, 3)).extracting(Counts::staleReads).containsExactly(0, 0);

        assertThat(results.filtered().reads()).isEqualTo(2_000);
        assertThat(results.filtered().queries()).isLessThan(60);
        assertThat(results.warmed().found()).isEqualTo(2_000);
        assertThat(results.warmed().queries()).isZero();

        assertThat(results.outage().reads().found()).isEqualTo(300);
        assertThat(results.outage().reads().peakQueries()).isBetween(1, Database.CONNECTIONS);
        assertThat(results.outage().editRefused()).isTrue();
        assertThat(results.outage().afterwards().queries()).isZero();

        assertThat(output.toString(UTF_8)).contains("naive cache-aside", "#] 100%");
    }
}
