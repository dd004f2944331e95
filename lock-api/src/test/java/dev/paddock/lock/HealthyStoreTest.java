package dev.paddock.lock;

import static dev.paddock.lock.ScriptedStore.next;
import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.ScriptedStore.Asked;
import dev.paddock.lock.spi.LockSettings;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Long waits and large requests, none of which may make a store that answers look unavailable. */
class HealthyStoreTest {
    static final Duration PATIENT = Duration.ofSeconds(30);

    final ScriptedStore store = new ScriptedStore(new LockSettings(Duration.ofHours(1), Duration.ofHours(1)));

    @AutoClose
    final LockService locks = LockService.of(store);

    @Test
    void aForcedReleaseWaitsForAHolderWhoseLeaseIsLongerThanTheOperators() throws Exception {
        ScriptedStore hasty = new ScriptedStore(new LockSettings(Duration.ofMillis(100), Duration.ofMillis(10)));
        hasty.status.complete(new LockStatus(List.of(new LockStatus.Holder("1@far", Instant.EPOCH, true)), 0));
        try (LockService operator = LockService.of(hasty)) {
            hasty.revoked.completeOnTimeout(true, 400, TimeUnit.MILLISECONDS);
            assertThat(operator.forceRelease("a")).isTrue();
        }
    }

    @Test
    void theCallersExecutorHandsOverTheLeaseAndARejectionReleasesIt() throws Exception {
        BlockingQueue<Runnable> tasks = new LinkedBlockingQueue<>();
        CompletableFuture<Optional<Lease>> handed = locks.lock("a").tryAcquireAsync(PATIENT, tasks::add);
        Asked a = next(store.claims);
        a.grant(1);
        Runnable task = next(tasks);
        assertThat(handed).isNotDone();
        task.run();
        Lease lease = handed.join().orElseThrow();
        lease.closeInBackground();
        assertThat(lease.isValid()).isFalse();
        assertThat(a.released()).succeedsWithin(PATIENT);

        CompletableFuture<Optional<Lease>> rejected = locks.lock("b").tryAcquireAsync(PATIENT, any -> {
            throw new RejectedExecutionException();
        });
        Asked b = next(store.claims);
        b.grant(2);
        assertThat(rejected)
                .failsWithin(PATIENT)
                .withThrowableThat()
                .withCauseInstanceOf(RejectedExecutionException.class);
        assertThat(b.released()).succeedsWithin(PATIENT);
    }

    @Test
    void aCancelledCallReleasesALeaseThatItsExecutorNeverHandedOver() throws Exception {
        BlockingQueue<Runnable> dropped = new LinkedBlockingQueue<>();
        CompletableFuture<Optional<Lease>> call = locks.lock("a").tryAcquireAsync(PATIENT, dropped::add);
        Asked a = next(store.claims);
        a.grant(1);
        next(dropped);
        call.cancel(false);
        assertThat(a.released()).succeedsWithin(PATIENT);
    }

    @Test
    void theMaximumHoldOfSeveralNamesStartsWhenAllAreHeld() throws Exception {
        Duration maxHold = Duration.ofMillis(200);
        CompletableFuture<Lease> both =
                locks.lockAll(List.of("a", "b")).withMaxHold(maxHold).acquireAsync(PATIENT);
        Map<String, Asked> tries = Stream.of(next(store.claims), next(store.claims))
                .collect(Collectors.toMap(claim -> claim.request().name(), claim -> claim));
        Asked a = tries.get("a");
        a.grant(1);
        tries.get("b").listener().busy();
        Asked b = next(store.claims);
        Thread.sleep(2 * maxHold.toMillis());
        assertThat(a.released()).isNotDone();

        long start = System.nanoTime();
        b.grant(2);
        assertThat(both.join().lost().toCompletableFuture()).succeedsWithin(PATIENT);
        assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(maxHold.toNanos());
        assertThat(a.released()).succeedsWithin(PATIENT);
        assertThat(b.released()).succeedsWithin(PATIENT);
    }

    @Test
    void freeNamesBehindABusyOneDoNotCostARoundTripEach() throws Exception {
        List<String> names =
                IntStream.range(1000, 2000).mapToObj("n%d"::formatted).toList();
        CompletableFuture<Lease> all = locks.lockAll(names).acquireAsync(PATIENT);
        int roundTrips = 0;
        int asked = 0;
        for (int granted = 0; granted < 2 * names.size() - 1; roundTrips++) {
            List<Asked> batch = new ArrayList<>(List.of(next(store.claims)));
            for (Asked more; (more = store.claims.poll(20, TimeUnit.MILLISECONDS)) != null; ) {
                batch.add(more);
            }
            for (Asked claim : batch) {
                asked++;
                if (claim.request().name().equals("n1000") && !claim.request().queue()) {
                    claim.listener().busy();
                } else {
                    claim.grant(++granted);
                }
            }
            assertThat(roundTrips).isLessThan(100);
        }
        assertThat(all.join().isValid()).isTrue();
        assertThat(asked).isEqualTo(2 * names.size());
    }

    @Test
    void cancellingSeveralNamesFreesThemWithoutWaitingForTheLastAnswer() throws Exception {
        CompletableFuture<Lease> both = locks.lockAll(List.of("a", "b")).acquireAsync(PATIENT);
        Asked granted = next(store.claims);
        granted.grant(1);
        Asked unanswered = next(store.claims);
        both.cancel(false);
        assertThat(granted.released()).succeedsWithin(Duration.ofSeconds(10));
        assertThat(unanswered.released()).succeedsWithin(PATIENT);
    }

    @Test
    void readersThatAwaitOneAnswerAreNotLookedOverAtEachArrival() throws Exception {
        DistributedLock read = locks.readWriteLock("a").readLock();
        CompletableFuture<Lease> holder = read.acquireAsync(PATIENT);
        next(store.claims).grant(1);
        // Looking them over would take five billion steps.
        CompletableFuture<Optional<Lease>> writer = CompletableFuture.runAsync(
                        () -> IntStream.range(0, 100_000).forEach(i -> read.tryAcquireAsync(Duration.ZERO)))
                .thenCompose(arrived -> locks.lock("a").tryAcquireAsync(Duration.ZERO));
        assertThat(writer).succeedsWithin(PATIENT).isEqualTo(Optional.empty());
        assertThat(holder.join().isValid()).isTrue();
    }
}
