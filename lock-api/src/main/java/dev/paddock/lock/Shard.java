package dev.paddock.lock;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A share of the names, and the mailbox that guards their state. Steps run one at a time and in order, on whichever
 * thread finds the mailbox idle. Posting therefore never waits, and a step may post, or call a backend that calls back.
 */
final class Shard {
    private static final Logger LOG = LoggerFactory.getLogger(Shard.class);

    /** A thread that has run this many steps leaves the rest to the timer and returns to its own work. */
    private static final int STEPS_PER_VISIT = 256;

    final Engine engine;
    private final Queue<Runnable> steps = new ConcurrentLinkedQueue<>();
    private final AtomicInteger backlog = new AtomicInteger();
    private Map<String, NameQueue> queues = new HashMap<>();

    Shard(Engine engine) {
        this.engine = engine;
    }

    void post(Runnable step) {
        steps.add(step);
        if (backlog.getAndIncrement() == 0) {
            drain();
        }
    }

    private void drain() {
        int ran = 0;
        do {
            if (++ran > STEPS_PER_VISIT && engine.threads.soon(this::drain)) {
                return;
            }
            run(Objects.requireNonNull(steps.poll()));
        } while (backlog.decrementAndGet() > 0);
    }

    private static void run(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | Error e) {
            LOG.error("A lock step failed", e);
        }
    }

    // The rest is for steps only.

    NameQueue queue(String name) {
        return queues.computeIfAbsent(name, key -> new NameQueue(this, key));
    }

    void forget(NameQueue queue) {
        queues.remove(queue.name, queue);
    }

    void forEachQueue(Consumer<NameQueue> step) {
        if (queues.isEmpty()) {
            queues = new HashMap<>(); // Drops a table that a burst of names has grown.
        }
        for (NameQueue queue : queues.values().toArray(new NameQueue[0])) {
            run(() -> step.accept(queue));
        }
    }
}
