package dev.paddock.lock;

import static dev.paddock.lock.ScriptedStore.next;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.paddock.lock.ScriptedStore.Asked;
import dev.paddock.lock.spi.LockMode;
import dev.paddock.lock.spi.LockSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EngineTest {
    static final Duration LEASE = Duration.ofSeconds(2);
    static final Duration PATIENT = Duration.ofSeconds(30);

    final ScriptedStore store = new ScriptedStore(new LockSettings(LEASE, Duration.ofMillis(300)));

    @AutoClose
    final LockService locks = LockService.of(store);

    final DistributedLock lock = locks.lock("a");

    @Test
    void manyWaitersMakeOneClaimAndAGrantServesAtMostOneTurn() throws Exception {
        DistributedLock read = locks.readWriteLock("a").readLock();
        List<CompletableFuture<Lease>> waiters =
                Stream.generate(() -> read.acquireAsync(PATIENT)).limit(100).toList();
        Asked first = next(store.claims);
        assertThat(store.claims).isEmpty();

        first.grant(7);
        next(store.claims);
        assertThat(waiters.get(0).join().fencingToken()).isEqualTo(7 * 64);
        assertThat(waiters.get(64)).isNotDone();
    }

    @Test
    void onlyATurnThatWasWaitedForServesReadersBehindAWriter() throws Exception {
        assertThat(readerGoesAheadOfWriter(false)).isFalse();
        // A slow machine can use up a turn between two readers.
        await().pollInSameThread().atMost(PATIENT).until(() -> readerGoesAheadOfWriter(true));
    }

    private boolean readerGoesAheadOfWriter(boolean contended) throws Exception {
        DistributedReadWriteLock both = locks.readWriteLock(UUID.randomUUID().toString());
        CompletableFuture<Lease> first = both.readLock().acquireAsync(PATIENT);
        CompletableFuture<Lease> writer = both.writeLock().acquireAsync(PATIENT);
        CompletableFuture<Lease> late = both.readLock().acquireAsync(PATIENT);
        Asked reading = next(store.claims);
        if (contended) {
            reading.listener().busy();
        }
        reading.grant(1);

        Asked writing = next(store.claims);
        assertThat(writing.request().mode()).isEqualTo(LockMode.WRITE);
        first.join().close();
        late.thenAccept(Lease::close);
        assertThat(reading.released()).succeedsWithin(PATIENT);
        boolean wentAhead = late.isDone();
        late.cancel(false);
        writing.grant(2);
        writer.join().close();
        return wentAhead;
    }

    @Test
    void aGrantConfirmedLongAgoIsRenewedBeforeUseAndDroppedIfGone() throws Exception {
        CompletableFuture<Lease> waiter = lock.acquireAsync(PATIENT);
        Asked dead = next(store.claims);
        dead.listener().granted(1, System.nanoTime() - LEASE.toNanos());
        next(dead.renewals()).complete(false);
        assertThat(dead.released()).succeedsWithin(PATIENT);

        Asked alive = next(store.claims);
        alive.listener().granted(2, System.nanoTime() - LEASE.toNanos());
        CompletableFuture<Boolean> renewal = next(alive.renewals());
        assertThat(waiter).isNotDone();
        renewal.complete(true);
        assertThat(waiter.join().fencingToken()).isEqualTo(2 * 64);
    }

    @Test
    void anUnansweredRenewalNeverExtendsALeaseAndALateAnswerDoesNotReviveIt() throws Exception {
        CompletableFuture<Lease> waiter = lock.acquireAsync(PATIENT);
        Asked claim = next(store.claims);
        claim.grant(1);
        Lease lease = waiter.join();
        CompletableFuture<String> thread =
                lease.lost().thenApply(lost -> Thread.currentThread().getName()).toCompletableFuture();

        next(claim.renewals()).completeExceptionally(new IOException("reset"));
        CompletableFuture<Boolean> retry = next(claim.renewals());
        assertThat(claim.released()).succeedsWithin(PATIENT);
        retry.complete(true);
        assertThat(lease.isValid()).isFalse();
        assertThat(thread).succeedsWithin(PATIENT).isEqualTo("paddock-lock-lost");
    }

    @Test
    void aFailedClaimIsMadeAgainWhileTheWaitLasts() throws Exception {
        CompletableFuture<Lease> waiter = lock.acquireAsync(PATIENT);
        Asked failed = next(store.claims);
        failed.listener().failed(new IOException("reset"));
        next(store.claims).grant(2);
        failed.grant(1);
        assertThat(waiter.join().fencingToken()).isEqualTo(2 * 64);
        assertThat(failed.released()).isDone();
    }

    @Test
    void aRefusalFailsWaitersWithoutWaiting() throws Exception {
        CompletableFuture<Lease> waiter = lock.acquireAsync(Duration.ofDays(1));
        next(store.claims).listener().refused(new IOException("NOPERM"));
        assertThatThrownBy(waiter::join)
                .cause()
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContaining("NOPERM");
    }

    @Test
    void aSilentStoreIsUnavailableToEveryWaiterEvenIfItOnceSaidBusy() throws Exception {
        List<CompletableFuture<?>> waiters =
                List.of(lock.tryAcquireAsync(Duration.ZERO), lock.tryAcquireAsync(Duration.ofMillis(50)));
        for (CompletableFuture<?> waiter : waiters) {
            assertThatThrownBy(waiter::join).hasCauseInstanceOf(LockUnavailableException.class);
        }
        assertThat(next(store.claims).released()).succeedsWithin(PATIENT);

        CompletableFuture<?> queued = lock.tryAcquireAsync(Duration.ofSeconds(1));
        next(store.claims).listener().busy();
        assertThatThrownBy(queued::join).hasCauseInstanceOf(LockUnavailableException.class);
    }

    @Test
    void closeKeepsItsDeadlineAndEndsEveryLeaseHoweverLongTellingThemTakes() throws Exception {
        List<Lease> leases = new ArrayList<>();
        for (String name : List.of("a", "b", "c")) {
            CompletableFuture<Lease> waiter = locks.lock(name).acquireAsync(PATIENT);
            next(store.claims).grant(1);
            leases.add(waiter.join());
        }
        CompletableFuture<Void> unblock = new CompletableFuture<>();
        locks.addListener(new LockListener() {
            @Override
            public void waited(String name, Outcome outcome, long waitNanos) {}

            @Override
            public void held(String name, boolean lost, long holdNanos) {
                unblock.join();
            }
        });
        try {
            assertThat(CompletableFuture.runAsync(locks::close)).succeedsWithin(Duration.ofSeconds(5));
            assertThat(leases).noneMatch(Lease::isValid);
        } finally {
            unblock.complete(null);
        }
        leases.forEach(lease -> assertThat(lease.lost().toCompletableFuture()).succeedsWithin(PATIENT));
    }

    @Test
    void callbacksThatBlockDelayNeitherRenewalsNorLossSignals() throws Exception {
        CompletableFuture<Lease> waiter = lock.acquireAsync(PATIENT);
        Asked claim = next(store.claims);
        claim.grant(1);
        Lease lease = waiter.join();
        CompletableFuture<Void> unblock = new CompletableFuture<>();
        for (int i = 0; i < 8; i++) {
            locks.lock("n" + i).acquireAsync(PATIENT).thenRun(unblock::join);
            next(store.claims).grant(1);
        }
        next(claim.renewals()).complete(false);
        assertThat(lease.lost().toCompletableFuture()).succeedsWithin(PATIENT);
        unblock.complete(null);
    }
}
