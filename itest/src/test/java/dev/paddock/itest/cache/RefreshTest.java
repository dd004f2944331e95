package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.cache.CacheBuilder;
import dev.paddock.cache.CacheLoadException;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.GuardedCache.WarmUpProgress;
import dev.paddock.cache.RebuildCoordinator;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Expiry without a stampede: stale windows, early and scheduled refresh, and warm-up. */
class RefreshTest extends OnEveryBackend {
    private static final Duration BRIEF = Duration.ofMillis(40);

    /** Caches version 0 as a value that soon expires, commits version 1 behind the cache's back, and waits. */
    private void cacheAndExpire(UnaryOperator<CacheBuilder<Long, Post>> window) {
        table.edit(1);
        window.apply(settings(node()).ttl(BRIEF)).build(table::find).get(1L);
        table.edit(1);
        GuardedCache<Long, Post> plain = posts();
        until(() -> plain.getIfPresent(1L).isEmpty());
    }

    @Test
    void anExpiredValueIsServedWhileOneNodeReloadsIt() {
        cacheAndExpire(settings -> settings.staleWhileRefresh(LONG));
        List<GuardedCache<Long, Post>> nodes = Stream.generate(() ->
                        settings(node()).staleWhileRefresh(LONG).nearCache(10).build(table::find))
                .limit(2)
                .toList();
        Gate reload = table.holdNextQuery();

        assertThat(results(startMany(20, i -> () -> version(nodes.get(i % 2), 1))))
                .containsOnly(0);
        reload.awaitReached();
        reload.open();

        until(() -> version(nodes.get(0), 1) == 1 && version(nodes.get(1), 1) == 1);
        assertThat(table.queries).hasValue(2);
        assertThat(nodes.get(0).stats().staleServes()).isGreaterThanOrEqualTo(10);
        until(() -> nodes.stream().anyMatch(node -> node.stats().refreshes() == 1));
    }

    @Test
    void butNotPastItsWindowNorToACallWithItsOwnLoader() {
        cacheAndExpire(settings -> settings.staleWhileRefresh(LONG));
        GuardedCache<Long, Post> longWindow =
                settings(node()).staleWhileRefresh(LONG).build(table::find);
        assertThatThrownBy(() -> longWindow.get(1L, id -> {
                    throw new IOException();
                }))
                .isInstanceOf(CacheLoadException.class);

        GuardedCache<Long, Post> shortWindow =
                settings(node()).staleWhileRefresh(Duration.ofNanos(1)).build(table::find);
        assertThat(version(shortWindow, 1)).isOne();
    }

    @Test
    void anInvalidationEndsTheStaleValueAndTheRefreshThatIsUnderWay() {
        cacheAndExpire(settings -> settings.staleWhileRefresh(LONG));
        GuardedCache<Long, Post> posts =
                settings(node()).staleWhileRefresh(LONG).build(table::find);
        Gate reload = table.holdNextQuery();
        assertThat(version(posts, 1)).isZero();
        reload.awaitReached();

        posts.invalidate(1L, () -> table.edit(1));
        assertThat(posts.getIfPresent(1L)).isEmpty();
        reload.open();

        until(() -> posts.stats().refusedStores() == 1);
        assertThat(version(posts, 1)).isEqualTo(2);
    }

    @Test
    void aFailingRefreshIsNotRepeatedByEveryRead() {
        cacheAndExpire(settings -> settings.staleWhileRefresh(LONG));
        GuardedCache<Long, Post> posts =
                settings(node()).staleWhileRefresh(LONG).build(table::find);
        table.failure = new IllegalStateException("down");
        long start = System.nanoTime();

        until(() -> version(posts, 1) == 0 && posts.stats().loadFailures() > 0);
        IntStream.range(0, 200).forEach(i -> posts.get(1L));

        assertThat(posts.stats().loadFailures())
                .isLessThanOrEqualTo(1 + TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start));
    }

    @Test
    void anExpiredValueStandsInForAFailedLoadUnlessItWasInvalidatedMeanwhile() {
        cacheAndExpire(settings -> settings.staleIfError(LONG));
        GuardedCache<Long, Post> posts = settings(node()).staleIfError(LONG).build(table::find);
        table.failure = new IllegalStateException("down");
        assertThat(version(posts, 1)).isZero();

        Gate query = table.holdNextQuery();
        CompletableFuture<Integer> read = start(() -> version(posts, 1));
        query.awaitReached();
        posts.invalidate(1L);
        query.open();

        assertThatThrownBy(() -> result(read)).hasCauseInstanceOf(CacheLoadException.class);
    }

    @Test
    void aHotKeyNeverExpires() {
        cacheAndExpire(settings -> settings.neverExpire(id -> id == 1));
        GuardedCache<Long, Post> posts =
                settings(node()).neverExpire(id -> id == 1).build(table::find);
        if (backend != Backend.LOCAL) {
            assertThat(redis.number("PTTL", entryKey(1))).isEqualTo(-1);
        }

        assertThat(version(posts, 1)).isZero();
        until(() -> version(posts, 1) == 1);
        assertThat(posts.stats().staleServes()).isPositive();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aKeyThatIsBeingReadIsReloadedBeforeItExpires(boolean near) {
        table.insert(1, 3);
        table.queryMillis = 5;
        CacheBuilder<Long, Post> settings = settings(node()).earlyRefresh(60_000);
        GuardedCache<Long, Post> posts = (near ? settings.nearCache(10) : settings).build(table::find);
        posts.getAll(List.of(1L, 2L));
        table.edit(1);

        until(() -> version(posts, 1) == 1);

        assertThat(posts.stats().misses()).isEqualTo(2);
        assertThat(table.loadedKeys).containsOnlyOnce(2L);
    }

    @Test
    void theHotListIsRefreshedByOneNodeAndByAnotherOnceThatCloses() {
        table.edit(1);
        List<RebuildCoordinator> nodes = backend == Backend.LOCAL ? List.of(node()) : List.of(node(), node());
        List<GuardedCache<Long, Post>> caches = nodes.stream()
                .map(node -> settings(node)
                        .refreshEvery(Duration.ofMillis(20), () -> List.of(1L))
                        .build(table::find))
                .toList();
        until(() -> table.queries.get() >= 5);
        Post edited = table.edit(1);
        until(() -> caches.get(0).getIfPresent(1L).equals(Optional.of(edited)));

        assertThat(caches).filteredOn(cache -> cache.stats().loads() > 0).hasSize(1);
        if (backend != Backend.LOCAL) {
            int leader = caches.get(0).stats().loads() > 0 ? 0 : 1;
            nodes.get(leader).close();
            until(() -> caches.get(1 - leader).stats().refreshes() > 0);
        }
    }

    @Test
    void aWarmUpKeepsItsRateSkipsCachedKeysAndReportsFailures() throws Exception {
        List<Long> ids = table.insert(0, 100);
        GuardedCache<Long, Post> posts = settings(node())
                .batchLoader(asked -> {
                    if (asked.contains(50L)) {
                        throw new IOException("one bad query");
                    }
                    return table.findAll(asked);
                })
                .build();
        posts.get(0L);
        List<WarmUpProgress> seen = new ArrayList<>();
        long start = System.nanoTime();

        WarmUpProgress end = posts.warmUp(ids, 400, seen::add);

        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(240));
        assertThat(seen).containsExactly(new WarmUpProgress(40, 0, 100), new WarmUpProgress(80, 40, 100), end);
        assertThat(end).isEqualTo(new WarmUpProgress(100, 40, 100));
        assertThat(table.loadedKeys).hasSize(60).doesNotHaveDuplicates();
        assertThat(posts.getIfPresent(99L)).isPresent();
    }

    @Test
    void aKeyObjectThatItsCallerReusesPutsNoOtherRowUnderTheKey() {
        AtomicInteger loads = new AtomicInteger();
        Gate refresh = new Gate();
        GuardedCache<byte[], Integer> echo = node().cache("echo", byte[].class, Integer.class)
                .ttl(Duration.ofMillis(1))
                .neverExpire(key -> true)
                .build(key -> {
                    if (loads.incrementAndGet() == 2) {
                        refresh.pass();
                    }
                    return (int) key[0];
                });
        byte[] buffer = {1};
        until(() -> echo.get(buffer).isPresent() && loads.get() == 2);

        buffer[0] = 2;
        refresh.open();

        until(() -> echo.stats().loadFailures() + echo.stats().refreshes() > 0);
        assertThat(echo.get(new byte[] {1})).contains(1);
    }
}
