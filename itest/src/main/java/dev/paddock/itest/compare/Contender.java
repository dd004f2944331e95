package dev.paddock.itest.compare;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockException;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockUnavailableException;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/**
 * A process that takes one lock turn after turn. Every few milliseconds of a turn it prints {@code held TOKEN TIME},
 * with a time at which its lease was certainly valid, and {@code lost TOKEN TIME} if it finds the lease lost. The
 * line {@code keep} makes it hold on to its next turn, and print {@code kept} in place of {@code held}, until that
 * lease is lost or the line {@code release} comes.
 */
final class Contender {
    private static final long TURN_MICROS = 250_000;

    private static volatile boolean keep;

    private Contender() {}

    public static void main(String[] args) throws InterruptedException {
        Thread orders = new Thread(() -> new BufferedReader(new InputStreamReader(System.in, UTF_8))
                .lines()
                .forEach(line -> keep = line.equals("keep")));
        orders.setDaemon(true);
        orders.start();
        try (LockService locks = open(args[0])) {
            DistributedLock lock = locks.lock(args[1]);
            while (orders.isAlive()) {
                try (Lease lease = lock.acquire(Duration.ofSeconds(30))) {
                    takeTurn(lease);
                } catch (LockException duringTheFault) {
                    Thread.sleep(50);
                }
            }
        }
    }

    /** On a busy machine, JVMs that start together can be too slow for the first attempt. */
    private static LockService open(String uri) {
        try {
            return LockService.open(uri);
        } catch (LockUnavailableException coldStart) {
            return LockService.open(uri);
        }
    }

    private static void takeTurn(Lease lease) throws InterruptedException {
        long start = now();
        for (long time = start; keep || time - start < TURN_MICROS; time = now()) {
            if (!lease.isValid()) {
                System.out.println("lost " + lease.fencingToken() + " " + now());
                keep = false;
                return;
            }
            System.out.println((keep ? "kept " : "held ") + lease.fencingToken() + " " + time);
            Thread.sleep(5);
        }
    }

    /** Microseconds on the clock that all processes of a machine share. */
    static long now() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }
}
