package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.cache.Change;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.InvalidationUnconfirmedException;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.LockTimeoutException;
import dev.paddock.testbed.FaultProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Interleavings of readers, writers and lost state that would leave an old value, each one forced. */
class RacesTest extends OnBothLockStores {
    private GuardedCache<Long, Post> reader;

    @BeforeEach
    void insertAndConnect() {
        table.edit(1);
        reader = posts();
    }

    private GuardedCache<Long, Post> unordered(RebuildCoordinator node) {
        return settings(node).lockWait(Duration.ZERO).build(table::find);
    }

    /** Reads version 0 on the reader's node, and holds the loader before its store. */
    private Runnable loadSlowly() {
        Gate query = table.holdNextQuery();
        CompletableFuture<Integer> slow = start(() -> version(reader, 1));
        query.awaitReached();
        return () -> {
            query.open();
            assertThat(result(slow)).isZero();
        };
    }

    @Test
    void fiftyLateFillsLeaveNoOldValue() {
        GuardedCache<Long, Post> writer = posts();
        for (long id : table.insert(100, 150)) {
            Gate query = table.holdNextQuery();
            CompletableFuture<Integer> late = start(() -> version(reader, id));
            query.awaitReached();
            switch ((int) id % 3) {
                case 0 -> writer.write(id, () -> table.edit(id));
                case 1 -> writer.invalidate(id, () -> table.edit(id));
                default -> {
                    table.edit(id);
                    writer.invalidate(id);
                }
            }
            query.open();

            assertThat(result(late)).isZero();
            assertThat(List.of(version(reader, id), version(writer, id))).containsOnly(1);
        }
        assertThat(reader.stats().refusedStores()).isEqualTo(50);
    }

    @Test
    void aLateBatchLosesOnlyItsChangedKey() {
        GuardedCache<Long, Post> pages =
                settings(node()).nearCache(10).batchLoader(table::findAll).build();
        table.edit(2);
        Gate query = table.holdNextQuery();
        CompletableFuture<Map<Long, Post>> late = start(() -> pages.getAll(List.of(1L, 2L)));
        query.awaitReached();
        reader.invalidate(1L, () -> table.edit(1));
        query.open();
        result(late);

        assertThat(pages.getIfPresent(1L)).isEmpty();
        assertThat(pages.getIfPresent(2L)).isPresent();
    }

    @Test
    void aLateFillIsRefusedEvenIfItsEntryWasEvictedAndAnotherLoadHasBegun() {
        Runnable finishSlowLoad = loadSlowly();
        GuardedCache<Long, Post> other = posts();
        other.invalidate(1L, () -> table.edit(1));
        other.access().lookup(1L);
        evict(entryKey(1));
        other.access().lookup(1L);

        finishSlowLoad.run();

        assertThat(version(other, 1)).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"invalidate", "clear", "write"})
    void aMarkOutlivesOtherChangesSoAWriterThatDiesLeavesNothingOld(String other) {
        FaultProxy dying = proxy();
        GuardedCache<Long, Post> writer = posts(closing(
                builder(lockUri()).markLease(LONG).redis(redis.uri(dying)).build()));
        writer.beginChange(1L);
        GuardedCache<Long, Post> meddler = unordered(node());
        switch (other) {
            case "invalidate" -> meddler.invalidate(1L);
            case "clear" -> meddler.clear();
            default -> meddler.write(1L, () -> table.rows.get(1L));
        }
        assertThat(version(reader, 1)).isZero();

        table.edit(1);
        dying.refuse();

        assertThat(version(reader, 1)).isOne();
    }

    @Test
    void aMarkIsRenewedWhileItsWriterLivesAndEndsOnceItDies() {
        FaultProxy dying = proxy();
        Duration lease = Duration.ofMillis(600);
        posts(closing(builder(lockUri())
                        .markLease(lease)
                        .redis(redis.uri(dying))
                        .build()))
                .beginChange(1L);
        long firstDeadline = redis.number("PEXPIRETIME", entryKey(1));
        until(() -> redis.number("PEXPIRETIME", entryKey(1)) > firstDeadline);

        dying.refuse();

        until(() -> reader.get(1L).isPresent() && reader.getIfPresent(1L).isPresent());
    }

    @Test
    void aMarkThatIsPlacedAgainGivesNoRightToStore() {
        FaultProxy paused = proxy();
        Change<Post> first = posts(closing(builder(lockUri())
                        .markLease(Duration.ofMillis(300))
                        .redis(redis.uri(paused))
                        .build()))
                .beginChange(1L);
        Post firstValue = table.edit(1);
        paused.stall();
        until(() -> redis.number("EXISTS", entryKey(1)) == 0);
        unordered(node()).write(1L, () -> table.edit(1));

        paused.resume();
        until(() -> reader.getIfPresent(1L).isEmpty());
        first.committed(firstValue);

        assertThat(version(reader, 1)).isEqualTo(2);
    }

    @Test
    void writersThatOverlapWithoutTheLockBothOnlyInvalidate() {
        Change<Post> first = unordered(node()).beginChange(1L);
        Change<Post> second = unordered(node()).beginChange(1L);
        Post older = table.edit(1);
        second.committed(table.edit(1));
        first.committed(older);

        assertThat(reader.getIfPresent(1L)).isEmpty();
        assertThat(version(reader, 1)).isEqualTo(2);
    }

    @Test
    void aWriteWhoseLastStepIsLostThrowsAndIsRetried() {
        FaultProxy lossy = proxy();
        GuardedCache<Long, Post> writer = posts(node(lossy));

        assertThatThrownBy(() -> writer.write(1L, () -> {
                    evict(entryKey(1));
                    assertThat(result(start(() -> version(reader, 1)))).isZero();
                    lossy.refuse();
                    return table.edit(1);
                }))
                .isInstanceOf(InvalidationUnconfirmedException.class);
        assertThat(version(reader, 1)).isZero();
        assertThat(writer.stats().retryBacklog()).isOne();

        lossy.accept();
        until(() -> writer.stats().retryBacklog() == 0);
        assertThat(version(reader, 1)).isOne();
    }

    @Test
    void everyHitReadsTheGeneration() {
        reader.get(1L);
        reader.get(1L);
        table.edit(1);
        posts().clear();
        assertThat(version(reader, 1)).isOne();
    }

    @Test
    void aLostGenerationRevivesNoEntry() {
        reader.get(1L);
        table.edit(1);
        reader.clear();
        evict(redisKey("posts:generation"));

        assertThat(reader.getIfPresent(1L)).isEmpty();
        reader.get(2L);
        assertThat(version(reader, 1)).isOne();
    }

    @Test
    void aWriterThatStraddlesAClearFinishesOnTheKeyThatIsRead() {
        posts().write(1L, () -> {
            reader.clear();
            evict(entryKey(1));
            assertThat(version(reader, 1)).isZero();
            assertThat(reader.getIfPresent(1L)).isPresent();
            return table.edit(1);
        });
        assertThat(version(reader, 1)).isOne();
    }

    @Test
    void aLoadThatStraddlesAClearIsNotStored() {
        Runnable finishSlowLoad = loadSlowly();
        table.edit(1);
        posts().clear();
        finishSlowLoad.run();
        assertThat(version(reader, 1)).isOne();
    }

    @Test
    void aReaderThatStartsAfterAWriteTakesNothingFromAnOlderFlight() {
        Runnable finishSlowLoad = loadSlowly();
        posts().invalidate(1L, () -> table.edit(1));
        CompletableFuture<Integer> later = start(() -> version(reader, 1));
        until(() -> reader.stats().misses() == 2);

        finishSlowLoad.run();

        assertThat(result(later)).isOne();
        assertThat(version(reader, 1)).isOne();
    }

    @Test
    void readersOfAMarkedKeyNeedTwoFlightsAtMost() {
        Change<Post> standing = closing(posts().beginChange(1L));
        Runnable finishSlowLoad = loadSlowly();
        List<CompletableFuture<Integer>> herd = startMany(30, i -> () -> version(reader, 1));
        until(() -> reader.stats().misses() == 31);
        Gate secondQuery = table.holdNextQuery();

        finishSlowLoad.run();
        secondQuery.open();

        assertThat(results(herd)).containsOnly(0);
        assertThat(table.queries).hasValue(2);
        assertThat(reader.getIfPresent(1L)).isEmpty();
        standing.close();
    }

    @Test
    void aLaggingSourceIsStoredOnlyUnderATicketOlderThanItsLag() {
        Duration lag = Duration.ofMillis(400);
        GuardedCache<Long, Post> lagging =
                settings(node()).sourceLag(lag).nearCache(10).build(table::find);
        long start = System.nanoTime();

        lagging.get(1L);
        assertThat(lagging.getIfPresent(1L)).isEmpty();
        until(() -> lagging.get(1L).isPresent() && lagging.getIfPresent(1L).isPresent());

        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(lag);
    }

    @Test
    void aChangeThatIsNotVisibleYetKeepsItsKeyUncachedForItsHold() {
        reader.get(1L);
        GuardedCache<Long, Post> feed = posts();
        result(feed.access().markChanged(List.of(1L), LONG));
        feed.invalidate(1L);
        assertThat(version(reader, 1)).isZero();
        table.edit(1);
        assertThat(version(reader, 1)).isOne();

        result(feed.access().markChanged(List.of(2L), Duration.ofMillis(1)));
        until(() -> redis.number("EXISTS", entryKey(2)) == 0);

        reader.get(3L);
        result(feed.access().markChanged(List.of(3L), Duration.ZERO));
        assertThat(redis.number("EXISTS", entryKey(3))).isZero();
    }

    @Test
    void waitersOnAnotherNodeAreWokenWithTheValueWhileTheLockIsStillHeld() throws Exception {
        RebuildCoordinator node = node();
        GuardedCache<Long, Post> holder = posts(node);
        List<Duration> waits = new ArrayList<>();
        for (long id : Table.ids(10, 20)) {
            closing(node.locks().lock(namespace + ":cache:posts:load:" + id).acquire(PATIENCE));
            long start = System.nanoTime();
            CompletableFuture<Integer> waiting = start(() -> version(reader, id));
            until(() -> redis.number("EXISTS", entryKey(id)) == 1);

            holder.access().lookup(id).fill(new Post(id, 7));

            assertThat(result(waiting)).isEqualTo(7);
            waits.add(Duration.ofNanos(System.nanoTime() - start));
        }
        assertThat(Collections.min(waits))
                .as("sooner than a waiter's own timer")
                .isLessThan(Duration.ofMillis(500));
        assertThat(table.queries).hasValue(0);
    }

    @Test
    void aWaiterWhoseWakeUpIsLostStillGetsTheValue() throws Exception {
        FaultProxy link = proxy();
        RebuildCoordinator node = node(link);
        link.only("SUBSCRIBE").stall();
        closing(node.locks().lock(namespace + ":cache:posts:load:1").acquire(PATIENCE));
        CompletableFuture<Integer> waiting = start(() -> version(posts(node), 1));
        until(() -> redis.number("EXISTS", entryKey(1)) == 1);

        reader.access().lookup(1L).fill(new Post(1, 7));

        assertThat(result(waiting)).isEqualTo(7);
    }

    @Test
    void nodesWhoseOnlySlotsWaitForEachOthersKeysGoOn() {
        table.insert(10, 12);
        List<GuardedCache<Long, Post>> nodes = List.of(
                posts(node(settings -> settings.maxConcurrentLoads(1))),
                posts(node(settings -> settings.maxConcurrentLoads(1))));
        List<Gate> outer = List.of(new Gate(), new Gate());
        List<CompletableFuture<Optional<Post>>> nested = startMany(
                2,
                i -> () -> nodes.get(i).get(100L + i, id -> {
                    outer.get(i).pass();
                    return nodes.get(i).get(11L - i).orElseThrow();
                }));
        outer.forEach(Gate::awaitReached);
        List<CompletableFuture<Optional<Post>>> slotless =
                startMany(2, i -> () -> nodes.get(i).get(10L + i));
        until(() -> redis.number("EXISTS", entryKey(10), entryKey(11)) == 2);

        outer.forEach(Gate::open);

        assertThat(results(nested)).allMatch(Optional::isPresent);
        assertThat(results(slotless)).allMatch(Optional::isPresent);
    }

    @Test
    void underStrictLockingAWriteFailsRatherThanPassAReader() throws Exception {
        GuardedCache<Long, Post> writer =
                settings(node()).strictLocking().lockWait(Duration.ofMillis(50)).build(table::find);

        int seen = reader.withReadLock(1L, PATIENCE, post -> {
            assertThatThrownBy(() -> writer.write(1L, () -> table.edit(1))).isInstanceOf(LockTimeoutException.class);
            return post.orElseThrow().version();
        });

        assertThat(List.of(seen, table.rows.get(1L).version())).containsOnly(0);
    }

    @Test
    void writersOfOneKeyTakeTurnsSoTheLastValueIsCached() {
        List<GuardedCache<Long, Post>> writers = Stream.generate(
                        () -> settings(node()).lockWait(PATIENCE).build(table::find))
                .limit(2)
                .toList();
        results(startMany(40, i -> () -> writers.get(i % 2).write(1L, () -> table.edit(1))));
        assertThat(reader.getIfPresent(1L)).contains(new Post(1, 40));
    }
}
