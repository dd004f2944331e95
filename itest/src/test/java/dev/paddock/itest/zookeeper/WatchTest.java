package dev.paddock.itest.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.lock.zookeeper.ZooKeeperLocks;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WatchTest extends ZooKeeperFixture {
    @Test
    void eachWaiterWatchesOnlyTheNearestConflictingNode() throws Exception {
        List<CompletableFuture<Lease>> queue = new ArrayList<>();
        for (char mode : "WRRWMR".toCharArray()) {
            LockService locks = open();
            DistributedLock lock = switch (mode) {
                case 'R' -> locks.readWriteLock("a").readLock();
                case 'W' -> locks.readWriteLock("a").writeLock();
                default -> locks.lock("a");
            };
            queue.add(lock.acquireAsync(PATIENCE));
            awaitNodes("a", queue.size());
        }
        List<String> nodes = nodes("a");
        awaitWatches(nodes, 0, 0, 2, 3, 4);

        // One that gives up grants nothing: its successor moves its watch up.
        queue.get(3).cancel(false);
        awaitWatches(nodes, 0, 0, 2, 4);

        result(queue.get(0)).close();
        result(queue.get(2)).close();
        awaitWatches(nodes, 1, 4);
        assertThat(queue.get(4)).isNotDone();

        result(queue.get(1)).close();
        result(queue.get(4)).close();
        result(queue.get(5)).close();
        awaitNothingLeft();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void aPermitsWaiterIsWokenByAnyHolder(int leaving) throws Exception {
        DistributedLock semaphore = open().semaphore("a", 3);
        List<Lease> holders =
                joinAll(Stream.generate(() -> semaphore.acquireAsync(PATIENCE)).limit(3));
        CuratorFramework curator = showingWatches();
        CompletableFuture<Lease> waiter = locksOn(curator).semaphore("a", 3).acquireAsync(PATIENCE);

        // A watch on the directory fires for each of its children.
        eventually(() -> assertThat(watchesOf(curator)).containsExactly(base + "/a"));
        assertThat(waiter).isNotDone();
        holders.get(leaving).close();

        result(waiter).close();
        eventually(() -> assertThat(watchesOf(curator)).isEmpty());
    }

    @Test
    void abandonedWaitsLeaveNoWatchInTheClientOrTheServer() throws Exception {
        LockService holder = open();
        holder.lock("a").acquire(PATIENCE);
        holder.semaphore("b", 1).acquire(PATIENCE);
        CuratorFramework curator = showingWatches();
        LockService locks = locksOn(curator);

        // The waits end at every stage: before the create is answered, before the watch is, and after.
        for (int i = 0; i < 100; i++) {
            Duration wait = Duration.ofNanos(50_000L * i);
            assertThat(locks.lock("a").tryAcquire(wait)).isEmpty();
            assertThat(locks.semaphore("b", 1).tryAcquire(wait)).isEmpty();
        }

        eventually(() -> assertThat(watchesOf(curator)).isEmpty());
        eventually(() -> assertThat(server().watches(base)).isEmpty());
        awaitNodes("a", 1);
        awaitNodes("b", 1);
    }

    @Test
    void aWaiterThatSharesItsSessionAndWatchSurvivesTheOthersLeaving() throws Exception {
        Lease writer = open().readWriteLock("a").writeLock().acquire(PATIENCE);
        CuratorFramework curator = curator();
        CompletableFuture<Lease> staying =
                locksOn(curator).readWriteLock("a").readLock().acquireAsync(PATIENCE);
        awaitNodes("a", 2);
        assertThat(locksOn(curator).readWriteLock("a").readLock().tryAcquire(Duration.ofMillis(200)))
                .isEmpty();
        awaitNodes("a", 2);

        awaitWatches(nodes("a"), 0);
        writer.close();
        assertThat(result(staying).isValid()).isTrue();
    }

    private void awaitWatches(List<String> nodes, Integer... watched) {
        eventually(() -> assertThat(server().watches(base))
                .containsExactlyInAnyOrderElementsOf(
                        Stream.of(watched).map(nodes::get).toList()));
    }

    private LockService locksOn(CuratorFramework curator) {
        return closing(
                ZooKeeperLocks.builder(curator).basePath(base).timeout(PATIENCE).build());
    }

    private CuratorFramework showingWatches() {
        return curator(builder -> builder.zookeeperFactory(ShowingWatches::new));
    }

    private static List<String> watchesOf(CuratorFramework curator) throws Exception {
        return ((ShowingWatches) curator.getZookeeperClient().getZooKeeper()).watches();
    }

    private static final class ShowingWatches extends ZooKeeper {
        ShowingWatches(String hosts, int timeout, Watcher watcher, boolean readOnly) throws IOException {
            super(hosts, timeout, watcher, readOnly);
        }

        List<String> watches() {
            return Stream.of(getDataWatches(), getExistWatches(), getChildWatches())
                    .flatMap(List::stream)
                    .toList();
        }
    }
}
