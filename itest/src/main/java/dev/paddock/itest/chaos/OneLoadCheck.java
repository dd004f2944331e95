package dev.paddock.itest.chaos;

import static dev.paddock.itest.chaos.Settings.LEASE;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A read that began before another's load of its key had ended must not load too. That is excused if, since the earlier
 * of the two reads began, the entry was changed or evicted or one of the two nodes lacked a store. Two loads of a key
 * at once in one process are never excused.
 */
final class OneLoadCheck implements Consumer<Event> {
    private final Disturbances disturbances;
    private final Verdict verdict;
    private final Recent<Key> keys = new Recent<>(Key::new);
    private final Map<Long, Event> openChanges = new HashMap<>();
    private long clearedUntil = Long.MIN_VALUE;

    private static final class Key {
        final Map<Integer, Event> running = new HashMap<>();

        @Nullable
        Event latest;

        long latestEnd;
        long changedUntil = Long.MIN_VALUE;
    }

    OneLoadCheck(Disturbances disturbances, Verdict verdict) {
        this.disturbances = disturbances;
        this.verdict = verdict;
    }

    @Override
    public void accept(Event event) {
        switch (event.kind()) {
            case LOAD -> check(event);
            case LOADED -> {
                Key key = keys.of(event);
                Event load = key.running.remove(event.node());
                if (load != null && load.equals(key.latest)) {
                    key.latestEnd = event.time();
                }
            }
            case CHANGE -> openChanges.put(event.op(), event);
            case CHANGED -> end(event, event.time(), event.says(Event.OK));
            case FAULT ->
                openChanges.values().stream()
                        .filter(event::killed)
                        .toList()
                        .forEach(change -> end(change, event.time(), false));
            default -> {}
        }
    }

    /** A change that failed goes on in the background, or leaves a mark, until its node has recovered. */
    private void end(Event change, long time, boolean confirmed) {
        openChanges.remove(change.op());
        long until = confirmed ? time : disturbances.recovered(Event.CACHE, change.node(), time) + LEASE;
        if (change.subject().equals(Event.EVERY_KEY)) {
            clearedUntil = Math.max(clearedUntil, until);
        } else {
            Key key = keys.of(change);
            key.changedUntil = Math.max(key.changedUntil, until);
        }
    }

    private void check(Event load) {
        Key key = keys.of(load);
        Event local = key.running.put(load.node(), load);
        Event rival = key.latestEnd > load.since() ? key.latest : null;
        if (local != null) {
            verdict.admit(false);
            verdict.violated("one process ran two loads of a key at once", local, load);
        } else if (verdict.admit(isExcused(key, rival == null ? load : rival, load)) && rival != null) {
            verdict.violated("concurrent misses did not share one load", rival, load);
        }
        key.latest = load;
        key.latestEnd = Long.MAX_VALUE;
    }

    private boolean isExcused(Key key, Event first, Event second) {
        long from = Math.min(first.since(), second.since());
        long to = second.time();
        List<String> subjects = List.of(second.subject(), Event.EVERY_KEY);
        return Math.max(key.changedUntil, clearedUntil) > from
                || openChanges.values().stream().anyMatch(change -> subjects.contains(change.subject()))
                || subjects.stream().anyMatch(subject -> disturbances.evicted(subject, from, to))
                || disturbances.hadOutage("", first.node(), from, to)
                || disturbances.hadOutage("", second.node(), from, to);
    }
}
