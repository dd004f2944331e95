package dev.paddock.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random asks, cancellations, downgrades and closes by two services: no conflict, no lost waiter, no litter. */
class QueueModelTest {
    record Ask(CompletableFuture<Lease> lease, boolean exclusive) {
        boolean holds() {
            return lease.isDone() && lease.join().isValid();
        }
    }

    static LongStream seeds() {
        return LongStream.range(0, 20);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void anySequenceKeepsExclusionAndDrains(long seed) throws Exception {
        Random random = new Random(seed);
        try (LockService a = LockService.open("local:model");
                LockService b = LockService.open("local:model")) {
            List<Ask> asks = new ArrayList<>();
            for (int step = 0; step < 500; step++) {
                if (asks.isEmpty() || random.nextInt(12) > asks.size()) {
                    DistributedReadWriteLock lock = (random.nextBoolean() ? a : b).readWriteLock("x");
                    boolean exclusive = random.nextBoolean();
                    DistributedLock side = exclusive ? lock.writeLock() : lock.readLock();
                    asks.add(new Ask(side.acquireAsync(Duration.ofMinutes(1)), exclusive));
                } else {
                    await().pollInSameThread()
                            .pollInterval(Duration.ofNanos(50_000))
                            .until(() -> asks.stream().anyMatch(Ask::holds));
                    Ask ask = asks.remove(random.nextInt(asks.size()));
                    if (ask.holds() && ask.exclusive && random.nextBoolean()) {
                        asks.add(new Ask(
                                CompletableFuture.completedFuture(
                                        ask.lease.join().downgrade()),
                                false));
                    } else if (!ask.lease.cancel(false)) {
                        ask.lease.join().close();
                    }
                }
                List<Ask> holders = asks.stream().filter(Ask::holds).toList();
                if (holders.size() > 1) {
                    assertThat(holders).noneMatch(Ask::exclusive);
                }
            }
            asks.stream()
                    .map(ask -> ask.lease.thenAccept(Lease::close))
                    .toList()
                    .forEach(CompletableFuture::join);
            a.lock("x").acquire(Duration.ofMinutes(1)).close();
            assertThat(b.inspect("x")).isEqualTo(new LockStatus(List.of(), 0));
        }
    }
}
