package dev.paddock.lock.contract;

import static dev.paddock.lock.contract.Clients.awaitWaiting;
import static dev.paddock.lock.contract.Clients.inParallel;
import static dev.paddock.lock.contract.Clients.isFree;
import static dev.paddock.lock.contract.Clients.queueUp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockStatus;
import dev.paddock.lock.LockTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Exclusion, tokens, order and giving up. */
interface ExclusiveContract extends Clients {
    @Test
    default void aHolderExcludesEveryoneUntilItCloses() throws Exception {
        DistributedLock mine = client().lock("order:42");
        DistributedLock theirs = client().lock("order:42");
        Lease lease = mine.acquire(Duration.ZERO);

        assertThat(lease.isValid()).isTrue();
        assertThat(isFree(theirs)).isFalse();
        assertThat(isFree(mine)).as("a lease is not re-entrant").isFalse();
        assertThat(theirs.tryAcquire(BRIEF)).isEmpty();

        CompletableFuture.runAsync(lease::close).join();
        assertThat(lease.isValid()).isFalse();
        try (Lease next = theirs.acquire(Duration.ZERO)) {
            lease.close();
            assertThat(isFree(mine)).as("a second close frees nothing").isFalse();
            assertThat(next.fencingToken()).isGreaterThan(lease.fencingToken());
        }
        assertThat(lease.lost().toCompletableFuture()).isNotDone();
    }

    @Test
    default void aWaitShorterThanARoundTripStillTakesAFreeLock() throws Exception {
        try (Lease lease = client().lock("a").acquire(Duration.ofNanos(1))) {
            assertThat(lease.isValid()).isTrue();
        }
    }

    @Test
    default void aTimeoutSaysWhoHoldsAndHowManyWait() throws Exception {
        LockService holder = client();
        Lease lease = holder.lock("a").acquire(PATIENT);
        CompletableFuture<Lease> ahead = queueUp(client().lock("a"), holder);
        String process = ProcessHandle.current().pid() + "@";

        LockStatus status = holder.inspect("a");
        assertThat(status.holders()).singleElement().satisfies(only -> {
            assertThat(only.process()).startsWith(process);
            assertThat(only.exclusive()).isTrue();
            assertThat(only.since())
                    .isBetween(Instant.now().minus(PATIENT), Instant.now().plusSeconds(1));
        });
        DistributedLock late = client().lock("a");
        long start = System.nanoTime();
        assertThatThrownBy(() -> late.acquire(BRIEF))
                .isInstanceOf(LockTimeoutException.class)
                .hasMessageContainingAll("'a'", process, "1 waiting");
        assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(BRIEF.toNanos());

        lease.close();
        ahead.join().close();
        assertThat(holder.inspect("a")).isEqualTo(new LockStatus(List.of(), 0));
    }

    @Test
    default void contendedHoldersNeverOverlapAndTheirTokensRise() throws Exception {
        AtomicInteger inside = new AtomicInteger();
        AtomicLong lastToken = new AtomicLong(-1);
        List<Callable<Object>> tasks = new ArrayList<>();
        for (int process = 0; process < 3; process++) {
            DistributedLock lock = client().lock("hot");
            tasks.addAll(Collections.nCopies(6, () -> {
                for (int i = 0; i < 100; i++) {
                    try (Lease lease = lock.acquire(PATIENT)) {
                        assertThat(inside.incrementAndGet()).isOne();
                        assertThat(lease.fencingToken()).isGreaterThan(lastToken.getAndSet(lease.fencingToken()));
                        inside.decrementAndGet();
                    }
                }
                return true;
            }));
        }
        inParallel(tasks);
    }

    @Test
    default void processesAreServedInArrivalOrder() throws Exception {
        LockService holder = client();
        Lease lease = holder.lock("a").acquire(PATIENT);
        List<CompletableFuture<Lease>> line = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            line.add(queueUp(client().lock("a"), holder));
        }
        for (int i = 0; i < line.size(); i++) {
            assertThat(line.subList(i, line.size())).noneMatch(CompletableFuture::isDone);
            lease.close();
            assertThat(isFree(holder.lock("a"))).as("a newcomer cuts in").isFalse();
            lease = line.get(i).join();
        }
        lease.close();
    }

    @Test
    default void aBusyProcessKeepsTheLockForOneBoundedTurn() throws Exception {
        LockService busy = client();
        Lease first = busy.lock("a").acquire(PATIENT);
        CompletableFuture<Lease> other = queueUp(client().lock("a"), busy);
        AtomicInteger served = new AtomicInteger();
        CompletableFuture<?>[] crowd = Stream.generate(
                        () -> busy.lock("a").acquireAsync(PATIENT).thenAccept(lease -> {
                            served.incrementAndGet();
                            lease.closeAsync();
                        }))
                .limit(500)
                .toArray(CompletableFuture<?>[]::new);

        first.close();
        Lease turn = other.join();
        assertThat(served.get()).isLessThan(64);
        turn.close();
        CompletableFuture.allOf(crowd).join();
    }

    @Test
    default void waitersThatGiveUpDoNotHoldUpTheNext() throws Exception {
        LockService holder = client();
        Lease lease = holder.lock("a").acquire(PATIENT);
        CompletableFuture<Lease> cancelled = queueUp(client().lock("a"), holder);
        DistributedLock lock = client().lock("a");
        FutureTask<Lease> interrupted = new FutureTask<>(() -> lock.acquire(PATIENT));
        Thread thread = new Thread(interrupted);
        thread.start();
        awaitWaiting(holder, "a", 2);
        CompletableFuture<Lease> patient = queueUp(client().lock("a"), holder);

        thread.interrupt();
        assertThatThrownBy(interrupted::get).hasCauseInstanceOf(InterruptedException.class);
        cancelled.cancel(false);
        awaitWaiting(holder, "a", 1);
        assertThat(patient).isNotDone();

        lease.close();
        patient.join().close();
    }

    @Test
    default void cancellingAtAnyMomentLeavesNothingHeld() throws Exception {
        List<Callable<Object>> tasks = new ArrayList<>();
        for (int process = 0; process < 2; process++) {
            LockService client = client();
            for (int thread = 0; thread < 2; thread++) {
                Random random = new Random(tasks.size());
                tasks.add(() -> {
                    for (int i = 0; i < 500; i++) {
                        client.lock("n" + random.nextInt(2))
                                .acquireAsync(PATIENT)
                                .orTimeout(random.nextInt(600), TimeUnit.MICROSECONDS)
                                .handle((lease, failure) -> Optional.ofNullable(lease))
                                .join()
                                .ifPresent(Lease::close);
                    }
                    return true;
                });
            }
        }
        inParallel(tasks);
        try (Lease both = client().lockAll(List.of("n0", "n1")).acquire(PATIENT)) {
            assertThat(both.isValid()).isTrue();
        }
    }

    @Test
    default void closeWorksOnAnInterruptedThreadAndKeepsTheFlag() throws Exception {
        DistributedLock other = client().lock("a");
        Lease lease = client().lock("a").acquire(PATIENT);
        Thread.currentThread().interrupt();
        lease.close();
        assertThat(Thread.interrupted()).isTrue();
        assertThat(isFree(other)).isTrue();
    }

    @Test
    default void distinctNamesNeverInterfere() throws Exception {
        List<String> names = List.of(
                "a",
                "A",
                "a/0",
                "a%2F0",
                "/",
                ".",
                "..",
                " ",
                "a ",
                "a{b}c",
                "{}",
                "}{",
                "a:b",
                "a*",
                "订单",
                "🔒",
                "\0",
                "line\nbreak",
                "zookeeper",
                "lock-0000000001",
                "é".repeat(LockService.MAX_NAME_BYTES / 2));
        LockService mine = client();
        LockService theirs = client();
        List<Lease> leases = new ArrayList<>();
        for (String name : names) {
            leases.add(mine.lock(name).acquire(Duration.ZERO));
        }
        for (String name : names) {
            assertThat(isFree(theirs.lock(name))).as(name).isFalse();
        }
        leases.forEach(Lease::close);
    }
}
