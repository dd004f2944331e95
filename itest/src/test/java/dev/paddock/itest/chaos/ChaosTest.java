package dev.paddock.itest.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(value = 6, unit = TimeUnit.MINUTES)
@Tag("heavy")
class ChaosTest {
    /** The histories stay, to be looked at after a failure. */
    private static final Path FOLDER = Path.of("target", "chaos").toAbsolutePath();

    private final ByteArrayOutputStream output = new ByteArrayOutputStream();

    @Test
    void paddockKeepsItsPromisesForAMinuteOnBothBackends() throws Exception {
        boolean passed = run(Chaos.plans(FOLDER, "--minutes", "1", "--seed", "1"));

        assertThat(output.toString(UTF_8)).contains("redis: passed", "zookeeper: passed");
        assertThat(passed).isTrue();
    }

    @Test
    void theTextbookLockAndCacheAreCaught() throws Exception {
        Set<Fault> faults = Set.of(Fault.FREEZE_CLIENT, Fault.CRASH_AFTER_COMMIT);
        Plan plan =
                new Plan(Backend.REDIS, Duration.ofSeconds(15), 1, faults, NaiveWorker.class, FOLDER.resolve("naive"));

        boolean passed = run(List.of(plan));

        assertThat(output.toString(UTF_8))
                .contains("L1 was violated", "L4 was violated", "C1 was violated", "C2 was violated", "C3 was violated")
                .contains("The shortest slice")
                .doesNotContain("unexpected errors");
        assertThat(passed).isFalse();
    }

    @Test
    void readsOptionsAsPeopleTypeThem() {
        assertThat(Chaos.plans(FOLDER, "--Backend", " ZooKeeper ", "--minutes=1.5", "--seed", "-7"))
                .singleElement()
                .extracting(Plan::backend, Plan::length, Plan::seed)
                .containsExactly(Backend.ZOOKEEPER, Duration.ofSeconds(90), -7L);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --minutes 0         | give 1 to 240
            --minutes 1e9       | give 1 to 240
            --minutes ten       | --minutes is "ten": give a number
            --seed 1.5          | give a whole number
            --seed              | --seed needs exactly one value
            --seed 1 --seed 2   | --seed needs exactly one value
            --backend etcd      | give redis or zookeeper
            30                  | Unknown option "30"
            """)
    void refusesBadOptions(String line, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Chaos.plans(FOLDER, line.split(" ", -1)))
                .withMessageContaining(message);
    }

    private boolean run(List<Plan> plans) throws Exception {
        return Chaos.run(plans, new PrintStream(output, true, UTF_8));
    }
}
