package dev.paddock.itest.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockUnavailableException;
import dev.paddock.testbed.Crowd;
import dev.paddock.testbed.FaultProxy;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** All kinds of claim on a few names, with short waits, downgrades and lost replies, from seeded random choices. */
class RandomScheduleTest extends ZooKeeperFixture {
    private static final int CLIENTS = 3;
    private static final int THREADS = 9;
    private static final int STEPS = 150;
    private static final int NAMES = 8;

    /** Per name: 1 for each shared holder, and this for an exclusive one. */
    private static final int EXCLUSIVE = 1_000;

    private final AtomicIntegerArray inside = new AtomicIntegerArray(NAMES);
    private final AtomicInteger held = new AtomicInteger();

    @Test
    void holdersNeverConflictAndNothingIsLeft() {
        List<FaultProxy> proxies = Stream.generate(this::proxy).limit(CLIENTS).toList();
        List<LockService> clients =
                proxies.stream().map(proxy -> open(proxy.address(), "60s")).toList();

        Crowd.run(THREADS, thread -> {
            Random random = new Random(thread);
            int faultAt = random.nextInt(STEPS);
            for (int step = 0; step < STEPS; step++) {
                if (step == faultAt) {
                    proxies.get(thread % CLIENTS).dropReplyTo(request -> request.contains("_c_"));
                }
                step(clients.get(thread % CLIENTS), random);
            }
            return null;
        });

        assertThat(held).hasPositiveValue();
        awaitNothingLeft();
    }

    private void step(LockService locks, Random random) throws InterruptedException {
        int name = random.nextInt(1 + random.nextInt(NAMES));
        int kind = random.nextInt(4);
        DistributedLock lock = switch (kind) {
            case 0 -> locks.lock("n" + name);
            case 1 -> locks.readWriteLock("n" + name).writeLock();
            case 2 -> locks.readWriteLock("n" + name).readLock();
            default -> locks.semaphore("n" + name, 2);
        };
        Duration wait = random.nextBoolean() ? PATIENCE : Duration.ofMillis(random.nextInt(3));
        boolean downgrade = random.nextInt(4) == 0;
        Lease lease;
        try {
            lease = lock.tryAcquire(wait).orElse(null);
        } catch (LockUnavailableException e) {
            lease = null;
        }
        if (lease == null) {
            assertThat(wait).isLessThan(PATIENCE);
            return;
        }
        if (kind < 2) {
            hold(name, EXCLUSIVE);
            if (!downgrade) {
                lease.close();
                return;
            }
            inside.incrementAndGet(name);
            lease = lease.downgrade();
            inside.decrementAndGet(name);
        }
        hold(name, 1);
        lease.close();
    }

    private void hold(int name, int weight) {
        assertThat(inside.getAndAdd(name, weight)).isLessThan(weight == EXCLUSIVE ? 1 : EXCLUSIVE);
        held.incrementAndGet();
        LockSupport.parkNanos(200_000);
        inside.addAndGet(name, -weight);
    }
}
