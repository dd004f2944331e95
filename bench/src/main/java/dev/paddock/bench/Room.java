package dev.paddock.bench;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** A critical section that notices when it holds more than it should. A writer takes all of its seats. */
final class Room {
    private final AtomicInteger taken = new AtomicInteger();
    private final int seats;

    Room(int seats) {
        this.seats = seats;
    }

    /** Work that takes this many seats, and sleeps in them for this long. */
    Runnable visit(int wanted, long nanos) {
        return () -> {
            boolean fits = taken.addAndGet(wanted) <= seats;
            LockSupport.parkNanos(nanos);
            taken.addAndGet(-wanted);
            Workload.verify(fits, "the lock let in too many holders");
        };
    }
}
