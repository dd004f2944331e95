package dev.paddock.itest.chaos;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Exclusion and fencing. A lease never turns valid again, so one that says it is valid has been so ever since it was
 * returned. Two such spans must not overlap if either is exclusive, and exclusive ones must be in the order of their
 * tokens.
 *
 * <p>The one limit is a flush. For a lease after it, the old holder is valid beside a new one. Tokens must still rise
 * from one call's return to the next one's start, except that the old holder's process may pass its old grant on.
 */
final class LeaseCheck implements Consumer<Event> {
    private final Disturbances disturbances;
    private final Verdict exclusion;
    private final Verdict fencing;
    private final Recent<Name> names = new Recent<>(Name::new);

    /** The answers that gave a lease which has not been seen valid yet. */
    private final Map<Long, Event> fresh = new HashMap<>();

    private static final class Name {
        final Deque<Event> newestFirst = new ArrayDeque<>();
        final HighWater tokens = new HighWater();
    }

    LeaseCheck(Disturbances disturbances, Verdict exclusion, Verdict fencing) {
        this.disturbances = disturbances;
        this.exclusion = exclusion;
        this.fencing = fencing;
    }

    @Override
    public void accept(Event event) {
        switch (event.kind()) {
            case ANSWER -> {
                if (event.says(Event.OK)) {
                    fresh.put(event.op(), event);
                }
            }
            case VALID -> valid(event);
            case CLOSE -> fresh.remove(event.op());
            default -> {}
        }
    }

    private void valid(Event lease) {
        Name name = names.of(lease);
        Event answer = fresh.remove(lease.op());
        if (answer != null) {
            boolean flushed = disturbances.afterFlush(lease.node(), lease.since());
            exclusion.admit(flushed);
            if (isExclusive(lease)) {
                checkToken(name, answer, lease, flushed);
            }
        }
        checkOverlap(name, lease);
        name.newestFirst.addFirst(lease);
        while (name.newestFirst.getLast().time() < lease.time() - HighWater.MEMORY) {
            name.newestFirst.removeLast();
        }
    }

    private void checkOverlap(Name name, Event lease) {
        for (Event other : name.newestFirst) {
            if (other.time() < lease.since()) {
                return;
            }
            long from = Math.max(lease.since(), other.since());
            long to = Math.min(lease.until(), other.until());
            if (other.op() != lease.op()
                    && from <= to
                    && (isExclusive(lease) || isExclusive(other))
                    && !(isExcused(lease, other, from) && isExcused(lease, other, to))) {
                exclusion.violated("two conflicting leases were valid at once", other, lease);
                return;
            }
        }
    }

    private boolean isExcused(Event one, Event other, long time) {
        return disturbances.afterFlush(one.node(), time) || disturbances.afterFlush(other.node(), time);
    }

    private void checkToken(Name name, Event answer, Event lease, boolean flushed) {
        HighWater.Mark highest = name.tokens.before(lease.since());
        boolean unordered = flushed || (highest != null && isExcused(lease, highest.source(), lease.since()));
        if (unordered) {
            highest = name.tokens.before(answer.since());
        }
        boolean passedOn = unordered
                && name.newestFirst.stream()
                        .anyMatch(other -> other.node() == lease.node() && other.value() == lease.value() - 1);
        if (fencing.admit(passedOn) && highest != null && lease.value() <= highest.value()) {
            fencing.violated("a later lease has no larger token", highest.source(), answer, lease);
        }
        name.tokens.raise(lease, lease);
    }

    private static boolean isExclusive(Event lease) {
        return !lease.says(Event.READ_MODE);
    }
}
