package dev.paddock.lock.contract;

import static dev.paddock.lock.contract.Clients.isFree;
import static dev.paddock.lock.contract.Clients.queueUp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.DistributedReadWriteLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LeaseLostException;
import dev.paddock.lock.LockService;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.Test;

/** The re-entrant forms. */
@SuppressWarnings("LockNotBeforeTry") // The order of the unlocks is what is tested.
interface ScopeContract extends Clients {
    @Test
    default void scopesReEnterOnOneThreadAndReleaseAtTheOutermostEnd() throws Exception {
        LockService a = client();
        DistributedLock other = client().lock("a");
        long token = a.lock("a").withLock(PATIENT, outer -> {
            a.lock("a").runWithLock(Duration.ZERO, inner -> assertThat(inner).isSameAs(outer));
            Lock plain = a.lock("a").asJavaLock();
            assertThat(plain.tryLock()).isTrue();
            plain.unlock();
            assertThat(CompletableFuture.supplyAsync(plain::tryLock).join()).isFalse();
            assertThat(a.lock("a").currentLease()).containsSame(outer);
            assertThat(isFree(other)).isFalse();
            return outer.fencingToken();
        });
        assertThat(token).isPositive();
        assertThat(a.lock("a").currentLease()).isEmpty();
        assertThat(isFree(other)).isTrue();
        assertThatThrownBy(a.lock("a").asJavaLock()::unlock).isInstanceOf(IllegalMonitorStateException.class);
    }

    @Test
    default void theWorksExceptionPassesThroughAndTheLockIsReleased() throws Exception {
        DistributedLock lock = client().lock("a");
        IOException failure = new IOException("disk");
        assertThatThrownBy(() -> lock.runWithLock(PATIENT, lease -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(isFree(lock)).isTrue();
    }

    @Test
    default void aThreadThatWouldWaitForItselfFailsAtOnce() throws Exception {
        DistributedReadWriteLock lock = client().readWriteLock("x");
        Duration forever = Duration.ofDays(1);
        lock.readLock().runWithLock(PATIENT, lease -> {
            assertThatThrownBy(() -> lock.writeLock().acquire(forever))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("upgraded");
            assertThatThrownBy(lock.writeLock().asJavaLock()::lock).hasMessageContaining("upgraded");
        });
        lock.writeLock().runWithLock(PATIENT, lease -> {
            assertThatThrownBy(() -> lock.writeLock().acquire(forever)).hasMessageContaining("wait for itself");
            assertThatThrownBy(() -> lock.readLock().tryAcquire(forever)).hasMessageContaining("wait for itself");
            assertThat(isFree(lock.writeLock())).isFalse();
        });
    }

    @Test
    default void aReaderReadsAgainAheadOfAWriterThatWaitsForIt() throws Exception {
        LockService a = client();
        DistributedLock read = a.readWriteLock("x").readLock();
        DistributedLock write = client().readWriteLock("x").writeLock();
        read.asJavaLock().lock();
        CompletableFuture<Lease> writer = queueUp(write, a);
        Lease again = read.acquire(Duration.ZERO);
        read.asJavaLock().unlock();

        assertThat(again.isValid()).isTrue();
        assertThat(a.inspect("x").waiting()).isOne();
        again.close();
        writer.join().close();
    }

    @Test
    default void unlockingTheWriteLockBeforeTheReadLockDowngrades() throws Exception {
        DistributedReadWriteLock mine = client().readWriteLock("x");
        DistributedReadWriteLock theirs = client().readWriteLock("x");
        mine.writeLock().asJavaLock().lock();
        mine.readLock().asJavaLock().lock();
        assertThat(isFree(theirs.readLock())).isFalse();

        mine.writeLock().asJavaLock().unlock();
        assertThat(isFree(theirs.readLock())).isTrue();
        assertThat(isFree(theirs.writeLock())).isFalse();

        mine.readLock().asJavaLock().unlock();
        assertThat(isFree(theirs.writeLock())).isTrue();
    }

    @Test
    default void aScopeWhoseLeaseIsLostRefusesReEntryAndThrowsAtItsEnd() {
        DistributedLock lock = client().lock("a").withMaxHold(BRIEF);
        assertThatThrownBy(() -> lock.runWithLock(PATIENT, lease -> {
                    lease.lost().toCompletableFuture().join();
                    assertThatThrownBy(lock.asJavaLock()::tryLock).isInstanceOf(LeaseLostException.class);
                }))
                .isInstanceOf(LeaseLostException.class)
                .hasMessageContaining("maximum hold");
        assertThat(lock.currentLease()).isEmpty();
    }
}
