package dev.paddock.demo;

import dev.paddock.testbed.Crowd;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntToLongFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Four nodes of one kind, and the counts of what their callers saw. */
final class Fleet<N extends Node> implements AutoCloseable {
    static final int NODES = 4;

    final String name;
    private final Database database;
    private final List<N> nodes;
    private final Map<Long, Integer> finishedEdits = new ConcurrentHashMap<>();
    private final AtomicInteger reads = new AtomicInteger();
    private final AtomicInteger found = new AtomicInteger();
    private final AtomicInteger staleReads = new AtomicInteger();
    private final AtomicLong slowestNanos = new AtomicLong();

    /** What happened during one {@link #measure}. */
    record Counts(int reads, int found, int staleReads, long slowestMillis, int queries, int peakQueries) {}

    Fleet(String name, Database database, Supplier<N> node) {
        this.name = name;
        this.database = database;
        nodes = Stream.generate(node).limit(NODES).toList();
    }

    N nodeOf(int caller) {
        return nodes.get(caller % NODES);
    }

    /** A read is stale if it returns an older version than an edit that had finished before the read began. */
    void read(int caller, long id) {
        int expected = finishedEdits.getOrDefault(id, 0);
        long start = System.nanoTime();
        Optional<Post> post = nodeOf(caller).read(id);
        slowestNanos.accumulateAndGet(System.nanoTime() - start, Math::max);
        reads.incrementAndGet();
        post.ifPresent(any -> found.incrementAndGet());
        if (post.map(Post::version).orElse(0) < expected) {
            staleReads.incrementAndGet();
        }
    }

    void edit(int caller, long id, String title) {
        finishedEdits.merge(id, nodeOf(caller).edit(id, title).version(), Math::max);
    }

    /** Shares out numbered requests among callers that all start at once. */
    Counts readAll(int callers, int requests, IntToLongFunction idOfRequest) {
        return measure(callers, caller -> {
            for (int request = caller; request < requests; request += callers) {
                read(caller, idOfRequest.applyAsLong(request));
            }
            return caller;
        });
    }

    Counts measure(int callers, Crowd.Caller<?> caller) {
        database.resetCounts();
        Crowd.run(callers, caller);
        return new Counts(
                reads.getAndSet(0),
                found.getAndSet(0),
                staleReads.getAndSet(0),
                slowestNanos.getAndSet(0) / 1_000_000,
                database.queries(),
                database.peakDemand());
    }

    @Override
    public void close() {
        nodes.parallelStream().forEach(Node::close);
    }
}
