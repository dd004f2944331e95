package dev.paddock.itest.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.DistributedReadWriteLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.framework.recipes.locks.Revoker;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Paddock and Curator's real recipes on one path. */
class CuratorInteropTest extends ZooKeeperFixture {
    private static final String NAME = "order:42";

    private final String path = base + "/" + NAME;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    @Test
    void lockWaitsForCuratorsMutex() throws Exception {
        InterProcessMutex mutex = new InterProcessMutex(curator(), path);
        DistributedLock lock = open().lock(NAME);
        mutex.acquire();

        assertThat(lock.tryAcquire(NO_WAIT)).isEmpty();
        CompletableFuture<Lease> waiter = lock.acquireAsync(PATIENCE);
        eventually(() -> assertThat(server().watches(base)).hasSize(1));
        assertThat(waiter).isNotDone();

        mutex.release();
        result(waiter).close();
        awaitNothingLeft();
    }

    @Test
    void curatorsMutexWaitsForLock() throws Exception {
        InterProcessMutex mutex = new InterProcessMutex(curator(), path);
        Lease lease = open().lock(NAME).acquire(PATIENCE);

        assertThat(mutex.acquire(0, SECONDS)).isFalse();
        Future<Boolean> waiter = threads.submit(() -> mutex.acquire(PATIENCE.toSeconds(), SECONDS));
        awaitNodes(NAME, 2);
        assertThat(waiter).isNotDone();

        lease.close();
        assertThat(waiter.get()).isTrue();
    }

    @Test
    void readersShareAndWritersExcludeInBothDirections() throws Exception {
        InterProcessReadWriteLock theirs = new InterProcessReadWriteLock(curator(), path);
        DistributedReadWriteLock ours = open().readWriteLock(NAME);

        theirs.readLock().acquire();
        ours.readLock().acquire(NO_WAIT).close();
        assertThat(ours.writeLock().tryAcquire(NO_WAIT)).isEmpty();
        theirs.readLock().release();

        theirs.writeLock().acquire();
        assertThat(ours.readLock().tryAcquire(NO_WAIT)).isEmpty();
        assertThat(ours.writeLock().tryAcquire(NO_WAIT)).isEmpty();
        theirs.writeLock().release();

        Lease reading = ours.readLock().acquire(PATIENCE);
        assertThat(theirs.readLock().acquire(0, SECONDS)).isTrue();
        theirs.readLock().release();
        assertThat(theirs.writeLock().acquire(0, SECONDS)).isFalse();
        reading.close();

        Lease writing = ours.writeLock().acquire(PATIENCE);
        assertThat(theirs.readLock().acquire(0, SECONDS)).isFalse();
        assertThat(theirs.writeLock().acquire(0, SECONDS)).isFalse();
        writing.close();
        awaitNothingLeft();
    }

    @Test
    void curatorsWriterWaitsThroughOurDowngrade() throws Exception {
        InterProcessReadWriteLock theirs = new InterProcessReadWriteLock(curator(), path);
        LockService locks = open();
        Lease writing = locks.readWriteLock(NAME).writeLock().acquire(PATIENCE);
        Future<Boolean> writer = threads.submit(() -> theirs.writeLock().acquire(PATIENCE.toSeconds(), SECONDS));
        awaitNodes(NAME, 2);

        Lease reading = writing.downgrade();
        eventually(() ->
                assertThat(server().watches(base)).singleElement().asString().contains("__READ__"));
        assertThat(writer).isNotDone();

        reading.close();
        assertThat(writer.get()).isTrue();
    }

    @Test
    void ourWriterWaitsThroughCuratorsDowngrade() throws Exception {
        InterProcessReadWriteLock theirs = new InterProcessReadWriteLock(curator(), path);
        theirs.writeLock().acquire();
        CompletableFuture<Lease> writer = open().readWriteLock(NAME).writeLock().acquireAsync(PATIENCE);
        awaitNodes(NAME, 2);

        theirs.readLock().acquire();
        theirs.writeLock().release();
        eventually(() ->
                assertThat(server().watches(base)).singleElement().asString().contains("__READ__"));
        assertThat(writer).isNotDone();

        theirs.readLock().release();
        assertThat(result(writer).isValid()).isTrue();
    }

    @Test
    void downgradedLockStillExcludesCuratorsMutex() throws Exception {
        Lease reading = open().lock(NAME).acquire(PATIENCE).downgrade();
        eventually(() -> assertThat(nodes(NAME)).singleElement().asString().contains("__READ__"));

        assertThat(new InterProcessMutex(curator(), path).acquire(0, SECONDS)).isFalse();
        open().readWriteLock(NAME).readLock().acquire(NO_WAIT).close();
        assertThat(reading.isValid()).isTrue();
    }

    @Test
    void mixedFleetLosesNoIncrement() throws Exception {
        AtomicInteger counter = new AtomicInteger();
        Runnable unsafeIncrement = () -> {
            int seen = counter.get();
            LockSupport.parkNanos(100_000);
            counter.set(seen + 1);
        };
        List<Callable<Void>> workers = new ArrayList<>();
        for (int pair = 0; pair < 2; pair++) {
            InterProcessMutex mutex = new InterProcessMutex(curator(), path);
            DistributedLock lock = open().lock(NAME);
            workers.add(() -> {
                for (int i = 0; i < 100; i++) {
                    mutex.acquire();
                    unsafeIncrement.run();
                    mutex.release();
                }
                return null;
            });
            workers.add(() -> {
                for (int i = 0; i < 100; i++) {
                    lock.runWithLock(PATIENCE, lease -> unsafeIncrement.run());
                }
                return null;
            });
        }
        for (Future<Void> worker : threads.invokeAll(workers)) {
            worker.get();
        }
        assertThat(counter).hasValue(400);
    }

    @Test
    void curatorHolderIsShownAndRemovedOnlyAfterOneLease() throws Exception {
        new InterProcessMutex(curator(builder -> builder.defaultData("10.1.2.3\n".getBytes(UTF_8))), path).acquire();
        LockService locks = open(server().address(), "2s");

        LockStatus.Holder holder = locks.inspect(NAME).holders().get(0);
        assertThat(holder.process()).isEqualTo("10.1.2.3?");
        assertThat(holder.exclusive()).isTrue();

        long start = System.nanoTime();
        assertThat(locks.forceRelease(NAME)).isTrue();
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(1500));
        awaitNothingLeft();
    }

    @Test
    void revocableCuratorHolderIsAskedToLeave() throws Exception {
        InterProcessMutex mutex = new InterProcessMutex(curator(), path);
        CompletableFuture<Void> asked = new CompletableFuture<>();
        mutex.makeRevocable(lock -> asked.complete(null));
        mutex.acquire();
        LockService locks = open(server().address(), "60s");

        Future<Boolean> forced = threads.submit(() -> locks.forceRelease(NAME));
        result(asked);
        mutex.release();

        assertThat(forced.get(PATIENCE.toSeconds(), SECONDS)).isTrue();
    }

    @Test
    void curatorsRevokerEndsOurLease() throws Exception {
        Lease lease = open(server().address(), "3s").lock(NAME).acquire(PATIENCE);

        Revoker.attemptRevoke(curator(), nodes(NAME).get(0));

        result(lease.lost());
        awaitNothingLeft();
    }
}
