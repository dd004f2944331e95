package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.cache.CacheUnavailableException;
import dev.paddock.cache.ChangeSet;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.InvalidationUnconfirmedException;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockUnavailableException;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.Hold;
import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.ZooKeeperServer;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Either store stops answering, and comes back. */
class OutageTest extends Fleet {
    @BeforeEach
    void insert() {
        table.edit(1);
    }

    @Test
    void threeHundredReadersOfASilentRedisAreAnsweredWithinFourSecondsUnderTheCap() {
        storeTimeout = Duration.ofSeconds(1); // The default.

        redis = closing(RedisServer.start());
        RebuildCoordinator node =
                closing(builder(redis.uri()).redis(redis.uri()).build());
        GuardedCache<Long, Post> posts = posts(node);
        posts.get(1L);
        table.insert(100, 400);
        table.queryMillis = 20;
        CyclicBarrier together = new CyclicBarrier(300, redis::freeze);

        List<Duration> waits = results(startMany(300, i -> () -> {
            together.await();
            long start = System.nanoTime();
            assertThat(posts.get(100L + i)).isPresent();
            return Duration.ofNanos(System.nanoTime() - start);
        }));

        assertThat(Collections.max(waits)).isLessThan(Duration.ofSeconds(4));
        assertThat(table.mostAtOnce).hasValueLessThanOrEqualTo(32);
        redis.thaw();
        until(() -> node.health().isHealthy() && posts.getIfPresent(1L).isPresent());
    }

    @Test
    void anOpenBreakerSendsReadsToTheLoaderAtOnceAndClosesByItself() {
        storeTimeout = Duration.ofSeconds(20);
        FaultProxy link = proxy();
        RebuildCoordinator node = node(link);
        GuardedCache<Long, Post> posts = posts(node);
        link.refuse();
        until(() -> posts.get(1L).isPresent() && !node.health().redisAvailable());
        link.stall();
        link.accept();

        assertThat(start(() -> posts.get(1L))).succeedsWithin(storeTimeout.dividedBy(2));
        assertThat(node.health().isHealthy()).isFalse();

        link.resume();
        until(() -> node.health().isHealthy());
    }

    @Test
    void oneBrokenConnectionDoesNotOpenTheBreakerHoweverManyCallsWereOnIt() {
        FaultProxy link = proxy();
        RebuildCoordinator node = node(link);
        List<GuardedCache<Long, Post>> caches = List.of(
                posts(node),
                node.cache("drafts", Long.class, Post.class).ttl(LONG).build(table::find));
        link.stall();
        var reads = caches.stream().map(cache -> cache.getAsync(1L)).toList();
        link.refuse();

        assertThat(results(reads)).allMatch(Optional::isPresent);
        assertThat(node.health().redisAvailable()).isTrue();
    }

    @Test
    void anAsynchronousReadThatOutlivesItsCoordinatorDoesNotFailOnTheLockStoresThread() {
        FaultProxy link = proxy();
        RebuildCoordinator node = closing(
                builder(redis.uri(link) + "?timeout=30s").redis(redis.uri()).build());
        GuardedCache<Long, Post> posts = posts(node);
        link.stall();
        CompletableFuture<String> thread = posts.getAsync(1L)
                .handle((post, failure) -> Thread.currentThread().getName());
        until(() -> posts.stats().misses() == 1);
        node.close();
        link.resume();

        until(thread::isDone);
        assertThat(thread.join()).doesNotContain("lettuce");
    }

    @Test
    void aChangeOfMoreKeysThanOneLockTakesGoesOnWithoutLocks() {
        RebuildCoordinator node = node();
        GuardedCache<Long, Post> posts = posts(node);
        posts.get(1L);
        ChangeSet all = node.changeSet();
        LongStream.rangeClosed(0, LockService.MAX_NAMES_AT_ONCE).forEach(id -> all.add(posts, id));
        all.invalidate(() -> table.edit(1));
        assertThat(version(posts, 1)).isOne();
    }

    @Test
    void withRedisDownOneKeyIsLoadedOnceAtATime() {
        FaultProxy link = proxy();
        GuardedCache<Long, Post> posts = posts(node(link));
        link.refuse();
        table.queryMillis = 20;

        assertThat(results(startMany(50, i -> () -> version(posts, 1)))).containsOnly(0);
        assertThat(table.mostAtOnce).hasValue(1);
    }

    @ParameterizedTest
    @EnumSource(names = {"REDIS", "ZOOKEEPER"})
    void withTheLockStoreSilentReadsAndWritesGoOnUnlessStrict(Backend locks) {

        ZooKeeperServer zooKeeper = ZooKeeperServer.shared();
        FaultProxy link = closing(locks == Backend.REDIS ? redis.proxy() : zooKeeper.proxy());
        String lockUri = locks == Backend.REDIS ? redis.uri(link) : zooKeeper.uri(link) + "/cache-tests";
        RebuildCoordinator node =
                closing(builder(lockUri + "?timeout=300ms").redis(redis.uri()).build());
        GuardedCache<Long, Post> posts = posts(node);
        link.stall();

        assertThat(results(startMany(20, i -> () -> version(posts, 1)))).containsOnly(0);
        assertThat(table.queries).hasValue(1);
        posts.write(1L, () -> table.edit(1));
        assertThat(posts.getIfPresent(1L)).contains(new Post(1, 1));
        assertThat(node.health().locksAvailable()).isFalse();
        GuardedCache<Long, Post> strict =
                settings(node).strictLocking().lockWait(Duration.ZERO).build(table::find);
        assertThatThrownBy(() -> strict.write(1L, () -> table.edit(1))).isInstanceOf(LockUnavailableException.class);
        assertThat(table.rows.get(1L).version()).isOne();

        link.resume();
        until(() -> node.health().locksAvailable());
    }

    @Test
    void withRedisDownAWriteFailsBeforeItsActionAndKeepsNoLock() {
        FaultProxy link = proxy();
        GuardedCache<Long, Post> posts = posts(node(link));
        link.refuse();

        assertThatThrownBy(() -> posts.write(1L, () -> table.edit(1)))
                .isInstanceOf(CacheUnavailableException.class)
                .hasMessageContaining("has not run");

        assertThat(table.rows.get(1L).version()).isZero();

        settings(node()).strictLocking().lockWait(PATIENCE).build(table::find).write(1L, () -> table.edit(1));
    }

    @Test
    void aCacheThatAskedToGoOnWritesAndReplaysItsInvalidations() {
        FaultProxy link = proxy();
        RebuildCoordinator node = node(link);
        GuardedCache<Long, Post> posts =
                settings(node).writeDuringOutage().nearCache(10).build(table::find);
        GuardedCache<Long, Post> elsewhere = posts();
        bringNear(posts, 1L);
        link.refuse();

        assertThat(posts.write(1L, () -> table.edit(1))).isEqualTo(new Post(1, 1));
        assertThat(node.health().retryBacklog()).isOne();
        link.accept();

        until(() -> {
            assertThat(version(posts, 1)).isOne();
            return node.health().isHealthy();
        });
        assertThat(version(elsewhere, 1)).isOne();
    }

    @Test
    void aBacklogThatOverflowsClearsTheCache() {
        FaultProxy link = proxy();
        GuardedCache<Long, Post> posts = posts(closing(
                builder(lockUri()).maxRetryBacklog(5).redis(redis.uri(link)).build()));

        GuardedCache<Long, Post> elsewhere = posts();
        List<Long> ids = table.insert(10, 30);
        elsewhere.getAll(ids);
        elsewhere.get(1L);
        link.refuse();

        for (long id : ids) {
            table.edit(id);
            assertThatThrownBy(() -> posts.invalidate(id)).isInstanceOf(InvalidationUnconfirmedException.class);
            assertThat(posts.stats().retryBacklog()).isBetween(1L, 6L);
        }
        link.accept();

        until(() -> posts.stats().retryBacklog() == 0);
        assertThat(elsewhere.getIfPresent(1L)).isEmpty();
        assertThat(elsewhere.getAll(ids).values()).allMatch(post -> post.version() == 1);
        assertThat(posts.stats().unconfirmedInvalidations()).isEqualTo(20);
    }

    @Test
    void aFailedClearIsRetriedAndAFailedMarkIsReported() {
        FaultProxy link = proxy();
        GuardedCache<Long, Post> posts = posts(node(link));
        until(() -> posts.get(1L).isPresent() && posts.getIfPresent(1L).isPresent());
        link.refuse();

        assertThatThrownBy(posts::clear).isInstanceOf(InvalidationUnconfirmedException.class);
        Stream.of(posts.access().markChanged(List.of(2L), LONG), posts.access().clear())
                .forEach(change -> assertThatThrownBy(() -> result(change))
                        .hasCauseInstanceOf(InvalidationUnconfirmedException.class));
        link.accept();

        until(() -> posts.stats().retryBacklog() == 0);
        assertThat(posts().getIfPresent(1L)).isEmpty();
    }

    @Test
    void aFullRedisStillServesHitsAndTakesInvalidations() {

        redis = closing(RedisServer.start());
        GuardedCache<Long, Post> posts = posts();
        table.edit(2);
        posts.get(1L);
        redis.command("CONFIG", "SET", "maxmemory", "1");

        assertThat(posts.get(2L)).isPresent();
        assertThat(posts.getIfPresent(1L)).isPresent();
        table.edit(1);
        posts.invalidate(1L);
        assertThat(version(posts, 1)).isOne();
    }

    @Test
    void flushedScriptsAndFlushedDataGoUnnoticed() {

        redis = closing(RedisServer.start());
        GuardedCache<Long, Post> posts = settings(node()).nearCache(10).build(table::find);
        bringNear(posts, 1L);

        posts.write(1L, () -> {
            redis.command("SCRIPT", "FLUSH");
            redis.command("FLUSHALL");
            return table.edit(1);
        });

        bringNear(posts, 1L);
        assertThat(version(posts, 1)).isOne();
    }

    @Test
    void aMarkThatArrivesAfterItsTimeoutGivesNoRightToStore() {
        storeTimeout = Duration.ofSeconds(1);
        FaultProxy link = proxy();
        RebuildCoordinator node = node(link);
        GuardedCache<Long, Post> posts = settings(node).writeDuringOutage().build(table::find);
        GuardedCache<Long, Post> elsewhere =
                settings(node()).lockWait(Duration.ZERO).build(table::find);
        Hold mark = link.holdRequest(request -> request.contains("MARK\0"));

        posts.write(1L, () -> {
            Post first = table.edit(1);
            elsewhere.write(1L, () -> table.edit(1));
            mark.release();
            until(() -> elsewhere.getIfPresent(1L).isEmpty());
            until(() -> node.health().isHealthy() && !posts.access().peek(2L).isHit());
            return first;
        });

        assertThat(version(elsewhere, 1)).isEqualTo(table.rows.get(1L).version());
    }
}
