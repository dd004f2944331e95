package dev.paddock.itest.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.testbed.FaultProxy;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Many names and many waiters. */
@Tag("heavy")
abstract class LockScale extends OnStore {
    static final Duration DEFAULT_LEASE = Duration.ofSeconds(10);

    LockScale(Store store) {
        super(store);
    }

    static List<Lease> holdAll(LockService locks, int names) {
        List<Lease> leases = new ArrayList<>(names);
        for (int from = 0; from < names; from += 1000) {
            IntStream.range(from, from + 1000)
                    .mapToObj(i -> locks.lock("name:" + i).acquireAsync(PATIENT))
                    .toList()
                    .forEach(lease -> leases.add(lease.join()));
        }
        return leases;
    }

    /** As the collection left it. A later reading counts the whole of each running thread's new allocation buffer. */
    static long usedHeap() {
        System.gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }

    @Test
    void aHundredThousandHeldNamesAreRenewedOnFixedConnectionsAndLeaveNothing() throws Exception {
        FaultProxy proxy = store.proxy();
        LockService locks = store.open(proxy, DEFAULT_LEASE);
        List<Lease> leases = holdAll(locks, 100_000);
        long start = System.nanoTime();
        await().atMost(PATIENT).until(() -> since(start).compareTo(DEFAULT_LEASE) > 0);

        assertThat(leases.stream().filter(Lease::isValid).count()).isEqualTo(100_000);
        assertThat(store.open(DEFAULT_LEASE).lock("name:0").tryAcquire(Duration.ZERO))
                .isEmpty();
        assertThat(proxy.connections()).isLessThanOrEqualTo(store.connectionsForAHundredThousandNames());

        leases.forEach(Lease::closeAsync);
        try (Lease again = locks.lock("name:99999").acquire(PATIENT)) {
            assertThat(again.fencingToken()).isGreaterThan(leases.get(99_999).fencingToken());
        }
        awaitNothingLeft();
    }

    @Test
    void waitingOnTwoThousandNamesAndGivingUpHalfLeavesNothing() {
        List<Lease> held = holdAll(store.open(DEFAULT_LEASE), 2000);
        FaultProxy proxy = store.proxy();
        // A slow machine needs more than the default second to answer a thousand withdrawals at once.
        LockService locks =
                store.own(LockService.open(store.uri(store.server().uri(proxy), DEFAULT_LEASE) + "&timeout=20s"));
        List<CompletableFuture<Optional<Lease>>> waiters = IntStream.range(0, 2000)
                .mapToObj(i -> locks.lock("name:" + i).tryAcquireAsync(i < 1000 ? Duration.ofSeconds(2) : PATIENT))
                .toList();

        assertThat(waiters.subList(0, 1000)).allMatch(waiter -> waiter.join().isEmpty());
        assertThat(proxy.connections()).isLessThanOrEqualTo(2);
        held.forEach(Lease::closeAsync);
        waiters.subList(1000, 2000)
                .forEach(waiter -> waiter.join().orElseThrow().closeAsync());
        awaitNothingLeft();
    }

    @Test
    void tenThousandTimedOutAttemptsLeaveTheStoreAndTheHeapFlat() throws Exception {
        List<Lease> held = holdAll(store.open(DEFAULT_LEASE), 1000).subList(0, 100);
        LockService locks = store.open(DEFAULT_LEASE);
        int kept = store.leftovers().size();
        long heap = 0;
        for (int round = 0; round < 110; round++) {
            if (round == 10) {
                heap = usedHeap();
            }
            List<CompletableFuture<Optional<Lease>>> attempts = IntStream.range(0, held.size())
                    .mapToObj(i -> locks.lock("name:" + i).tryAcquireAsync(Duration.ofMillis(10)))
                    .toList();
            assertThat(attempts).allMatch(attempt -> attempt.join().isEmpty());
        }
        eventually(() -> assertThat(store.leftovers()).hasSize(kept));
        assertThat(usedHeap() - heap).as("bytes kept by 10,000 attempts").isLessThan(1_500_000);
        assertThat(held).allMatch(Lease::isValid);
    }

    @Test
    void thousandsOfInterruptedCyclesLeaveNothingToRenew() throws Exception {
        DistributedLock lock = store.open(SHORT_LEASE).lock("a");
        int[] outcomes = new int[2];
        Thread worker = new Thread(() -> {
            while (outcomes[0] < 1000 || outcomes[1] < 1000) {
                try {
                    lock.acquire(PATIENT).close();
                    outcomes[0]++;
                } catch (InterruptedException e) {
                    outcomes[1]++;
                }
            }
        });
        worker.start();
        for (int i = 0; i < 20_000 && worker.isAlive(); i++) {
            worker.join(1 + i % 3);
            worker.interrupt();
        }
        assertThat(worker.isAlive()).isFalse();
        assertThat(outcomes[0]).isGreaterThanOrEqualTo(1000);
        awaitNothingLeft();
    }
}
