package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.cache.GuardedCache;
import dev.paddock.testbed.RedisServer;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The Bloom filter as Redis holds it. */
class RedisFilterTest extends Fleet {
    @ParameterizedTest
    @ValueSource(strings = {"filter", "generation", "filter generation"})
    void withItsStateLostItLetsEveryKeyThroughAndComesBack(String lost) throws Exception {
        List<Long> ids = table.insert(0, 200);
        GuardedCache<Long, Post> posts = settings(node())
                .bloomFilter(1000, 1e-6, () -> table.rows.keySet().stream())
                .batchLoader(table::findAll)
                .build();
        posts.rebuildFilter();

        Stream.of(lost.split(" ")).forEach(key -> evict(redisKey("posts:" + key)));
        posts.invalidate(200L, () -> table.edit(200));

        assertThat(posts.getAll(ids)).hasSize(200);
        assertThat(posts.get(200L)).isPresent();
        AtomicLong absent = new AtomicLong(-1);
        until(() ->
                posts.get(absent.decrementAndGet()).isEmpty() && posts.stats().filteredKeys() > 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"filter-next", "filter-upload"})
    void aBuildWhosePartsWereEvictedIsNotUsed(String lost) {
        table.edit(1);
        GuardedCache<Long, Post> posts = settings(node())
                .bloomFilter(1000, 1e-6, () -> {
                    evict(redisKey("posts:" + lost));
                    return Stream.empty();
                })
                .build(table::find);

        assertThatThrownBy(posts::rebuildFilter).hasMessageContaining("lost data");
        assertThat(posts.get(1L)).isPresent();
    }

    @Test
    void aHitIsOnePlainReadAndAColdPageAFewRoundTrips() throws Exception {
        redis = closing(RedisServer.start());
        List<Long> ids = table.insert(0, 500);
        GuardedCache<Long, Post> posts = settings(node())
                .bloomFilter(1000, 0.01, ids::stream)
                .batchLoader(table::findAll)
                .build();
        posts.rebuildFilter();

        redis.command("CONFIG", "RESETSTAT");
        posts.getAll(ids);
        assertThat(calls("mget") + calls("evalsha")).isBetween(4L, 8L);
        assertThat(table.queries).hasValue(1);

        redis.command("CONFIG", "RESETSTAT");
        ids.subList(0, 20).forEach(posts::get);
        assertThat(calls("mget")).isEqualTo(20);
        assertThat(calls("evalsha")).isLessThanOrEqualTo(1); // The build at the start may still look for the filter.
    }

    private long calls(String command) {
        String stats = redis.info("commandstats").getOrDefault("cmdstat_" + command, "calls=0,");
        return Long.parseLong(stats.substring("calls=".length(), stats.indexOf(',')));
    }

    @Test
    void atAMillionKeysItsErrorRateIsBelowTheStatedOne() throws Exception {
        int keys = 1_000_000;
        int probes = 50_000;
        GuardedCache<Long, Post> posts = settings(node())
                .bloomFilter(keys, 0.01, () -> LongStream.range(0, keys).boxed())
                .batchLoader(table::findAll)
                .build();
        until(() -> redis.number("EXISTS", redisKey("posts:filter")) == 1);

        posts.getAll(Table.ids(keys, keys + probes));
        double errorRate = (double) table.loadedKeys.size() / probes;
        System.out.printf(
                "Bloom filter of a million keys at 0.01: measured %.4f in %d bytes%n",
                errorRate, redis.number("STRLEN", redisKey("posts:filter")));
        assertThat(errorRate).isBetween(0.005, 0.01);

        List<Long> existing =
                LongStream.range(0, 1000).map(i -> i * 997).boxed().toList();
        table.loadedKeys.clear();
        posts.getAll(existing);
        assertThat(table.loadedKeys).hasSameSizeAs(existing);
    }
}
