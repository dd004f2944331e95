package dev.paddock.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.bench.Contender.Role;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class RunnerTest {
    private static final Store NO_STORE = new Store(Store.Kind.REDIS, "", "", "", () -> 0, () -> {});

    private final List<String> turns = new ArrayList<>();

    @Test
    void contendersTakeTurnsAndOneThatIsWrongKeepsNoFigure() {
        Scenario scenario = Scenario.of("id", "title", Store.Kind.REDIS, List.of(contender("a", 9), contender("b", 2)));

        Outcome outcome =
                new Runner(3, Duration.ofMillis(20), Duration.ZERO, any -> true, () -> {}).run(scenario, NO_STORE);

        assertThat(turns).containsExactly("a", "b", "b", "a", "a");
        assertThat(outcome.scores().get(0).rounds()).hasSize(3);
        assertThat(outcome.scores().get(1).rounds()).isEmpty();
        assertThat(outcome.scores().get(1).failure()).contains("Wrong result: b");
    }

    @Test
    void aRoomNoticesOneHolderTooMany() {
        Room room = new Room(2);
        room.visit(2, 0).run();
        assertThatThrownBy(room.visit(3, 0)::run).hasMessageContaining("too many holders");
    }

    @Test
    void filtersIgnoreCaseAndAnUnknownOneIsRefused() {
        assertThat(Bench.scenarios(List.of())).extracting(Scenario::id).doesNotHaveDuplicates();
        assertThat(Bench.scenarios(List.of(" ZK-Single ")))
                .extracting(Scenario::id)
                .containsExactly("zk-single");
        assertThat(Bench.scenarios(List.of("main"))).isNotEmpty().allMatch(Scenario::isMain);
        assertThat(new CommandLine(new Bench()).execute("zk", "no-such-scenario"))
                .isEqualTo(2);
        assertThat(new CommandLine(new Bench()).execute("--rounds", "0")).isEqualTo(2);
    }

    private Contender contender(String name, int wrongInRound) {
        return Contender.timed(
                name,
                Role.PEER,
                (store, scope) -> Workload.of(2, thread -> watch -> {}).checkedBy(() -> {
                    turns.add(name);
                    Workload.verify(turns.stream().filter(name::equals).count() < wrongInRound, name);
                }));
    }
}
