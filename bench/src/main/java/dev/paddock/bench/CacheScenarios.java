package dev.paddock.bench;

import static dev.paddock.bench.CacheLibrary.BARE_REDIS;
import static dev.paddock.bench.CacheLibrary.CAFFEINE;
import static dev.paddock.bench.CacheLibrary.JETCACHE;
import static dev.paddock.bench.CacheLibrary.PADDOCK;
import static dev.paddock.bench.CacheLibrary.REDISSON;
import static dev.paddock.bench.CacheLibrary.SPRING;
import static dev.paddock.bench.CacheWork.herd;
import static dev.paddock.bench.CacheWork.hits;
import static dev.paddock.bench.CacheWork.misses;
import static dev.paddock.bench.CacheWork.pages;
import static dev.paddock.bench.CacheWork.skewedMix;
import static dev.paddock.bench.CacheWork.writes;
import static dev.paddock.bench.Post.USUAL_BODY;
import static dev.paddock.bench.Store.Kind.DISTANT_REDIS;
import static dev.paddock.bench.Store.Kind.REDIS;
import static dev.paddock.bench.Store.Kind.REDIS_CLUSTER;

import dev.paddock.bench.Contender.Role;
import dev.paddock.bench.Scenario.Faster;
import dev.paddock.cache.GuardedCache;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.redisson.api.RBloomFilter;
import org.redisson.api.RedissonClient;

/** The cache scenarios. Values are about 250 bytes of JSON unless the title says otherwise. */
final class CacheScenarios {
    private static final String UNPROTECTED = "JetCache, unprotected";

    private CacheScenarios() {}

    static List<Scenario> all() {
        CacheLibrary[] readers = {SPRING, JETCACHE, REDISSON, BARE_REDIS};
        CacheWork manyHits = hits(64, 1000, USUAL_BODY);
        return List.of(
                near("near-hit", "Near-cache hit, 2 threads", "immutable", 1000, JETCACHE, REDISSON, CAFFEINE)
                        .goal(10),
                of("cache-hit-many", "Redis hit, 64 threads", REDIS, manyHits, readers)
                        .goal(2),
                coldMiss("cache-miss-many", "Cold miss, 64 threads, one load across nodes", misses(64))
                        .goal(4)
                        .goal(new Faster(1, UNPROTECTED)),
                of(
                                "cache-herd",
                                "Herd of 4 x 50, from the loader's end to the last caller",
                                REDIS,
                                herd(4, 50),
                                REDISSON)
                        .judgedBy(Scenario.Metric.MEDIAN_WAIT)
                        .goal(10),
                coldMiss("cache-miss-single", "Cold miss, 1 thread, one load across nodes", misses(1)),
                of("cache-hit-single", "Redis hit, 1 thread", REDIS, hits(1, 1000, USUAL_BODY), readers)
                        .goal(1),
                of("cache-page-small", "getAll of 10 keys", REDIS, pages(10), JETCACHE, REDISSON, BARE_REDIS),
                of("cache-page-large", "getAll of 10,000 keys", REDIS, pages(10_000), JETCACHE, REDISSON, BARE_REDIS),
                of(
                        "cache-value-small",
                        "Redis hit, 64 threads, 100 bytes",
                        REDIS,
                        hits(64, 1000, 20),
                        SPRING,
                        JETCACHE),
                of("cache-value-large", "Redis hit, 4 threads, 1 MB", REDIS, hits(4, 16, 1_000_000), readers),
                near("near-mutable", "Near-cache hit of a mutable value (peers share it)", "mutable", 1000, JETCACHE),
                of("cache-write-single", "Write, 1 thread", REDIS, writes(1, 0), SPRING, JETCACHE),
                of("cache-write-many", "Write, 64 threads", REDIS, writes(64, 0), SPRING, JETCACHE),
                of("near-write-1", "Write, 16 threads, 1 near-cached node", REDIS, writes(16, 1), JETCACHE),
                of("near-write-4", "Write, 16 threads, 4 near-cached nodes", REDIS, writes(16, 4), JETCACHE),
                of("near-write-16", "Write, 16 threads, 16 near-cached nodes", REDIS, writes(16, 16), JETCACHE),
                of("cache-mix", "Skewed mix, 4 x 16, 95% reads", REDIS, skewedMix(0), SPRING, JETCACHE),
                of(
                        "near-mix",
                        "Skewed mix, 4 x 16, 95% reads, near caches",
                        REDIS,
                        skewedMix(20_000),
                        JETCACHE,
                        REDISSON),
                Scenario.of(
                        "bloom-absent",
                        "Absent key stopped by a Bloom filter, 64 threads",
                        REDIS,
                        List.of(
                                Contender.timed(PADDOCK.label, Role.PADDOCK, CacheScenarios::paddockFilter),
                                Contender.timed(REDISSON.label, Role.PEER, CacheScenarios::redissonFilter))),
                of("cluster-hit", "Redis Cluster hit, 64 threads", REDIS_CLUSTER, manyHits, SPRING, REDISSON),
                of("distant-hit", "Redis hit 1 ms away, 64 threads", DISTANT_REDIS, manyHits, SPRING, JETCACHE),
                of(
                        "distant-miss",
                        "Cold miss 1 ms away, 64 threads, one load across nodes",
                        DISTANT_REDIS,
                        misses(64),
                        REDISSON),
                of("distant-write", "Write 1 ms away, 64 threads", DISTANT_REDIS, writes(64, 0), SPRING, JETCACHE),
                Scenario.of(
                                "flat-cache-keys",
                                "Redis hit, 64 threads, 100,000 keys",
                                REDIS,
                                List.of(
                                        hits(64, 100_000, USUAL_BODY).by(PADDOCK),
                                        manyHits.by(PADDOCK).as("1,000 keys", Role.PADDOCK)))
                        .goal(new Faster(Scenario.FLAT, "1,000 keys")),
                near(
                        "near-large",
                        "Near-cache hit, 2 threads, 100,000 keys",
                        "immutable",
                        100_000,
                        JETCACHE,
                        CAFFEINE));
    }

    private static Scenario of(String id, String title, Store.Kind store, CacheWork work, CacheLibrary... others) {
        return Scenario.of(id, title, store, paddockAnd(others).map(work::by).toList());
    }

    private static Scenario near(String id, String title, String benchmark, int keys, CacheLibrary... others) {
        Stream<Contender> contenders = paddockAnd(others)
                .map(library ->
                        new Contender(library.label, library.role, new Contender.Forked(benchmark, library, keys)));
        return Scenario.of(id, title, REDIS, contenders.toList());
    }

    private static Scenario coldMiss(String id, String title, CacheWork work) {
        return Scenario.of(
                id,
                title,
                REDIS,
                List.of(
                        work.by(PADDOCK),
                        work.by(REDISSON),
                        work.by(JETCACHE).as(UNPROTECTED, Role.REFERENCE),
                        work.by(BARE_REDIS)));
    }

    private static Stream<CacheLibrary> paddockAnd(CacheLibrary... others) {
        return Stream.concat(Stream.of(PADDOCK), Stream.of(others));
    }

    private static Workload paddockFilter(Store store, Scope scope) throws Exception {
        LongAdder loads = new LongAdder();
        GuardedCache<Long, Post> cache = CacheLibrary.coordinator(store, scope)
                .cache("filtered", Long.class, Post.class)
                .ttl(CacheLibrary.TTL)
                .bloomFilter(100_000, 0.01, () -> LongStream.range(0, 100_000).boxed())
                .build(id -> {
                    loads.increment();
                    return null;
                });
        cache.rebuildFilter();
        return absentKeys(id -> cache.get(id).isEmpty(), loads);
    }

    /** The usual recipe: ask the filter, and only then the cache. */
    private static Workload redissonFilter(Store store, Scope scope) throws Exception {
        RedissonClient client = Clients.redisson(store, scope);
        RBloomFilter<Long> filter = client.getBloomFilter("filter");
        filter.tryInit(100_000, 0.01);
        for (long from = 0; from < 100_000; from += 1000) {
            filter.add(LongStream.range(from, from + 1000).boxed().toList());
        }
        LongAdder passed = new LongAdder();
        return absentKeys(
                id -> {
                    if (!filter.contains(id)) {
                        return true;
                    }
                    passed.increment();
                    return client.getBucket("post:" + id).get() == null;
                },
                passed);
    }

    private static Workload absentKeys(LongPredicate isAbsent, LongAdder passed) throws Exception {
        LongAdder asked = new LongAdder();
        return Workload.of(64, thread -> watch -> {
                    asked.increment();
                    Workload.verify(
                            isAbsent.test(ThreadLocalRandom.current().nextLong(Long.MIN_VALUE, 0)), "a phantom row");
                })
                .checkedBy(() ->
                        Workload.verify(passed.sum() < 20 + asked.sum() / 20, "the filter lets too much through"));
    }
}
