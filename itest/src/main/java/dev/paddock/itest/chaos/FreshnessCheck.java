package dev.paddock.itest.chaos;

import static dev.paddock.itest.chaos.Settings.LEASE;
import static dev.paddock.itest.chaos.Settings.NEAR_LEASE;

import dev.paddock.itest.chaos.HighWater.Mark;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * No stale read, and no crash gap. Each commit raises its row's version, so a read must return at least the version of
 * every change that returned before it began. There is only ever one primary, so nothing excuses it.
 *
 * <p>It must also return at least the version of every commit under a mark that is older than a near lease, whatever
 * became of the writer. That is excused if the mark can have been evicted, lost or out of time before the commit.
 */
final class FreshnessCheck implements Consumer<Event> {
    private final Disturbances disturbances;
    private final Verdict staleReads;
    private final Verdict crashGaps;
    private final Recent<Key> keys = new Recent<>(Key::new);
    private final Map<Long, Change> open = new HashMap<>();

    private record Change(Event begin, List<Event> commits) {}

    private static final class Key {
        final HighWater returned = new HighWater();
        final HighWater marked = new HighWater();
        final HighWater markStood = new HighWater();

        /** An absence has no version. It counts as the newest one that any loader has found. */
        long newestAbsence;
    }

    FreshnessCheck(Disturbances disturbances, Verdict staleReads, Verdict crashGaps) {
        this.disturbances = disturbances;
        this.staleReads = staleReads;
        this.crashGaps = crashGaps;
    }

    @Override
    public void accept(Event event) {
        switch (event.kind()) {
            case CHANGE -> open.put(event.op(), new Change(event, new ArrayList<>()));
            case COMMIT -> commit(event);
            case CHANGED -> {
                Change change = open.remove(event.op());
                if (change != null && event.says(Event.OK)) {
                    change.commits().forEach(commit -> keys.of(commit).returned.raise(commit, event));
                }
            }
            case LOADED -> {
                if (Database.isDeleted(event.value())) {
                    Key key = keys.of(event);
                    key.newestAbsence = Math.max(key.newestAbsence, event.value());
                }
            }
            case READ -> {
                if (event.says(Event.OK)) {
                    check(event);
                }
            }
            case FAULT -> open.values().removeIf(change -> event.killed(change.begin()));
            default -> {}
        }
    }

    private void commit(Event commit) {
        Change change = open.get(commit.op());
        if (change == null) {
            return;
        }
        change.commits().add(commit);
        if (commit.says(Event.MARKED)) {
            Key key = keys.of(commit);
            key.marked.raise(commit, commit);
            long begun = change.begin().time();
            boolean mayHaveExpired = commit.time() - begun >= LEASE;
            if (!mayHaveExpired && !disturbances.lost(commit.subject(), begun, commit.time())) {
                key.markStood.raise(commit, commit);
            }
        }
    }

    private void check(Event read) {
        Key key = keys.of(read);
        long version = read.value() == Event.ABSENT ? key.newestAbsence : read.value();
        Mark returned = key.returned.before(read.since());
        if (returned != null) {
            staleReads.admit(false);
            if (version < returned.value()) {
                staleReads.violated(
                        "a read returned what a finished change had replaced",
                        returned.source(),
                        returned.since(),
                        read);
                return;
            }
        }
        long settled = returned == null ? 0 : returned.value();
        Mark marked = key.marked.before(read.since() - NEAR_LEASE);
        if (marked == null || marked.value() <= settled) {
            return;
        }
        Mark stood = key.markStood.before(read.since() - NEAR_LEASE);
        crashGaps.admit(stood == null || stood.value() <= settled);
        if (stood != null && version < stood.value()) {
            crashGaps.violated("the older value outlived a commit by more than a near lease", stood.source(), read);
        }
    }
}
