package dev.paddock.lock.contract;

import static dev.paddock.lock.contract.Clients.inParallel;
import static dev.paddock.lock.contract.Clients.isFree;
import static dev.paddock.lock.contract.Clients.queueUp;
import static dev.paddock.lock.contract.Clients.throughout;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.DistributedReadWriteLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Readers, writers and downgrades. */
interface SharedContract extends Clients {
    @Test
    default void readersShareAndExcludeWriters() throws Exception {
        LockService a = client();
        LockService b = client();
        Lease first = a.readWriteLock("x").readLock().acquire(Duration.ZERO);
        Lease second = b.readWriteLock("x").readLock().acquire(Duration.ZERO);
        assertThat(isFree(a.readWriteLock("x").readLock())).isTrue();
        assertThat(a.inspect("x").holders()).hasSize(2).noneMatch(LockStatus.Holder::exclusive);

        first.close();
        assertThat(isFree(a.readWriteLock("x").writeLock())).isFalse();
        assertThat(isFree(a.lock("x"))).isFalse();
        second.close();
        assertThat(isFree(a.readWriteLock("x").writeLock())).isTrue();
    }

    @Test
    default void theWriteLockAndThePlainLockExcludeEachOtherAndReaders() throws Exception {
        LockService a = client();
        LockService b = client();
        for (DistributedLock exclusive :
                List.of(a.lock("x"), a.readWriteLock("x").writeLock())) {
            Lease lease = exclusive.acquire(PATIENT);
            for (LockService asker : List.of(a, b)) {
                assertThat(isFree(asker.lock("x"))).isFalse();
                assertThat(isFree(asker.readWriteLock("x").writeLock())).isFalse();
                assertThat(isFree(asker.readWriteLock("x").readLock())).isFalse();
            }
            lease.close();
        }
    }

    @Test
    default void aWaitingWriterGoesBeforeLaterReaders() throws Exception {
        LockService a = client();
        Lease reader = a.readWriteLock("x").readLock().acquire(PATIENT);
        CompletableFuture<Lease> writer = queueUp(client().readWriteLock("x").writeLock(), a);
        DistributedLock late = client().readWriteLock("x").readLock();
        assertThat(isFree(late)).isFalse();
        List<CompletableFuture<Lease>> readers =
                List.of(queueUp(late, a), queueUp(client().readWriteLock("x").readLock(), a));

        reader.close();
        Lease written = writer.join();
        assertThat(readers).noneMatch(CompletableFuture::isDone);
        written.close();
        readers.stream().map(CompletableFuture::join).toList().forEach(Lease::close);
    }

    @Test
    default void readersBehindAWriterThatGivesUpEnter() throws Exception {
        LockService a = client();
        Lease reader = a.readWriteLock("x").readLock().acquire(PATIENT);
        CompletableFuture<Lease> writer = queueUp(client().readWriteLock("x").writeLock(), a);
        CompletableFuture<Lease> late = queueUp(client().readWriteLock("x").readLock(), a);
        writer.cancel(false);
        late.join().close();
        assertThat(reader.isValid()).isTrue();
        reader.close();
    }

    @Test
    default void overlappingReadersCannotStarveAWriter() throws Exception {
        DistributedLock read = client().readWriteLock("x").readLock();
        DistributedLock write = client().readWriteLock("x").writeLock();
        Lease reader = read.acquire(PATIENT);
        CompletableFuture<Lease> writer = write.acquireAsync(PATIENT);
        while (!writer.isDone()) {
            Optional<Lease> next = read.tryAcquire(Duration.ZERO);
            reader.close();
            reader = next.orElse(reader);
        }
        assertThat(reader.isValid()).isFalse();
        writer.join().close();
    }

    @Test
    default void hundredsOfLocalReadersHoldAtOnce() {
        DistributedLock read = client().readWriteLock("x").readLock();
        List<CompletableFuture<Lease>> asked =
                Stream.generate(() -> read.acquireAsync(PATIENT)).limit(300).toList();
        List<Lease> leases = asked.stream().map(CompletableFuture::join).toList();
        assertThat(leases).allMatch(Lease::isValid);
        leases.forEach(Lease::close);
    }

    @Test
    default void contendedWritersNeverOverlapAnyone() throws Exception {
        AtomicInteger readers = new AtomicInteger();
        AtomicInteger writers = new AtomicInteger();
        List<Callable<Object>> tasks = new ArrayList<>();
        for (int process = 0; process < 3; process++) {
            DistributedReadWriteLock lock = client().readWriteLock("x");
            for (int thread = 0; thread < 4; thread++) {
                Random random = new Random(tasks.size());
                tasks.add(() -> {
                    for (int i = 0; i < 100; i++) {
                        boolean writes = random.nextInt(5) == 0;
                        Lease lease = (writes ? lock.writeLock() : lock.readLock()).acquire(PATIENT);
                        if (writes) {
                            assertThat(writers.incrementAndGet()).isOne();
                            assertThat(readers).hasValue(0);
                            writers.decrementAndGet();
                            lease = random.nextBoolean() ? lease.downgrade() : lease;
                        }
                        readers.incrementAndGet();
                        LockSupport.parkNanos(10_000);
                        assertThat(writers).hasValue(0);
                        readers.decrementAndGet();
                        lease.close();
                    }
                    return true;
                });
            }
        }
        inParallel(tasks);
    }

    @Test
    default void aDowngradeLetsReadersInAndKeepsAQueuedWriterOutForThreeLeases() throws Exception {
        LockService a = client(SHORT_LEASE);
        Lease write = a.readWriteLock("x").writeLock().acquire(PATIENT);
        CompletableFuture<Lease> reader = queueUp(client().readWriteLock("x").readLock(), a);
        CompletableFuture<Lease> writer =
                queueUp(client(SHORT_LEASE).readWriteLock("x").writeLock(), a);

        Lease read = write.downgrade();
        assertThat(write.isValid()).isFalse();
        assertThatThrownBy(read::downgrade).isInstanceOf(IllegalStateException.class);
        reader.join().close();
        write.close();
        throughout(SHORT_LEASE.multipliedBy(3), () -> {
            assertThat(read.isValid()).isTrue();
            assertThat(writer).isNotDone();
        });

        read.close();
        try (Lease next = writer.join()) {
            assertThat(next.isValid())
                    .as("valid after waiting for three leases")
                    .isTrue();
            assertThat(next.fencingToken()).isGreaterThan(write.fencingToken());
        }
    }
}
