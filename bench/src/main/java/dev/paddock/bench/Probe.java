package dev.paddock.bench;

import dev.paddock.bench.binlog.BinlogBench;
import dev.paddock.cache.GuardedCache;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** A measurement of Paddock alone that is no rate. It gives one sentence for each figure. */
record Probe(String id, String title, Measure measure) {
    private static final int HELD = 100_000;
    private static final int ROWS = 1_000_000;
    private static final int ASKED = 200_000;
    private static final int STEP = 1000;

    @FunctionalInterface
    interface Measure {
        List<String> run(Stores stores, Scope scope) throws Exception;
    }

    static List<Probe> all() {
        return List.of(
                new Probe(
                        "heap-redis",
                        "Heap per held Redis lock",
                        (stores, scope) -> heap("Redis", stores.get(Store.Kind.REDIS), scope)),
                new Probe(
                        "heap-zk",
                        "Heap per held ZooKeeper lock",
                        (stores, scope) -> heap("ZooKeeper", stores.get(Store.Kind.ZOOKEEPER), scope)),
                new Probe("bloom-error-rate", "Bloom filter at a million keys", Probe::errorRate),
                new Probe("binlog", "Binlog invalidation", (stores, scope) -> BinlogBench.run()));
    }

    private static List<String> heap(String backend, Store store, Scope scope) {
        LockService locks = scope.own(LockService.open(store.uri()));
        List<Lease> leases = new ArrayList<>(HELD);
        long before = usedHeap();
        long start = System.nanoTime();
        for (int from = 0; from < HELD; from += STEP) {
            IntStream.range(from, from + STEP)
                    .mapToObj(name -> locks.lock("order:" + name).acquireAsync(LockLibrary.WAIT))
                    .toList()
                    .forEach(lease -> leases.add(lease.join()));
        }
        long took = System.nanoTime() - start;
        double each = (double) (usedHeap() - before) / HELD;
        Workload.verify(leases.stream().allMatch(Lease::isValid), "a lease was lost");
        for (int from = 0; from < HELD; from += STEP) {
            leases.subList(from, from + STEP).stream()
                    .map(lease -> lease.closeAsync().toCompletableFuture())
                    .toList()
                    .forEach(CompletableFuture::join);
        }
        return List.of(backend + ": 100,000 held locks take " + Report.number(each) + " bytes of heap each, and "
                + Report.time((double) took) + " to acquire.");
    }

    private static long usedHeap() {
        System.gc();
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private static List<String> errorRate(Stores stores, Scope scope) throws InterruptedException {
        LongAdder passed = new LongAdder();
        GuardedCache<Long, Post> cache = CacheLibrary.coordinator(stores.get(Store.Kind.REDIS), scope)
                .cache("million", Long.class, Post.class)
                .ttl(CacheLibrary.TTL)
                .bloomFilter(ROWS, 0.01, () -> LongStream.range(0, ROWS).boxed())
                .batchLoader(keys -> {
                    passed.add(keys.size());
                    return Map.of();
                })
                .build();
        cache.rebuildFilter();
        for (long from = ROWS; from < ROWS + ASKED; from += STEP) {
            cache.getAll(LongStream.range(from, from + STEP).boxed().toList());
        }
        double percent = 100.0 * passed.sumThenReset() / ASKED;
        for (long from = 0; from < ROWS; from += 100 * STEP) {
            cache.getAll(LongStream.range(from, from + STEP).boxed().toList());
        }
        Workload.verify(passed.sum() == ROWS / 100, "the filter stopped a key that exists");
        return List.of("A Bloom filter of a million keys, sized for 1%, let " + Report.number(percent)
                + "% of 200,000 absent keys through, and all of 10,000 existing keys.");
    }
}
