package dev.paddock.bench;

import static dev.paddock.bench.LockLibrary.BARE_REDIS;
import static dev.paddock.bench.LockLibrary.BARE_ZOOKEEPER;
import static dev.paddock.bench.LockLibrary.CURATOR;
import static dev.paddock.bench.LockLibrary.JDK;
import static dev.paddock.bench.LockLibrary.PADDOCK;
import static dev.paddock.bench.LockLibrary.REDISSON;
import static dev.paddock.bench.LockLibrary.REDISSON_FAIR;
import static dev.paddock.bench.LockLibrary.SPRING_PUB_SUB;
import static dev.paddock.bench.LockLibrary.SPRING_SPIN;
import static dev.paddock.bench.Store.Kind.DISTANT_REDIS;
import static dev.paddock.bench.Store.Kind.DISTANT_ZOOKEEPER;
import static dev.paddock.bench.Store.Kind.REDIS;
import static dev.paddock.bench.Store.Kind.REDIS_CLUSTER;
import static dev.paddock.bench.Store.Kind.ZOOKEEPER;

import dev.paddock.bench.Contender.Role;
import dev.paddock.bench.LockClient.Guard;
import dev.paddock.bench.Scenario.Faster;
import dev.paddock.bench.Scenario.WorstWaitUnder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The lock scenarios. An operation is an acquisition and its release. "4 x 16" is four clients of 16 threads each. */
final class LockScenarios {
    private static final long HOLD_NANOS = 100_000;
    private static final long LONGEST_PAUSE_NANOS = 5_000_000;
    private static final AtomicInteger PREFIXES = new AtomicInteger();

    /** Work for any library, on names that start with the prefix. */
    private record Work(int clients, Builder builder) {}

    @FunctionalInterface
    private interface Builder {
        Workload build(List<LockClient> clients, String prefix) throws Exception;
    }

    private LockScenarios() {}

    static List<Scenario> all() {
        return Stream.of(redis(), zooKeeper()).flatMap(List::stream).toList();
    }

    private static List<Scenario> redis() {
        LockLibrary[] free = {SPRING_SPIN, SPRING_PUB_SUB, REDISSON, BARE_REDIS};
        return List.of(
                of("redis-own-names", "Redis lock, 64 threads, own names", REDIS, ownNames(64), free)
                        .goal(2.5),
                of(
                                "redis-contended",
                                "Redis lock, 4 x 16 on one name",
                                REDIS,
                                oneName(4, 16),
                                SPRING_SPIN,
                                SPRING_PUB_SUB,
                                REDISSON)
                        .goal(5)
                        .goal(new WorstWaitUnder(100)),
                of("redis-in-order", "Redis lock, 8 x 1 on one name, in order", REDIS, oneName(8, 1), REDISSON_FAIR)
                        .goal(2),
                of("redis-read-write", "Redis read/write lock, 4 x 16, 95% reads", REDIS, readMostly(), REDISSON, JDK)
                        .goal(5),
                of("redis-single", "Redis lock, 1 thread, one name", REDIS, ownNames(1), free)
                        .goal(1.1),
                of("redis-new-names", "Redis lock, 1 thread, new names", REDIS, newNames(), free)
                        .goal(1.1),
                of("redis-async", "Redis lock, 256 names asynchronously", REDIS, async(256), REDISSON),
                of("redis-semaphore", "Redis semaphore, 4 x 16 on 8 permits", REDIS, permits(8), REDISSON),
                of("redis-multi", "Redis lock of 10 names, 1 thread", REDIS, several(10), REDISSON),
                of(
                        "cluster-own-names",
                        "Redis Cluster lock, 64 threads, own names",
                        REDIS_CLUSTER,
                        ownNames(64),
                        SPRING_SPIN,
                        REDISSON),
                of(
                        "distant-single",
                        "Redis lock 1 ms away, 1 thread",
                        DISTANT_REDIS,
                        ownNames(1),
                        SPRING_SPIN,
                        BARE_REDIS),
                of(
                        "distant-own-names",
                        "Redis lock 1 ms away, 64 threads, own names",
                        DISTANT_REDIS,
                        ownNames(64),
                        SPRING_SPIN,
                        BARE_REDIS),
                of(
                                "distant-scattered",
                                "Redis lock 1 ms away, 16 threads that pause at random: median",
                                DISTANT_REDIS,
                                scattered(16),
                                SPRING_SPIN,
                                BARE_REDIS)
                        .judgedBy(Scenario.Metric.MEDIAN_WAIT),
                of(
                        "distant-contended",
                        "Redis lock 1 ms away, 4 x 16 on one name",
                        DISTANT_REDIS,
                        oneName(4, 16),
                        SPRING_SPIN,
                        REDISSON),
                flat(
                        "flat-redis-names",
                        "Redis lock, 64 threads, 100,000 names",
                        REDIS,
                        amongNames(100_000),
                        "1,000 names",
                        amongNames(1000)),
                flat(
                        "flat-redis-waiters",
                        "Redis lock, 1,000 waiters",
                        REDIS,
                        oneName(2, 500),
                        "10 waiters",
                        oneName(2, 5)));
    }

    private static List<Scenario> zooKeeper() {
        LockLibrary[] free = {CURATOR, BARE_ZOOKEEPER};
        return List.of(
                of("zk-own-names", "ZooKeeper lock, 64 threads, own names", ZOOKEEPER, ownNames(64), free)
                        .goal(4),
                of("zk-contended", "ZooKeeper lock, 4 x 16 on one name", ZOOKEEPER, oneName(4, 16), CURATOR)
                        .goal(10)
                        .goal(new WorstWaitUnder(100)),
                of("zk-in-order", "ZooKeeper lock, 8 x 1 on one name", ZOOKEEPER, oneName(8, 1), CURATOR)
                        .goal(1.1),
                of("zk-read-write", "ZooKeeper read/write lock, 4 x 16, 95% reads", ZOOKEEPER, readMostly(), CURATOR)
                        .goal(5),
                of("zk-single", "ZooKeeper lock, 1 thread, one name", ZOOKEEPER, ownNames(1), free)
                        .goal(1.1),
                of("zk-new-names", "ZooKeeper lock, 1 thread, new names", ZOOKEEPER, newNames(), free)
                        .goal(2.5),
                of("zk-semaphore", "ZooKeeper semaphore, 4 x 16 on 8 permits", ZOOKEEPER, permits(8), CURATOR),
                of("zk-multi", "ZooKeeper lock of 10 names, 1 thread", ZOOKEEPER, several(10), CURATOR),
                of(
                        "distant-zk",
                        "ZooKeeper lock 1 ms away, 4 x 16 on one name",
                        DISTANT_ZOOKEEPER,
                        oneName(4, 16),
                        CURATOR),
                flat(
                        "flat-zk-names",
                        "ZooKeeper lock, 64 threads, 100,000 names",
                        ZOOKEEPER,
                        amongNames(100_000),
                        "1,000 names",
                        amongNames(1000)),
                flat(
                        "flat-zk-waiters",
                        "ZooKeeper lock, 1,000 waiters",
                        ZOOKEEPER,
                        oneName(2, 500),
                        "10 waiters",
                        oneName(2, 5)));
    }

    private static Scenario of(String id, String title, Store.Kind store, Work work, LockLibrary... others) {
        Stream<LockLibrary> libraries = Stream.concat(Stream.of(PADDOCK), Stream.of(others));
        return Scenario.of(
                id,
                title,
                store,
                libraries.map(library -> contender(library, work)).toList());
    }

    /** Paddock on large input against Paddock on small input. */
    private static Scenario flat(String id, String title, Store.Kind store, Work large, String label, Work small) {
        List<Contender> both =
                List.of(contender(PADDOCK, large), contender(PADDOCK, small).as(label, Role.PADDOCK));
        return Scenario.of(id, title, store, both).goal(new Faster(Scenario.FLAT, label));
    }

    private static Contender contender(LockLibrary library, Work work) {
        return Contender.timed(library.label, library.role, (store, scope) -> {
            List<LockClient> clients = new ArrayList<>();
            while (clients.size() < work.clients()) {
                clients.add(library.open(store, scope));
            }
            return work.builder().build(clients, "lock" + PREFIXES.incrementAndGet() + "-");
        });
    }

    private static Work ownNames(int threads) {
        return new Work(
                1,
                (clients, prefix) -> Workload.of(threads, thread -> {
                    Guard guard = clients.get(0).exclusive(prefix + thread);
                    return watch -> guard.around(() -> {});
                }));
    }

    /** Callers that arrive independently, as requests do. Those of {@link #ownNames} fall into step. */
    private static Work scattered(int threads) {
        return new Work(
                1,
                (clients, prefix) -> Workload.of(threads, thread -> {
                    Guard guard = clients.get(0).exclusive(prefix + thread);
                    return watch -> {
                        LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(LONGEST_PAUSE_NANOS));
                        watch.startedAt = System.nanoTime();
                        guard.around(() -> {});
                    };
                }));
    }

    private static Work newNames() {
        return new Work(1, (clients, prefix) -> {
            AtomicLong names = new AtomicLong();
            return Workload.of(
                    1,
                    thread -> watch -> clients.get(0)
                            .exclusive(prefix + names.incrementAndGet())
                            .around(() -> {}));
        });
    }

    /** Each of 64 threads picks at random from its own share of the names. */
    private static Work amongNames(int names) {
        return new Work(
                1,
                (clients, prefix) -> Workload.of(64, thread -> watch -> {
                    int name = ThreadLocalRandom.current().nextInt(names / 64) * 64 + thread;
                    clients.get(0).exclusive(prefix + name).around(() -> {});
                }));
    }

    private static Work oneName(int clientCount, int threadsEach) {
        return new Work(clientCount, (clients, name) -> {
            Runnable visit = new Room(1).visit(1, 0);
            return Workload.of(clientCount * threadsEach, thread -> {
                Guard guard = clients.get(thread % clientCount).exclusive(name);
                return watch -> guard.around(visit);
            });
        });
    }

    private static Work readMostly() {
        return new Work(4, (clients, name) -> {
            Room room = new Room(64);
            Runnable reading = room.visit(1, HOLD_NANOS);
            Runnable writing = room.visit(64, HOLD_NANOS);
            return Workload.of(64, thread -> {
                Guard read = clients.get(thread % 4).read(name);
                Guard write = clients.get(thread % 4).write(name);
                return watch -> {
                    boolean reads = ThreadLocalRandom.current().nextInt(100) < 95;
                    (reads ? read : write).around(reads ? reading : writing);
                };
            });
        });
    }

    private static Work permits(int permits) {
        return new Work(4, (clients, name) -> {
            Runnable visit = new Room(permits).visit(1, HOLD_NANOS);
            return Workload.of(64, thread -> {
                Guard guard = clients.get(thread % 4).permit(name, permits);
                return watch -> guard.around(visit);
            });
        });
    }

    private static Work several(int count) {
        return new Work(1, (clients, prefix) -> {
            Guard guard = clients.get(0).all(names(prefix, count));
            return Workload.of(1, thread -> watch -> guard.around(() -> {}));
        });
    }

    /** One operation takes and releases all the names, each on its own. */
    private static Work async(int count) {
        return new Work(1, (clients, prefix) -> {
            List<String> names = names(prefix, count);
            return Workload.of(1, thread -> watch -> {
                AtomicInteger held = new AtomicInteger();
                CompletableFuture.allOf(names.stream()
                                .map(name -> clients.get(0)
                                        .aroundAsync(name, held::incrementAndGet)
                                        .toCompletableFuture())
                                .toArray(CompletableFuture<?>[]::new))
                        .get();
                Workload.verify(held.get() == count, "some locks were never held");
            });
        });
    }

    private static List<String> names(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(index -> prefix + index).toList();
    }
}
