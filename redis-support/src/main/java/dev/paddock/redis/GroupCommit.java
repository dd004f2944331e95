package dev.paddock.redis;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Sends requests in order and one batch at a time, unless {@link #unordered}. Meanwhile later requests gather, and go as
 * one. There is no timer, so a request to an idle lane goes at once, on the caller's thread. Only requests that follow from a
 * batch's results wait until all of those are handed out, so that they stay a batch and the first does not go alone.
 *
 * <p>A batch that is {@linkplain RedisFailure.Kind#REFUSED refused} is sent again in halves, so that a bad request fails
 * only itself; requests must therefore be safe to repeat. A batch that times out fails the requests behind it too, so
 * that a silent server costs nobody more than one timeout.
 *
 * @param <Q> a request
 * @param <R> its result
 */
public final class GroupCommit<Q, R> {
    private static final int MAX_UNORDERED_TURNS = 64;

    /** Up to this round trip, waiting for a batch to land costs less than sending another. */
    private static final long NEAR_NANOS = 150_000;

    /** Beyond it, a lane may send one batch in this time. */
    private static final long NANOS_PER_TURN = 15_000;

    /** While a thread hands out a batch's results: the idle lanes that they have led to. */
    private static final ThreadLocal<@Nullable List<GroupCommit<?, ?>>> HELD = new ThreadLocal<>();

    private final int maxWeight;
    private final ToIntFunction<Q> weigher;
    private final Function<List<Q>, ? extends CompletionStage<List<R>>> sender;

    private final int maxTurns;

    // Guarded by waiting. A turn sends batches one after another, until nothing waits.
    private final ArrayDeque<Entry<Q, R>> waiting = new ArrayDeque<>();
    private int turns;
    private long weightInFlight;

    /** The shortest recent round trip. It creeps up, so as to follow a server that has moved away. */
    private volatile long shortestTrip = NEAR_NANOS;

    /** Caps batches by count. The sender must not block, and must give one result per request in bounded time. */
    public GroupCommit(int maxSize, Function<List<Q>, ? extends CompletionStage<List<R>>> sender) {
        this(maxSize, request -> 1, sender);
    }

    /** Caps batches by total weight. A request that is heavier than the cap goes alone. */
    public GroupCommit(
            int maxWeight, ToIntFunction<Q> weigher, Function<List<Q>, ? extends CompletionStage<List<R>>> sender) {
        this(maxWeight, weigher, sender, 1);
    }

    private GroupCommit(
            int maxWeight,
            ToIntFunction<Q> weigher,
            Function<List<Q>, ? extends CompletionStage<List<R>>> sender,
            int maxTurns) {
        this.maxTurns = maxTurns;
        this.maxWeight = maxWeight;
        this.weigher = weigher;
        this.sender = sender;
    }

    /**
     * For requests that may overtake each other. The farther the server, the more batches are in flight at once, so
     * that a request that has just missed one does not wait for two round trips. The cap is for them all.
     */
    public static <Q, R> GroupCommit<Q, R> unordered(
            int maxWeight, ToIntFunction<Q> weigher, Function<List<Q>, ? extends CompletionStage<List<R>>> sender) {
        return new GroupCommit<>(maxWeight, weigher, sender, MAX_UNORDERED_TURNS);
    }

    public CompletableFuture<R> submit(Q request) {
        Entry<Q, R> entry = new Entry<>(request);
        enqueue(List.of(entry));
        return entry;
    }

    /** Submits requests together, so that they go in as few batches as the cap allows. */
    public List<CompletableFuture<R>> submitAll(List<? extends Q> requests) {
        List<Entry<Q, R>> entries = new ArrayList<>(requests.size());
        requests.forEach(request -> entries.add(new Entry<>(request)));
        enqueue(entries);
        return List.copyOf(entries);
    }

    private void enqueue(List<Entry<Q, R>> entries) {
        synchronized (waiting) {
            waiting.addAll(entries);
            if (turns >= Math.max(1, Math.min(maxTurns, (shortestTrip - NEAR_NANOS) / NANOS_PER_TURN))) {
                return;
            }
            turns++;
        }
        List<GroupCommit<?, ?>> held = HELD.get();
        if (held == null) {
            drain(List.of());
        } else {
            held.add(this);
        }
    }

    private void drain(List<Entry<Q, R>> landed) {
        for (List<Entry<Q, R>> batch = next(landed); !batch.isEmpty(); batch = next(batch)) {
            List<Entry<Q, R>> sent = batch;
            CompletableFuture<?> settled = send(sent);
            if (!settled.isDone()) {
                settled.whenComplete((ignored, error) -> drain(sent));
                return;
            }
        }
    }

    /** The batch to follow one that has landed. An empty one ends the turn. */
    private List<Entry<Q, R>> next(List<Entry<Q, R>> landed) {
        synchronized (waiting) {
            for (Entry<Q, R> entry : landed) {
                weightInFlight -= entry.weight;
            }
            List<Entry<Q, R>> batch = new ArrayList<>(Math.min(waiting.size(), 256));
            for (Entry<Q, R> next = waiting.peek(); next != null; next = waiting.peek()) {
                next.weight = weigher.applyAsInt(next.request);
                if (weightInFlight > 0 && weightInFlight + next.weight > maxWeight) {
                    break;
                }
                weightInFlight += next.weight;
                batch.add(waiting.remove());
            }
            turns -= batch.isEmpty() ? 1 : 0;
            return batch;
        }
    }

    /** Completes when every entry of the batch has. */
    private CompletableFuture<?> send(List<Entry<Q, R>> batch) {
        CompletableFuture<Boolean> settled = new CompletableFuture<>();
        long sentAt = System.nanoTime();
        call(batch).whenComplete((results, error) -> {
            if (error == null && results.size() == batch.size()) {
                shortestTrip = Math.min(System.nanoTime() - sentAt, shortestTrip + shortestTrip / 64 + 1);
                deliver(batch, results);
                settled.complete(true);
                return;
            }
            RedisFailure failure = RedisFailure.of(
                    error != null ? error : new IllegalStateException(results.size() + " results for " + batch.size()));
            if (failure.kind() == RedisFailure.Kind.REFUSED && batch.size() > 1) {
                int half = batch.size() / 2;
                send(batch.subList(0, half))
                        .thenCompose(first -> send(batch.subList(half, batch.size())))
                        .thenRun(() -> settled.complete(true));
            } else {
                fail(batch, failure);
                settled.complete(false);
            }
        });
        return settled;
    }

    private void deliver(List<Entry<Q, R>> batch, List<R> results) {
        if (batch.size() == 1 || HELD.get() != null) {
            complete(batch, results);
            return;
        }
        List<GroupCommit<?, ?>> held = new ArrayList<>();
        HELD.set(held);
        try {
            complete(batch, results);
        } finally {
            HELD.remove();
            held.forEach(lane -> lane.drain(List.of()));
        }
    }

    private void complete(List<Entry<Q, R>> batch, List<R> results) {
        for (int i = 0; i < batch.size(); i++) {
            batch.get(i).complete(results.get(i));
        }
    }

    private CompletionStage<List<R>> call(List<Entry<Q, R>> batch) {
        List<Q> requests = new ArrayList<>(batch.size());
        batch.forEach(entry -> requests.add(entry.request));
        try {
            return sender.apply(requests);
        } catch (RuntimeException e) {
            return CompletableFuture.failedFuture(new RedisFailure(RedisFailure.Kind.REFUSED, e.toString(), e));
        }
    }

    private void fail(List<Entry<Q, R>> batch, RedisFailure failure) {
        List<Entry<Q, R>> failed = new ArrayList<>(batch);
        if (failure.kind() == RedisFailure.Kind.TIMEOUT) {
            synchronized (waiting) {
                failed.addAll(waiting);
                waiting.clear();
            }
        }
        failed.forEach(entry -> entry.completeExceptionally(failure));
    }

    private static final class Entry<Q, R> extends CompletableFuture<R> {
        final Q request;
        int weight;

        Entry(Q request) {
            this.request = request;
        }
    }
}
