package dev.paddock.itest.chaos;

import static dev.paddock.itest.chaos.Settings.RECOVERY;
import static dev.paddock.itest.chaos.Settings.SCHEDULING_SLACK;
import static dev.paddock.itest.chaos.Settings.STORE_TIMEOUT;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The faults, pauses and unanswered calls of a whole run: all that can bring a promise's limit into play. */
final class Disturbances {
    private final Spans faults = new Spans();
    private final Spans pauses = new Spans();
    private final Spans longPauses = new Spans();
    private final Spans unanswered = new Spans();
    private final Map<Integer, Long> starts = new HashMap<>();

    void accept(Event event) {
        switch (event.kind()) {
            case FAULT -> faults.add(event);
            case PAUSE -> {
                pauses.add(event);
                if (event.until() - event.since() > SCHEDULING_SLACK) {
                    longPauses.add(event);
                }
            }
            case ANSWER, CHANGED -> {
                if (event.says(Event.UNAVAILABLE) || event.says(Event.UNCONFIRMED)) {
                    unanswered.add(event);
                }
            }
            case SILENCE -> unanswered.add(event);
            case START -> starts.put(event.node(), event.time());
            default -> {}
        }
    }

    Stream<Event> faults(long from, long to) {
        return faults.touching(from, to);
    }

    /** The faults that cost Redis some of its writes, if it served as the given store. */
    Stream<Event> losses(String store, long from, long to) {
        return faults(from, to)
                .filter(fault -> fault.fault().losesWrites() && fault.subject().contains(store));
    }

    /** Whether the key was evicted, or lost with other writes. */
    boolean lost(String key, long from, long to) {
        return losses(Event.CACHE, from, to).findAny().isPresent() || evicted(key, from, to);
    }

    boolean evicted(String key, long from, long to) {
        return faults(from, to).anyMatch(fault -> fault.subject().equals(key));
    }

    /**
     * Whether a lease from before a flush of the lock store can have been valid when the node got its own. An empty
     * restart is a flush only to a node that never knew the earlier server.
     */
    boolean afterFlush(int node, long time) {
        return losses(Event.LOCKS, time - Settings.LEASE, time)
                .anyMatch(fault -> fault.fault() == Fault.FLUSH_REDIS
                        || (fault.fault() == Fault.RESTART_REDIS_EMPTY
                                && starts.getOrDefault(node, Long.MIN_VALUE) > fault.since()));
    }

    long paused(int node, long from, long to) {
        return pauses.touching(from, to)
                .filter(pause -> pause.node() == node)
                .mapToLong(pause -> Math.min(to, pause.until()) - Math.max(from, pause.since()))
                .sum();
    }

    /** Whether the node lacked the store at some time, or had only just got it back. An empty name means either. */
    boolean hadOutage(String store, int node, long from, long to) {
        return recoveries(store, node, from, to).findAny().isPresent();
    }

    /** The first moment, from the given one on, at which the node has recovered. */
    long recovered(String store, int node, long time) {
        long end = recoveries(store, node, time, time).max().orElse(time);
        return end == time ? time : recovered(store, node, end + 1);
    }

    /** Whether the store answered the node for long enough to serve a call. */
    boolean hadCalm(String store, int node, long from, long to) {
        long start = recovered(store, node, from);
        long end = start + SCHEDULING_SLACK;
        OptionalLong next = recoveries(store, node, start, end).max();
        return end <= to && (next.isEmpty() || hadCalm(store, node, next.getAsLong() + 1, to));
    }

    /**
     * When the node was over each outage that touches the span. Besides the scheduled ones, these are long pauses of its
     * own or of the harness, which carries all links, and the times when a starved server left a call of its unanswered.
     */
    private LongStream recoveries(String store, int node, long from, long to) {
        Stream<Event> scheduled = faults(from - RECOVERY, to)
                .filter(fault -> fault.fault().target != Fault.Target.CONTENT
                        && fault.subject().contains(store))
                .filter(fault -> fault.value() == 0 || fault.value() == node);
        Stream<Event> paused = longPauses
                .touching(from - RECOVERY, to)
                .filter(pause -> pause.node() == Event.HARNESS || pause.node() == node);
        Stream<Event> observed = unanswered
                .touching(from - STORE_TIMEOUT, to)
                .filter(call -> call.node() == node)
                .filter(call -> storeOf(call).contains(store));
        return LongStream.concat(
                Stream.concat(scheduled, paused).mapToLong(outage -> outage.until() + RECOVERY),
                observed.mapToLong(call -> call.until() + STORE_TIMEOUT));
    }

    private static String storeOf(Event call) {
        return switch (call.kind()) {
            case ANSWER -> Event.LOCKS;
            case CHANGED -> Event.CACHE;
            default -> call.subject();
        };
    }

    private static final class Spans {
        private final NavigableMap<Long, Event> byStart = new TreeMap<>();
        private long longest;

        void add(Event span) {
            long key = span.since();
            while (byStart.containsKey(key)) {
                key--;
            }
            byStart.put(key, span);
            longest = Math.max(longest, span.until() - key);
        }

        Stream<Event> touching(long from, long to) {
            return byStart.subMap(Math.min(from, to) - longest, true, to, true).values().stream()
                    .filter(span -> span.until() >= from && span.since() <= to);
        }
    }
}
