package dev.paddock.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.paddock.lock.LockService;
import dev.paddock.redis.Redis;
import dev.paddock.testbed.RedisServer;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules of the guarded store, in Redis and in memory. */
@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"redis", "local"})
class EntryStoreContractTest {
    private static final long FORMAT = 7;
    private static final long LONG = 600_000;

    @Parameter
    String kind;

    private final LockService locks = LockService.open("local:");
    private final List<String> woken = new CopyOnWriteArrayList<>();
    private Node node;
    private EntryStore store;

    @BeforeEach
    void open() {
        RebuildCoordinator.Builder settings = RebuildCoordinator.builder(locks)
                .namespace(UUID.randomUUID().toString())
                .storeTimeout(Duration.ofSeconds(20));
        node = new Node(
                settings,
                opening -> kind.equals("local")
                        ? new LocalStore(1 << 20)
                        : new RedisStore(
                                opening, () -> Redis.open(RedisServer.shared().uri(), opening.storeTimeout)));
        store = node.store.entries("c", woken::add);
    }

    @AfterEach
    void close() {
        node.close();
        locks.close();
    }

    private Answer run(Op op) {
        return store.apply(List.of(op)).join().get(0).orThrow();
    }

    private Answer take(String key) {
        return run(Op.take(key, node.newId(), FORMAT, Op.NO_VALUE, LONG));
    }

    private static Op fill(String key, long ticket, int value) {
        return Op.fill(
                key,
                ticket,
                Entry.body(
                        FORMAT, 0, false, ByteBuffer.allocate(4).putInt(value).array()),
                LONG,
                0);
    }

    private Entry entry(String key) {
        return store.read(List.of(key)).join().get(0);
    }

    private Optional<Integer> read(String key) {
        Entry entry = entry(key);
        return entry == Entry.MISSING
                ? Optional.empty()
                : Optional.of(ByteBuffer.wrap(entry.bytes).getInt(entry.bodyOffset + Entry.DATA_OFFSET));
    }

    @Test
    void loadersShareATicketThatOneStoreUsesUp() {
        Answer first = take("k");
        long between = System.nanoTime();
        assertThat(first.covers(between)).isTrue();
        assertThat(first.covers(between - Duration.ofMinutes(1).toNanos())).isFalse();
        assertThat(take("k").ticket()).isEqualTo(first.ticket());

        assertThat(run(fill("k", first.ticket(), 1)).kind()).isEqualTo(Answer.Kind.DONE);
        assertThat(run(fill("k", first.ticket(), 2)).kind()).isEqualTo(Answer.Kind.REFUSED);
        assertThat(read("k")).contains(1);
        assertThat(take("k").kind()).isEqualTo(Answer.Kind.HIT);
    }

    @Test
    void aRefreshPassesOverOneValueAndLeavesItReadable() {
        run(fill("k", take("k").ticket(), 1));
        double seen = entry("k").stamp;

        long ticket = run(Op.take("k", node.newId(), FORMAT, seen, LONG)).ticket();
        assertThat(read("k")).contains(1);
        run(fill("k", ticket, 2));

        assertThat(run(Op.take("k", node.newId(), FORMAT, seen, LONG)).kind()).isEqualTo(Answer.Kind.HIT);
        assertThat(run(Op.take("k", node.newId(), FORMAT + 1, Op.NO_VALUE, LONG))
                        .kind())
                .isEqualTo(Answer.Kind.TICKET);
    }

    @Test
    void aMarkThatRunsOutTakesItsTicketWithIt() {
        run(Op.mark("k", 5, 1));
        await().pollInterval(Duration.ofMillis(5)).until(() -> take("k").kind() == Answer.Kind.TICKET);
        run(Op.renew("k", 5, LONG));

        assertThat(take("k").time() - System.nanoTime())
                .isBetween(
                        Duration.ofMinutes(9).toNanos(), Duration.ofMinutes(10).toNanos());
        assertThat(run(fill("k", 5, 1).asFinish()).kind()).isEqualTo(Answer.Kind.REFUSED);
        assertThat(read("k")).isEmpty();
    }

    @Test
    void aWatcherIsWokenByAStoreAndByTheEndOfAMark() {
        long ticket = take("a:b").ticket();
        assertThat(run(Op.watch("a:b", FORMAT, Op.NO_VALUE, LONG)).kind()).isEqualTo(Answer.Kind.BUSY);
        run(fill("a:b", ticket, 1));
        run(Op.mark("m", 5, LONG));
        assertThat(take("m").kind()).isEqualTo(Answer.Kind.MARKED);
        run(Op.finish("m", 5));

        await().pollInterval(Duration.ofMillis(5)).until(() -> woken.equals(List.of("a:b", "m")));
    }

    @Test
    void theFilterHoldsWhatWasStreamedAndWhatWasChanged() {
        assertThat(run(Op.sift("a")).kind()).isEqualTo(Answer.Kind.NO_FILTER);
        EntryStore.FilterBuild overtaken = store.beginFilter(FilterSize.of(1000, 1e-9));
        EntryStore.FilterBuild build = store.beginFilter(FilterSize.of(1000, 1e-9));
        List<String> streamed =
                IntStream.range(0, 300).mapToObj(i -> "ключ" + i).toList();
        streamed.forEach(build::add);
        run(Op.finish("during", 5));
        assertThat(overtaken.finish()).isFalse();
        assertThat(build.finish()).isTrue();
        run(Op.hold("after", 1));

        assertThat(store.apply(Lists.map(streamed, Op::sift)).join())
                .allMatch(answer -> answer.kind() == Answer.Kind.DONE);
        assertThat(Stream.of("during", "after", "never")
                        .map(key -> run(Op.sift(key)).kind()))
                .containsExactly(Answer.Kind.DONE, Answer.Kind.DONE, Answer.Kind.FILTERED);
    }

    @Test
    void aClearOpensTheFilterForTheRestOfItsBatch() {
        store.beginFilter(FilterSize.of(10, 0.01)).finish();
        assertThat(store.apply(List.of(Op.sift("k"), Op.clear(), Op.sift("k"))).join())
                .extracting(Answer::kind)
                .containsExactly(Answer.Kind.FILTERED, Answer.Kind.DONE, Answer.Kind.NO_FILTER);
    }

    /** Loaders and writers take random turns at one row, whose versions count up. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void inAnyInterleavingWhatIsCachedIsWhatIsCommitted(long seed) {
        Random random = new Random(seed);
        int committed = 0;
        int hits = 0;
        List<Op> loaded = new ArrayList<>();
        List<Long> marked = new ArrayList<>();
        List<Op> finishing = new ArrayList<>();
        for (int step = 0; step < 1500; step++) {
            switch (random.nextInt(12)) {
                case 0, 1 -> {
                    Answer answer = take("k");
                    assertThat(answer.kind() == Answer.Kind.MARKED).isEqualTo(marked.size() + finishing.size() > 0);
                    if (answer.kind() == Answer.Kind.TICKET) {
                        loaded.add(fill("k", answer.ticket(), committed));
                    }
                }
                case 2, 3 -> pick(loaded, random).ifPresent(this::run);
                case 4 -> {
                    marked.add(node.newId());
                    run(Op.mark("k", marked.get(marked.size() - 1), LONG));
                }
                case 5, 6 -> {
                    for (long owner : pick(marked, random).stream().toList()) {
                        finishing.add(fill("k", owner, ++committed).asFinish());
                    }
                }
                case 7, 8 -> pick(finishing, random).ifPresent(this::run);
                case 9 -> marked.forEach(owner -> run(Op.renew("k", owner, LONG)));
                case 10 -> {
                    committed++;
                    run(Op.finish("k", node.newId()));
                }
                default -> {
                    committed++;
                    store.clear().applied().join();
                }
            }
            Optional<Integer> cached = read("k");
            assertThat(cached.orElse(committed)).as("step %d", step).isEqualTo(committed);
            hits += cached.isPresent() ? 1 : 0;
        }
        assertThat(hits).isGreaterThan(30);
    }

    private static <T> Optional<T> pick(List<T> from, Random random) {
        return from.isEmpty() ? Optional.empty() : Optional.of(from.remove(random.nextInt(from.size())));
    }
}
