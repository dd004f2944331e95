package dev.paddock.redis;

import dev.paddock.redis.Departures.Entry;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Sends requests in batches: while one is in flight, later requests gather and go as one. Requests with the same key,
 * and those submitted together, keep their order; {@link Departures} says when others overlap. There is no timer, so a
 * request to an idle lane goes at once, on the caller's thread. Only requests that follow from a batch's results wait
 * until all of those are handed out, so that they stay a batch and the first does not go alone.
 *
 * <p>A batch that is {@linkplain RedisFailure.Kind#REFUSED refused} is sent again in halves, so that a bad request fails
 * only itself; requests must therefore be safe to repeat. A batch that times out fails the requests behind it too, so
 * that a silent server costs nobody more than one timeout.
 *
 * @param <Q> a request
 * @param <R> its result
 */
public final class GroupCommit<Q, R> {
    /** While a thread hands out a batch's results: the idle lanes that they have led to. */
    private static final ThreadLocal<@Nullable List<GroupCommit<?, ?>>> HELD = new ThreadLocal<>();

    private final Departures<Q, R> departures;
    private final Function<List<Q>, ? extends CompletionStage<List<R>>> sender;
    private final LongSupplier clock;

    /**
     * Makes an idle lane.
     *
     * @param maxWeight the cap on what is in flight; a request that is heavier goes alone
     * @param weigher gives at least 1
     * @param keyOf gives null for a request that needs no order
     * @param sender must not block, and must give one result per request in bounded time
     */
    public GroupCommit(
            int maxWeight,
            ToIntFunction<Q> weigher,
            Function<Q, @Nullable Object> keyOf,
            Function<List<Q>, ? extends CompletionStage<List<R>>> sender) {
        this(new Departures<>(maxWeight, weigher, keyOf), sender, System::nanoTime);
    }

    GroupCommit(
            Departures<Q, R> departures,
            Function<List<Q>, ? extends CompletionStage<List<R>>> sender,
            LongSupplier clock) {
        this.departures = departures;
        this.sender = sender;
        this.clock = clock;
    }

    public CompletableFuture<R> submit(Q request) {
        Entry<Q, R> entry = new Entry<>(request, null);
        enqueue(List.of(entry));
        return entry;
    }

    /** Submits requests together, so that they go in as few batches as the cap allows. */
    public List<CompletableFuture<R>> submitAll(List<? extends Q> requests) {
        List<Entry<Q, R>> entries = new ArrayList<>(requests.size());
        Object group = requests.size() > 1 ? new Object() : null;
        requests.forEach(request -> entries.add(new Entry<>(request, group)));
        enqueue(entries);
        return List.copyOf(entries);
    }

    private void enqueue(List<Entry<Q, R>> entries) {
        if (entries.isEmpty() || !departures.add(entries)) {
            return;
        }
        List<GroupCommit<?, ?>> held = HELD.get();
        if (held == null) {
            drain(List.of());
        } else {
            held.add(this);
        }
    }

    private void drain(List<Entry<Q, R>> landed) {
        for (List<Entry<Q, R>> batch = departures.next(landed); !batch.isEmpty(); batch = departures.next(batch)) {
            List<Entry<Q, R>> sent = batch;
            CompletableFuture<?> settled = send(sent);
            if (!settled.isDone()) {
                settled.whenComplete((ignored, error) -> drain(sent));
                return;
            }
        }
    }

    /** Completes when every entry of the batch has. */
    private CompletableFuture<?> send(List<Entry<Q, R>> batch) {
        CompletableFuture<Boolean> settled = new CompletableFuture<>();
        long sentAt = clock.getAsLong();
        call(batch).whenComplete((results, error) -> {
            if (error == null && results.size() == batch.size()) {
                departures.timed(sentAt, clock.getAsLong());
                departures.answered(batch);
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
            failed.addAll(departures.cancelWaiting());
        }
        departures.answered(batch);
        failed.forEach(entry -> entry.completeExceptionally(failure));
    }
}
