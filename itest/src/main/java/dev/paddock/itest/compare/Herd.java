package dev.paddock.itest.compare;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.itest.compare.Report.Pair;
import dev.paddock.itest.compare.Report.Row;
import dev.paddock.itest.compare.Report.Section;
import dev.paddock.lock.LockService;
import dev.paddock.testbed.Crowd;
import dev.paddock.testbed.Server;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Callers on several nodes miss the same key at once. */
final class Herd implements Scenario {
    private static final int NODES = 4;
    private static final int CALLERS = 200;
    private static final int LOAD_MILLIS = 100;

    private final AtomicInteger loads = new AtomicInteger();
    private final AtomicLong loadEnded = new AtomicLong();

    private record Outcome(int loads, double secondsAfterLoad) {}

    @Override
    public String title() {
        return "A herd through the coordinator";
    }

    @Override
    public Section run(Pair<Server> servers, Compare.Pace pace) {
        int herds = 5 * pace.rounds();
        Pair<List<Outcome>> outcomes = servers.map(locks -> measure(locks, servers.redis(), herds));
        return new Section(
                title(),
                Report.format(
                        "%d callers on %d nodes miss one key whose load takes %d ms. The entries are in Redis both"
                                + " times, and only the lock backend differs. %d herds follow as many for warm-up.",
                        CALLERS, NODES, LOAD_MILLIS, herds),
                List.of(
                        Row.time("From the load's end to the last caller, median", outcomes, Herd::medianDelay),
                        Row.text(
                                "Most loads in one herd",
                                outcomes,
                                all -> Collections.max(
                                                all.stream().map(Outcome::loads).toList())
                                        .toString())),
                null);
    }

    private List<Outcome> measure(Server lockStore, Server redis, int herds) {
        String name = UUID.randomUUID().toString();
        List<RebuildCoordinator> nodes = Stream.generate(
                        () -> RebuildCoordinator.builder(LockService.open(lockStore.uri()))
                                .redis(redis.uri())
                                .build())
                .limit(NODES)
                .toList();
        try {
            List<GuardedCache<Long, String>> caches = nodes.stream()
                    .map(node -> node.cache(name, Long.class, String.class)
                            .ttl(Duration.ofMinutes(5))
                            .build(this::load))
                    .toList();
            return LongStream.range(0, 2L * herds)
                    .mapToObj(key -> stampede(caches, key))
                    .toList()
                    .subList(herds, 2 * herds);
        } finally {
            nodes.forEach(RebuildCoordinator::close);
            nodes.forEach(node -> node.locks().close());
        }
    }

    private Outcome stampede(List<GuardedCache<Long, String>> caches, long key) {
        loads.set(0);
        long lastAnswer = Collections.max(Crowd.run(CALLERS, caller -> {
            if (caches.get(caller % NODES).get(key).isEmpty()) {
                throw new IllegalStateException("A caller of the herd got no value for key " + key);
            }
            return System.nanoTime();
        }));
        return new Outcome(loads.get(), (lastAnswer - loadEnded.get()) / 1e9);
    }

    private String load(long key) throws InterruptedException {
        loads.incrementAndGet();
        Thread.sleep(LOAD_MILLIS);
        loadEnded.set(System.nanoTime());
        return "row " + key;
    }

    private static double medianDelay(List<Outcome> outcomes) {
        return outcomes.stream().mapToDouble(Outcome::secondsAfterLoad).sorted().toArray()[outcomes.size() / 2];
    }
}
