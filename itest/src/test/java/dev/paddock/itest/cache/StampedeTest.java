package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.cache.CacheBuilder;
import dev.paddock.cache.CacheException;
import dev.paddock.cache.CacheLoadException;
import dev.paddock.cache.CacheTimeoutException;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** Many callers, one load: flights, locks, batches, the cap and its waits. */
class StampedeTest extends OnEveryBackend {
    private List<GuardedCache<Long, Post>> fourNodes() {
        return backend == Backend.LOCAL ? List.of(posts()) : List.of(posts(), posts(), posts(), posts());
    }

    @Test
    void aHerdOfFourTimesFiftyMakesOneLoadAndDelaysNoOtherKey() {
        table.insert(1, 3);
        List<GuardedCache<Long, Post>> nodes = fourNodes();
        Gate query = table.holdNextQuery();
        List<CompletableFuture<Integer>> herd = startMany(200, i -> () -> version(nodes.get(i % nodes.size()), 1));
        until(() -> misses(nodes) == 200);
        query.awaitReached();

        assertThat(nodes.get(0).get(2L)).isPresent();
        query.open();

        assertThat(results(herd)).containsOnly(0);
        assertThat(table.loadedKeys).containsExactly(1L, 2L);
        assertThat(nodes.stream().mapToLong(node -> node.stats().sharedWaits()).sum())
                .isEqualTo(199);
    }

    @Test
    void herdsThatRaceFreelyMakeOneLoadEach() {
        List<Long> ids = table.insert(0, 100);
        List<GuardedCache<Long, Post>> nodes = fourNodes();
        results(startMany(
                16,
                i -> () -> ids.stream().map(nodes.get(i % nodes.size())::get).toList()));
        assertThat(table.loadedKeys).containsExactlyInAnyOrderElementsOf(ids);
    }

    @Test
    void waitersShareTheirLoadersFailure() {
        GuardedCache<Long, Post> posts = posts();
        table.failure = new IllegalStateException("down");
        Gate query = table.holdNextQuery();
        List<CompletableFuture<Optional<Post>>> herd = startMany(20, i -> () -> posts.get(1L));
        until(() -> posts.stats().misses() == 20);

        query.open();

        herd.forEach(read -> assertThatThrownBy(() -> result(read))
                .cause()
                .isInstanceOf(CacheLoadException.class)
                .cause()
                .isSameAs(table.failure));
        assertThat(table.queries).hasValue(1);
        assertThat(posts.stats().loadFailures()).isOne();
    }

    @Test
    void aWaiterWhoseWaitEndsThrowsOrGetsAFallbackThatIsNeverCached() {
        table.edit(1);
        CacheBuilder<Long, Post> impatient = settings(node()).maxWait(Duration.ofMillis(50));
        GuardedCache<Long, Post> throwing = impatient.build(table::find);
        GuardedCache<Long, Post> lenient =
                impatient.nearCache(10).fallback(id -> new Post(id, -1)).build(table::find);
        Gate query = table.holdNextQuery();
        CompletableFuture<Integer> leader = start(() -> version(throwing, 1));
        query.awaitReached();

        assertThatThrownBy(() -> throwing.get(1L))
                .isInstanceOf(CacheTimeoutException.class)
                .hasMessageContaining("maxWait of 50 ms");
        assertThat(version(lenient, 1)).isEqualTo(-1);
        query.open();

        assertThat(result(leader)).isZero();
        assertThat(version(lenient, 1)).isZero();
        assertThat(table.queries).hasValue(1);
        assertThat(lenient.stats().waitTimeouts()).isEqualTo(2);
    }

    @Test
    void aLoadThatTimesOutIsInterruptedAndItsCallerKeepsNoInterrupt() {
        table.queryMillis = LONG.toMillis();
        GuardedCache<Long, Post> posts =
                settings(node()).loadTimeout(Duration.ofMillis(50)).build(table::find);

        assertThatThrownBy(() -> posts.get(1L))
                .isInstanceOf(CacheLoadException.class)
                .hasCauseInstanceOf(TimeoutException.class)
                .hasMessageContaining("loadTimeout");
        assertThat(Thread.interrupted()).isFalse();
        assertThatThrownBy(() -> result(posts.getAsync(2L, id -> new CompletableFuture<>())))
                .hasRootCauseInstanceOf(TimeoutException.class);
    }

    @Test
    void aLoadThatIgnoresItsTimeoutLosesItsLockAndItsResult() {
        table.edit(1);
        GuardedCache<Long, Post> slow =
                settings(node()).loadTimeout(Duration.ofMillis(50)).build(table::find);
        GuardedCache<Long, Post> other = posts();
        Gate query = table.holdNextQuery();
        CompletableFuture<Integer> stuck = start(() -> version(slow, 1));
        query.awaitReached();
        table.edit(1);

        assertThat(version(other, 1)).isOne();
        query.open();

        assertThatThrownBy(() -> result(stuck)).hasRootCauseInstanceOf(TimeoutException.class);
        assertThat(version(slow, 1)).isOne();
    }

    @Test
    void anInterruptedLeaderLeavesTheLoadToAWaiter() {
        table.edit(1);
        GuardedCache<Long, Post> posts = posts();
        AtomicReference<Thread> loading = new AtomicReference<>();
        CompletableFuture<Boolean> keptInterrupt = start(() -> {
            assertThatThrownBy(() -> posts.get(1L, id -> {
                        loading.set(Thread.currentThread());
                        Thread.sleep(LONG.toMillis());
                        return null;
                    }))
                    .isInstanceOf(CacheException.class);
            return Thread.interrupted();
        });
        until(() -> loading.get() != null);
        CompletableFuture<Integer> waiter = start(() -> version(posts, 1));
        until(() -> posts.stats().misses() == 2);

        loading.get().interrupt();

        assertThat(result(keptInterrupt)).isTrue();
        assertThat(result(waiter)).isZero();
    }

    @Test
    void aCallerInterruptedWhileItWaitsForASlotLeavesNothingHeld() {
        table.insert(1, 3);
        RebuildCoordinator node = node(settings -> settings.maxConcurrentLoads(1));
        GuardedCache<Long, Post> posts = posts(node);
        Gate query = table.holdNextQuery();
        CompletableFuture<Integer> first = start(() -> version(posts, 1));
        query.awaitReached();
        List<Thread> callers = new CopyOnWriteArrayList<>();
        CompletableFuture<Integer> second = start(() -> {
            callers.add(Thread.currentThread());
            return version(posts, 2);
        });
        until(() -> posts.stats().misses() == 2);

        callers.get(0).interrupt();
        assertThatThrownBy(() -> result(second)).hasRootCauseInstanceOf(InterruptedException.class);
        query.open();

        assertThat(result(first)).isZero();
        assertThat(version(posts, 2)).isZero();
        assertThat(node.health().activeLoads()).isZero();
    }

    @Test
    void loadsStayUnderTheCapAndAReadThatGetsNoSlotThrows() {
        RebuildCoordinator node = node(settings -> settings.maxConcurrentLoads(3));
        GuardedCache<Long, Post> posts = posts(node);
        List<Gate> queries = List.of(table.holdNextQuery(), table.holdNextQuery(), table.holdNextQuery());
        List<CompletableFuture<Optional<Post>>> reads = startMany(30, i -> () -> posts.get((long) i));
        queries.forEach(Gate::awaitReached);

        GuardedCache<Long, Post> other = node.cache("other", Long.class, Post.class)
                .ttl(LONG)
                .maxWait(Duration.ofMillis(50))
                .build(table::find);
        assertThatThrownBy(() -> other.get(1L)).isInstanceOf(CacheTimeoutException.class);
        assertThat(node.health().activeLoads()).isEqualTo(3);
        queries.forEach(Gate::open);

        results(reads);
        assertThat(table.mostAtOnce).hasValue(3);
    }

    @Test
    void aChainOfAHundredLoadsNeedsOneSlot() {
        AtomicReference<GuardedCache<Long, Post>> chain = new AtomicReference<>();
        chain.set(settings(node(settings -> settings.maxConcurrentLoads(1)))
                .build(id -> new Post(id, id == 0 ? 0 : version(chain.get(), id - 1) + 1)));
        assertThat(version(chain.get(), 100)).isEqualTo(100);
    }

    @Test
    void aLoaderThatWaitsForAnotherCallersKeyLendsItsSlot() {
        table.edit(2);
        GuardedCache<Long, Post> posts = posts(node(settings -> settings.maxConcurrentLoads(1)));
        Gate outer = new Gate();
        CompletableFuture<Optional<Post>> nested = start(() -> posts.get(1L, id -> {
            outer.pass();
            return posts.get(2L).orElseThrow();
        }));
        outer.awaitReached();
        CompletableFuture<Integer> slotless = start(() -> version(posts, 2));
        until(() -> posts.stats().misses() == 2);

        outer.open();

        assertThat(result(nested)).isPresent();
        assertThat(result(slotless)).isZero();
        assertThat(table.queries).hasValue(1);
    }

    @Test
    void asynchronousLoadersThatReadAnotherCacheLeaveItSlots() {
        RebuildCoordinator node = node(settings -> settings.maxConcurrentLoads(4));
        GuardedCache<Long, Post> inner = posts(node);
        GuardedCache<Long, Post> outer =
                node.cache("outer", Long.class, Post.class).ttl(LONG).build();
        CompletableFuture<Boolean> go = new CompletableFuture<>();
        List<CompletableFuture<Optional<Post>>> reads = table.insert(0, 20).stream()
                .map(id -> outer.getAsync(
                        id,
                        same -> go.thenComposeAsync(ignored -> inner.getAsync(id))
                                .thenApply(Optional::orElseThrow)))
                .toList();
        until(() -> outer.stats().misses() == 20 && node.health().activeLoads() >= 2);

        go.complete(true);

        assertThat(results(reads)).allMatch(Optional::isPresent);
    }

    @Test
    void loadersThatNeedThemselvesOrEachOtherEndInAClearError() {
        AtomicReference<GuardedCache<Long, Post>> posts = new AtomicReference<>();
        CountDownLatch bothLoading = new CountDownLatch(2);
        posts.set(settings(node()).build(id -> {
            if (id != 0) {
                bothLoading.countDown();
                bothLoading.await();
            }
            return posts.get().get(-id).orElse(null);
        }));

        List<CompletableFuture<Optional<Post>>> reads =
                startMany(3, i -> () -> posts.get().get(i - 1L));

        reads.forEach(read -> assertThatThrownBy(() -> result(read))
                .cause()
                .isInstanceOf(CacheLoadException.class)
                .hasMessageContaining("needs that same key"));
    }

    @Test
    void overlappingPagesInOppositeOrderLoadEachKeyOnceInAFewQueries() {
        List<Long> up = Table.ids(0, 500);
        List<Long> down = new ArrayList<>(Table.ids(100, 600));
        Collections.reverse(down);
        Table.ids(0, 600).stream().filter(id -> id % 10 != 0).forEach(table::edit);
        table.queryMillis = 30;
        GuardedCache<Long, Post> one =
                settings(node()).batchLoader(table::findAll).build(table::find);
        GuardedCache<Long, Post> other =
                settings(node()).batchLoader(table::findAll).build(table::find);

        List<Map<Long, Post>> pages = results(List.of(start(() -> one.getAll(up)), start(() -> other.getAll(down))));

        assertThat(pages.get(0).keySet())
                .containsExactlyElementsOf(
                        up.stream().filter(id -> id % 10 != 0).toList());
        assertThat(pages.get(1)).hasSize(450);
        assertThat(one.getAll(Table.ids(0, 600))).isEqualTo(table.rows);
        assertThat(table.loadedKeys).hasSize(600).doesNotHaveDuplicates();
        assertThat(table.queries).hasValueLessThanOrEqualTo(4);
    }

    @Test
    void aLargePageIsLoadedInBoundedBatchesAndStopsAtAFailure() {
        List<Long> ids = table.insert(0, 250);
        GuardedCache<Long, Post> posts =
                settings(node()).batchLoader(table::findAll).maxBatchSize(100).build();
        table.failure = new IllegalStateException("down");
        assertThatThrownBy(() -> posts.getAll(ids)).isInstanceOf(CacheLoadException.class);
        assertThat(table.queries).hasValue(1);

        table.failure = null;
        assertThat(posts.getAll(ids)).hasSize(250);
        assertThat(table.queries).hasValue(4);
    }

    @Test
    void closingTheCoordinatorEndsItsWaits() {
        RebuildCoordinator node = node();
        GuardedCache<Long, Post> posts = settings(node).maxWait(LONG).build(table::find);
        Gate query = table.holdNextQuery();
        start(() -> posts.get(1L));
        query.awaitReached();
        CompletableFuture<Optional<Post>> waiter = start(() -> posts.get(1L));
        until(() -> posts.stats().misses() == 2);

        node.close();

        assertThatThrownBy(() -> result(waiter)).hasMessageContaining("closed");
    }
}
