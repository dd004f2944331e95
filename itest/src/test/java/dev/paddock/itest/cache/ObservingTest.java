package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.cache.CacheHealth;
import dev.paddock.cache.CacheMetrics;
import dev.paddock.cache.Change;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.InvalidationUnconfirmedException;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.cache.spi.Checkpoint;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.RedisServer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Counts, meters, checkpoints, permissions, and what is left behind. */
class ObservingTest extends Fleet {
    @Test
    void metersFollowTheStatsOfEarlierAndLaterCachesWithNoTagPerKey() {
        nearLease = LONG;
        table.edit(1);
        FaultProxy link = proxy();
        RebuildCoordinator node = node(link);
        GuardedCache<Long, Post> plain =
                node.cache("plain", Long.class, Post.class).ttl(LONG).build(table::find);
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        new CacheMetrics(node).bindTo(registry);
        GuardedCache<Long, Post> near =
                settings(node).nearCache(10).keyValidator(id -> id > 0).build(table::find);

        Stream.of(1L, 1L, 1L, 2L, -1L).forEach(near::get);
        Stream.of(1L, 1L).forEach(plain::get);

        Function<String, Double> count = name -> registry.get("paddock.cache." + name)
                .tag("cache", "posts")
                .functionCounter()
                .count();
        assertThat(Stream.of("misses", "keys.filtered", "loads.absent").map(count))
                .containsExactly(2.0, 1.0, 1.0);
        assertThat(registry.get("paddock.cache.hits")
                        .tags("cache", "posts", "tier", "near")
                        .functionCounter()
                        .count())
                .isEqualTo(2);
        assertThat(registry.get("paddock.cache.hits")
                        .tags("cache", "plain", "tier", "store")
                        .functionCounter()
                        .count())
                .isOne();
        assertThat(registry.get("paddock.cache.loads")
                        .tag("cache", "posts")
                        .functionTimer()
                        .count())
                .isEqualTo(2);
        assertThat(registry.getMeters().stream()
                        .flatMap(meter -> meter.getId().getTags().stream())
                        .map(tag -> tag.getKey()))
                .containsOnly("cache", "tier", "store");

        link.refuse();
        assertThatThrownBy(() -> plain.invalidate(1L)).isInstanceOf(InvalidationUnconfirmedException.class);
        until(() -> registry.get("paddock.cache.breaker.open")
                        .tag("store", "redis")
                        .gauge()
                        .value()
                == 1);
        assertThat(registry.get("paddock.cache.retry.backlog")
                        .tag("cache", "plain")
                        .gauge()
                        .value())
                .isOne();
        assertThat(node.health()).isEqualTo(new CacheHealth(false, true, false, 1, 0));
    }

    @ParameterizedTest
    @EnumSource(names = {"REDIS", "LOCAL"})
    void aCheckpointRefusesSmallerTokens(Backend store) {
        backend = store;
        Checkpoint checkpoint = node().checkpoint("feed");
        long token = (1L << 60) + 1;
        assertThat(checkpoint.read()).isEmpty();

        assertThat(checkpoint.write(token, "first")).isTrue();
        assertThat(checkpoint.write(token, "zwölf")).isTrue();
        assertThat(checkpoint.write(token - 1, "deposed")).isFalse();
        assertThat(checkpoint.write(-1, "deposed")).isFalse();

        assertThat(node().checkpoint("feed").read()).contains("zwölf");
    }

    @Test
    void keysThatAreReadOnceCauseNoLaterWorkAndLeaveNothing() {
        redis = closing(RedisServer.start());
        RebuildCoordinator node = closing(builder("local:").redis(redis.uri()).build());
        GuardedCache<Long, Post> posts = settings(node)
                .ttl(Duration.ofMillis(100))
                .staleWhileRefresh(Duration.ofMillis(100))
                .earlyRefresh()
                .nearCache(1000)
                .batchLoader(ids -> ids.stream().collect(Collectors.toMap(id -> id, id -> new Post(id, 0))))
                .build();

        for (long from = 0; from < 100_000; from += 10_000) {
            assertThat(posts.getAll(Table.ids(from, from + 10_000))).hasSize(10_000);
        }
        posts.write(1L, () -> null);

        until(() -> redis.number("DBSIZE") == 2);
        assertThat(redis.keys("*")).containsOnly(redisKey("leases"), redisKey("posts:generation"));
        assertThat(posts.stats().loads()).isEqualTo(100);
    }

    @Test
    void closingEndsEveryThreadAndConnection() {
        table.edit(1);
        FaultProxy link = proxy();
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        RebuildCoordinator node =
                closing(builder("local:").redis(redis.uri(link)).build());
        GuardedCache<Long, Post> posts = settings(node)
                .nearCache(10)
                .refreshEvery(Duration.ofMillis(10), () -> List.of(2L))
                .build(table::find);
        result(posts.getAsync(1L));
        until(() -> posts.stats().refreshes() > 0);
        Supplier<List<Thread>> started = () -> Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !before.contains(thread) && thread.getName().matches("paddock-(cache|redis).*"))
                .toList();
        assertThat(started.get()).hasSizeGreaterThan(3).allMatch(Thread::isDaemon);

        node.close();

        until(() -> started.get().isEmpty() && link.connections() == 0);
    }

    @Test
    void theDocumentedPermissionsAreEnough() throws Exception {
        String page = Files.readString(Path.of("../docs/redis.md"));
        int from = page.indexOf("ACL SETUSER cache");
        redis = closing(RedisServer.start());
        redis.command((Object[])
                page.substring(from, page.indexOf("```", from)).strip().split("\\s+"));
        Supplier<RebuildCoordinator> nodes = () -> closing(builder("local:")
                .namespace("paddock")
                .redis("redis://cache:secret@" + redis.address())
                .build());
        table.edit(1);
        RebuildCoordinator node = nodes.get();
        GuardedCache<Long, Post> posts = settings(node)
                .nearCache(10)
                .bloomFilter(10, 1e-6, () -> Stream.of(1L))
                .build(table::find);
        GuardedCache<Long, Post> other = posts(nodes.get());

        try (Change<Post> change = other.beginChange(1L)) {
            posts.rebuildFilter();
            posts.get(1L);
            change.committed(table.edit(1));
        }
        bringNear(posts, 1L);
        other.clear();
        node.checkpoint("feed").write(1, "here");

        assertThat(node.checkpoint("feed").read()).contains("here");
        assertThat((List<?>) redis.command("ACL", "LOG")).isEmpty();
    }
}
