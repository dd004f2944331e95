package dev.paddock.itest.chaos;

import static dev.paddock.itest.chaos.Settings.RECOVERY;
import static dev.paddock.itest.chaos.Settings.SCHEDULING_SLACK;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The faults and pauses of a whole run: all that can bring a promise's limit into play. */
final class Disturbances {
    private final Spans faults = new Spans();
    private final Spans pauses = new Spans();
    private final Map<Integer, Long> starts = new HashMap<>();

    void accept(Event event) {
        switch (event.kind()) {
            case FAULT -> faults.add(event);
            case PAUSE -> pauses.add(event);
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

    /**
     * What kept one of the nodes from the store, or had only just ended. An empty name means either store. The harness
     * carries all links, so its pauses count for everyone.
     */
    Stream<Event> outages(String store, Collection<Integer> nodes, long from, long to) {
        Predicate<Long> concerns = node -> node == Event.HARNESS || nodes.contains(node.intValue());
        return Stream.concat(
                faults(from - RECOVERY, to)
                        .filter(fault -> fault.fault().target != Fault.Target.CONTENT)
                        .filter(fault -> fault.subject().contains(store) && concerns.test(fault.value())),
                pauses.touching(from - RECOVERY, to)
                        .filter(pause -> pause.until() - pause.since() > SCHEDULING_SLACK)
                        .filter(pause -> concerns.test((long) pause.node())));
    }

    /** The first moment, from the given one on, at which the node has recovered. */
    long recovered(String store, int node, long time) {
        long end = outages(store, List.of(node), time, time)
                .mapToLong(outage -> outage.until() + RECOVERY + 1)
                .max()
                .orElse(time);
        return end == time ? time : recovered(store, node, end);
    }

    /** Whether the store answered the node for long enough to serve a call. */
    boolean hadCalm(String store, int node, long from, long to) {
        long start = recovered(store, node, from);
        long end = start + SCHEDULING_SLACK;
        return end <= to
                && outages(store, List.of(node), start, end)
                        .findFirst()
                        .map(next -> hadCalm(store, node, next.until(), to))
                        .orElse(true);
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
