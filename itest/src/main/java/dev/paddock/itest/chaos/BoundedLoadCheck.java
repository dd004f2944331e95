package dev.paddock.itest.chaos;

import static dev.paddock.itest.chaos.Settings.MAX_LOADS;
import static dev.paddock.itest.chaos.Settings.MAX_READ_WAIT;
import static dev.paddock.itest.chaos.Settings.SCHEDULING_SLACK;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * No process runs more loaders at once than its cap, and every read gives a value whichever store is down. A timeout is
 * excused only if the read waited its full time, and every slot was taken near the end of that or the process paused.
 */
final class BoundedLoadCheck implements Consumer<Event> {
    private final Disturbances disturbances;
    private final Verdict verdict;
    private final Map<Integer, Slots> nodes = new HashMap<>();

    private static final class Slots {
        final Map<Long, Event> taken = new HashMap<>();
        long lastFull = Long.MIN_VALUE;

        boolean isFull() {
            return taken.size() >= MAX_LOADS;
        }
    }

    BoundedLoadCheck(Disturbances disturbances, Verdict verdict) {
        this.disturbances = disturbances;
        this.verdict = verdict;
    }

    @Override
    public void accept(Event event) {
        switch (event.kind()) {
            case LOAD -> {
                Map<Long, Event> taken = slots(event).taken;
                if (taken.put(event.op(), event) == null && taken.size() > MAX_LOADS) {
                    verdict.violated(
                            "one process ran more than " + MAX_LOADS + " loaders at once",
                            taken.values().toArray(Event[]::new));
                }
            }
            case LOADED -> {
                Slots slots = slots(event);
                if (slots.isFull()) {
                    slots.lastFull = event.time();
                }
                slots.taken.remove(event.op());
            }
            case READ -> check(event);
            default -> {}
        }
    }

    private void check(Event read) {
        if (read.says(Event.OK)) {
            if (wasInOutage(read)) {
                verdict.admit(false);
            }
        } else if (verdict.admit(read.says(Event.TIMEOUT) && foundNoSlot(read))) {
            verdict.violated("a read failed though the loader was there for it", read);
        }
    }

    private boolean wasInOutage(Event read) {
        return disturbances
                .faults(read.since(), read.until())
                .anyMatch(fault -> fault.fault().target != Fault.Target.CONTENT
                        && (fault.value() == 0 || fault.value() == read.node()));
    }

    private boolean foundNoSlot(Event read) {
        Slots slots = slots(read);
        long deadline = read.since() + MAX_READ_WAIT;
        long from = deadline - SCHEDULING_SLACK;
        return read.until() >= deadline
                && (slots.isFull() || slots.lastFull > from || disturbances.paused(read.node(), from, deadline) > 0);
    }

    private Slots slots(Event event) {
        return nodes.computeIfAbsent(event.node(), node -> new Slots());
    }
}
