package dev.paddock.redis;

import static java.util.Collections.disjoint;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of a {@link GroupCommit}'s requests leave when. A <em>turn</em> sends batches one after another, until
 * nothing may leave. A near server gets one turn. The farther it is, the more turns run at once, so that a request that
 * has just missed a batch does not wait for two round trips. The cap on weight is for them all.
 *
 * <p>Batches in flight together can overtake each other when one is redirected or sent again. So a request stays behind
 * while an earlier one with the same key, or of the same group, is unanswered in another batch or stays behind itself.
 */
final class Departures<Q, R> {
    private static final int MAX_TURNS = 64;
    /** Up to this round trip, waiting for a batch to land costs less than sending another. */
    private static final long NEAR_NANOS = 150_000;
    /** Beyond it, a lane may send one batch in this time. Sending more costs Redis more, and gains little time. */
    private static final long NANOS_PER_TURN = 40_000;
    /** A server counts as far only if it never answered sooner in this time and this many trips. */
    private static final long WINDOW_NANOS = 1_000_000_000;

    private static final int WINDOW_TRIPS = 64;

    /** A request, and its result. */
    static final class Entry<Q, R> extends CompletableFuture<R> {
        final Q request;
        private final @Nullable Object group;
        private int weight;
        /** Its key and group, once they have been looked at. */
        private List<Object> ties = List.of();

        Entry(Q request, @Nullable Object group) {
            this.request = request;
            this.group = group;
        }
    }

    private final int maxWeight;
    private final ToIntFunction<Q> weigher;
    private final Function<Q, @Nullable Object> keyOf;

    private final ArrayDeque<Entry<Q, R>> waiting = new ArrayDeque<>();
    private final Map<Object, Integer> tiesInFlight = new HashMap<>();
    private long weightInFlight;
    private int turns;
    private int allowedTurns = 1;
    /** Whether the batch in flight left without noting its ties, so that none may join it. */
    private boolean alone;

    private long windowStart;
    private int windowTrips;
    private long shortestTrip = Long.MAX_VALUE;

    Departures(int maxWeight, ToIntFunction<Q> weigher, Function<Q, @Nullable Object> keyOf) {
        this.maxWeight = maxWeight;
        this.weigher = weigher;
        this.keyOf = keyOf;
    }

    /** Returns whether the caller is to begin a turn. */
    synchronized boolean add(List<Entry<Q, R>> entries) {
        waiting.addAll(entries);
        boolean begins = turns < allowedTurns && !alone;
        turns += begins ? 1 : 0;
        return begins;
    }

    /** A turn's next batch, given its last. An empty one ends the turn. */
    synchronized List<Entry<Q, R>> next(List<Entry<Q, R>> landed) {
        for (Entry<Q, R> entry : landed) {
            weightInFlight -= entry.weight;
        }
        alone = turns == 1 && allowedTurns == 1;
        List<Entry<Q, R>> batch = take();
        if (batch.isEmpty()) {
            turns--;
            alone = false;
        }
        return batch;
    }

    private List<Entry<Q, R>> take() {
        List<Entry<Q, R>> batch = new ArrayList<>(Math.min(waiting.size(), maxWeight));
        List<Entry<Q, R>> behind = new ArrayList<>();
        Set<Object> tiesBehind = new HashSet<>();
        long weightSeen = weightInFlight;
        for (Entry<Q, R> next = waiting.peek(); next != null; next = waiting.peek()) {
            next.weight = weigher.applyAsInt(next.request);
            if (weightSeen > 0 && weightSeen + next.weight > maxWeight) {
                break;
            }
            weightSeen += next.weight;
            next.ties = alone ? List.of() : ties(next);
            if (!disjoint(next.ties, tiesInFlight.keySet()) || !disjoint(next.ties, tiesBehind)) {
                tiesBehind.addAll(next.ties);
                behind.add(waiting.remove());
            } else {
                batch.add(waiting.remove());
            }
        }
        for (int i = behind.size() - 1; i >= 0; i--) {
            waiting.addFirst(behind.get(i));
        }
        for (Entry<Q, R> entry : batch) {
            weightInFlight += entry.weight;
            entry.ties.forEach(tie -> tiesInFlight.merge(tie, 1, Integer::sum));
        }
        return batch;
    }

    private List<Object> ties(Entry<Q, R> entry) {
        Object key = keyOf.apply(entry.request);
        if (key == null) {
            return entry.group == null ? List.of() : List.of(entry.group);
        }
        return entry.group == null ? List.of(key) : List.of(key, entry.group);
    }

    /** Call it before handing out their outcomes, so that what follows from those need not stay behind. */
    synchronized void answered(List<Entry<Q, R>> entries) {
        for (Entry<Q, R> entry : entries) {
            entry.ties.forEach(tie -> tiesInFlight.computeIfPresent(tie, (same, n) -> n == 1 ? null : n - 1));
        }
    }

    /** Notes a round trip. */
    synchronized void timed(long sentAt, long now) {
        if (windowTrips++ == 0) {
            windowStart = sentAt;
        }
        shortestTrip = Math.min(shortestTrip, now - sentAt);
        int worthwhile = (int) Math.max(1, Math.min(MAX_TURNS, (shortestTrip - NEAR_NANOS) / NANOS_PER_TURN));
        allowedTurns = Math.min(allowedTurns, worthwhile);
        if (windowTrips >= WINDOW_TRIPS && now - windowStart >= WINDOW_NANOS) {
            allowedTurns = worthwhile;
            windowTrips = 0;
            shortestTrip = Long.MAX_VALUE;
        }
    }

    /** Removes what has not left. */
    synchronized List<Entry<Q, R>> cancelWaiting() {
        List<Entry<Q, R>> cancelled = List.copyOf(waiting);
        waiting.clear();
        return cancelled;
    }
}
