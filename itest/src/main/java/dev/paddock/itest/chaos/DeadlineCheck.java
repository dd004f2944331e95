package dev.paddock.itest.chaos;

import static dev.paddock.itest.chaos.Settings.SCHEDULING_SLACK;
import static dev.paddock.itest.chaos.Settings.STORE_TIMEOUT;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * An acquisition ends within its wait and the store timeout, and a close within the store timeout. No fault of a store
 * or link excuses a late one: only the time in which its own process did not run is taken off.
 */
final class DeadlineCheck implements Consumer<Event> {
    private final Disturbances disturbances;
    private final Verdict verdict;
    private final Map<Long, Event> unanswered = new HashMap<>();

    DeadlineCheck(Disturbances disturbances, Verdict verdict) {
        this.disturbances = disturbances;
        this.verdict = verdict;
    }

    @Override
    public void accept(Event event) {
        switch (event.kind()) {
            case ASK -> unanswered.put(event.op(), event);
            case ANSWER, CLOSE -> {
                unanswered.remove(event.op());
                check(event, event.since(), event.until(), event);
            }
            case FAULT -> {
                unanswered.values().stream()
                        .filter(event::killed)
                        .forEach(ask -> check(ask, ask.time(), event.since(), ask, event));
                unanswered.values().removeIf(event::killed);
            }
            default -> {}
        }
    }

    private void check(Event call, long from, long to, Event... slice) {
        long late = to - from - call.value() - STORE_TIMEOUT;
        boolean overdue = late > SCHEDULING_SLACK;
        if (verdict.admit(overdue && late - disturbances.paused(call.node(), from, to) <= SCHEDULING_SLACK)
                && overdue) {
            verdict.violated("a call ran " + late / Settings.MILLI + " ms past its deadline", slice);
        }
    }
}
