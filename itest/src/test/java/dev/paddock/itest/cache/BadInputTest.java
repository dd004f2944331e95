package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.cache.CacheUnavailableException;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.testbed.RedisServer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Mistakes get an error that names the cause and the fix. */
class BadInputTest extends Fleet {
    private static void assertRefused(ThrowingCallable call, String message) {
        assertThatThrownBy(call)
                .isInstanceOfAny(
                        IllegalArgumentException.class, IllegalStateException.class, NullPointerException.class)
                .hasMessageContaining(message);
    }

    @Test
    void coordinatorSettings() {
        assertRefused(() -> RebuildCoordinator.builder(null), "lock service must not be null");
        RebuildCoordinator.Builder builder = builder("local:");
        assertRefused(builder::build, "call redis(...) or localOnly()");
        assertRefused(() -> builder.namespace("a{b}"), "letters, digits");
        assertRefused(() -> builder.maxConcurrentLoads(0), "maxConcurrentLoads must be positive");
        assertRefused(() -> builder.nearLease(Duration.ofMillis(5)), "at least 100 ms");
        assertRefused(() -> builder.storeTimeout(Duration.ZERO), "storeTimeout must be at least 1 ms");
        assertRefused(() -> builder.localOnly().redis(redis.uri()), "once");
        assertRefused(() -> builder("local:").redis("memcached://127.0.0.1").build(), "memcached");
        assertRefused(() -> builder("local:").redis(redis.uri() + "?colour=red").build(), "colour");
    }

    @Test
    void aRedisThatRefusesIsReportedWithoutItsPassword() {
        RedisServer guarded = closing(RedisServer.start("--requirepass", "right"));
        assertThatThrownBy(() -> node("redis://:hunter2@" + guarded.address()))
                .isInstanceOf(CacheUnavailableException.class)
                .hasMessageContaining("WRONGPASS")
                .satisfies(
                        failure -> assertThat(Throwables.getStackTrace(failure)).doesNotContain("hunter2"));
    }

    @Test
    void cacheSettings() {
        backend = Backend.LOCAL;
        RebuildCoordinator node = node();
        assertRefused(() -> node.cache(" ", Long.class, Post.class), "1 to 128 characters");
        assertRefused(() -> node.cache("x".repeat(129), Long.class, Post.class), "1 to 128 characters");
        assertRefused(() -> node.cache(null, Long.class, Post.class), "name must not be null");
        assertRefused(() -> node.cache("posts", Long.class, Post.class).build(table::find), "call ttl(...)");
        assertRefused(() -> settings(node).ttl(Duration.ofSeconds(-1)), "ttl must not be negative");
        assertRefused(() -> settings(node).ttl(Duration.ofSeconds(Long.MAX_VALUE)), "at most 36500 days");
        assertRefused(() -> settings(node).ttlJitter(Double.NaN), "ttlJitter");
        assertRefused(() -> settings(node).nearCache(0), "positive number of entries");
        assertRefused(() -> settings(node).lockWait(Duration.ofMillis(-1)), "lockWait must not be negative");
        assertRefused(() -> settings(node).bloomFilter(10, 1, Stream::empty), "error rate");
        assertRefused(() -> settings(node).bloomFilter(Long.MAX_VALUE, 0.01, Stream::empty), "256 MiB");
        assertRefused(() -> settings(node).staleWhileRefresh(LONG).build(), "no loader to run in the background");
        assertRefused(() -> posts(node).rebuildFilter(), "call bloomFilter(...)");
        assertRefused(() -> posts(node).warmUp(List.of(1L), 0, progress -> {}), "keysPerSecond");
        assertRefused(
                () -> node(settings -> settings).changeSet().add(posts(node), 1L), "not built by this coordinator");
    }

    @ParameterizedTest
    @EnumSource(names = {"REDIS", "LOCAL"})
    void theLongestSettingsWork(Backend store) {
        backend = store;
        table.edit(1);
        Duration longest = Duration.ofDays(36_500);
        GuardedCache<Long, Post> posts = settings(node())
                .ttl(longest)
                .staleWhileRefresh(longest)
                .maxWait(longest)
                .loadTimeout(longest)
                .lockWait(longest)
                .nearCache(Long.MAX_VALUE)
                .build(table::find);
        posts.write(2L, () -> table.edit(2));
        bringNear(posts, 1L);
        assertThat(posts.getIfPresent(2L)).isPresent();
        assertThat(table.queries).hasValue(1);
    }

    @Test
    void badKeysAreRefusedBeforeAnyActionRuns() {
        GuardedCache<Object, Post> any =
                node().cache("any", Object.class, Post.class).ttl(LONG).build(key -> table.find(1));
        assertRefused(() -> any.get(null), "null key");
        assertRefused(() -> any.getAll(Arrays.asList(1, null)), "null key");
        assertRefused(() -> any.get(new Object()), "call keyEncoder(...)");
        assertRefused(() -> any.write("é".repeat(2049), () -> table.edit(1)), "longer than 4096 bytes");
        assertThat(table.rows).isEmpty();
        assertThat(table.queries).hasValue(0);
    }

    @ParameterizedTest
    @EnumSource(names = {"REDIS", "ZOOKEEPER"})
    void theLongestNameAndKeyWork(Backend locks) {
        backend = locks;
        String key = "k" + "€".repeat(1365);
        GuardedCache<String, Post> cache = node().cache("\n".repeat(127) + "x", String.class, Post.class)
                .ttl(LONG)
                .strictLocking()
                .lockWait(PATIENCE)
                .nearCache(10)
                .build(any -> table.find(1));
        assertThat(cache.get(key)).isEmpty();
        cache.write(key, () -> table.edit(1));
        assertThat(cache.getIfPresent(key)).isPresent();
    }
}
