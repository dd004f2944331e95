package dev.paddock.itest.cache;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;

/** The source of truth. It counts its queries, and can hold one after it has read its rows. */
final class Table {
    final Map<Long, Post> rows = new ConcurrentHashMap<>();
    final AtomicInteger queries = new AtomicInteger();
    final AtomicInteger mostAtOnce = new AtomicInteger();
    final Queue<Long> loadedKeys = new ConcurrentLinkedQueue<>();
    volatile long queryMillis;
    volatile RuntimeException failure;

    private final AtomicInteger running = new AtomicInteger();
    private final Queue<Gate> waiting = new ConcurrentLinkedQueue<>();
    private final Queue<Gate> all = new ConcurrentLinkedQueue<>();

    static List<Long> ids(long from, long to) {
        return LongStream.range(from, to).boxed().toList();
    }

    /** Inserts the row as version 0, or commits its next version. */
    Post edit(long id) {
        return rows.compute(id, (same, old) -> new Post(id, old == null ? 0 : old.version() + 1));
    }

    List<Long> insert(long from, long to) {
        ids(from, to).forEach(this::edit);
        return ids(from, to);
    }

    Gate holdNextQuery() {
        Gate gate = new Gate();
        waiting.add(gate);
        all.add(gate);
        return gate;
    }

    Post find(long id) throws InterruptedException {
        return findAll(Set.of(id)).get(id);
    }

    Map<Long, Post> findAll(Set<Long> ids) throws InterruptedException {
        queries.incrementAndGet();
        loadedKeys.addAll(ids);
        mostAtOnce.accumulateAndGet(running.incrementAndGet(), Math::max);
        try {
            Map<Long, Post> found = new HashMap<>();
            ids.forEach(id -> found.compute(id, (same, none) -> rows.get(id)));
            Gate gate = waiting.poll();
            if (gate != null) {
                gate.pass();
            }
            if (queryMillis > 0) {
                Thread.sleep(queryMillis);
            }
            if (failure != null) {
                throw failure;
            }
            return found;
        } finally {
            running.decrementAndGet();
        }
    }

    void openAllGates() {
        all.forEach(Gate::open);
    }
}
