package dev.paddock.testbed;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the connections of one proxy share: the faults in force, and the counts. */
final class Switchboard {
    final Set<Link> links = ConcurrentHashMap.newKeySet();
    final Set<Stall> stalls = ConcurrentHashMap.newKeySet();
    final Queue<Trap> traps = new ConcurrentLinkedQueue<>();
    final LongAdder requestBytes = new LongAdder();
    final LongAdder replyBytes = new LongAdder();
    volatile long delayNanos;

    /** Applies to the connections that have sent the marker. */
    record Stall(String marker, Direction direction) {}

    record Trap(String marker, Direction direction, Predicate<String> matches, boolean holdsReply, Hold hold) {}

    LongAdder bytes(Direction direction) {
        return direction == Direction.REQUESTS ? requestBytes : replyBytes;
    }

    /** Takes the first trap that this traffic sets off. */
    @Nullable
    Trap spring(Link link, Direction direction, byte[] traffic) {
        return List.copyOf(traps).stream()
                .filter(trap -> trap.direction() == direction && link.hasSent(trap.marker()))
                .filter(trap -> trap.matches().test(new String(traffic, ISO_8859_1)))
                .filter(traps::remove)
                .findFirst()
                .orElse(null);
    }

    void awaitPassage(Link link, Direction direction) throws InterruptedException {
        if (stalls.isEmpty()) {
            return;
        }
        synchronized (this) {
            while (link.isOpen()
                    && stalls.stream()
                            .anyMatch(stall -> stall.direction() == direction && link.hasSent(stall.marker()))) {
                wait();
            }
        }
    }

    synchronized void wake() {
        notifyAll();
    }
}
