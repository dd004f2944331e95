package dev.paddock.itest.chaos;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Workers give up on a name in every way, and probe it later. Once all calls have ended and the store has answered
 * each caller for a moment, which is far shorter than a lease, the probe must not find the name busy. If it does
 * while it cannot reach the store, it has passed off "unavailable" as "busy", which breaks the deadline's promise.
 */
final class OrphanCheck implements Consumer<Event> {
    private final Disturbances disturbances;
    private final Verdict orphans;
    private final Verdict deadline;
    private final Recent<Name> names = new Recent<>(Name::new);

    /** The calls and leases that have not ended, by their ASK. */
    private final Map<Long, Event> open = new HashMap<>();

    private static final class Name {
        final Set<Integer> users = new HashSet<>();

        @Nullable
        Event lastUse;
    }

    OrphanCheck(Disturbances disturbances, Verdict orphans, Verdict deadline) {
        this.disturbances = disturbances;
        this.orphans = orphans;
        this.deadline = deadline;
    }

    @Override
    public void accept(Event event) {
        switch (event.kind()) {
            case ASK -> open.put(event.op(), event);
            case ANSWER -> {
                Event ask = open.get(event.op());
                if (ask != null && ask.says(Event.PROBE)) {
                    check(event);
                }
                if (!event.says(Event.OK)) {
                    end(event, event);
                }
            }
            case CLOSE -> end(event, event);
            case FAULT -> open.values().stream().filter(event::killed).toList().forEach(ask -> end(ask, event));
            default -> {}
        }
    }

    private void end(Event call, Event how) {
        open.remove(call.op());
        Name name = names.of(call);
        name.users.add(call.node());
        name.lastUse = how;
    }

    private void check(Event probe) {
        Name name = names.of(probe);
        Event lastUse = name.lastUse;
        if (lastUse == null
                || open.values().stream()
                        .anyMatch(ask -> ask.op() != probe.op() && ask.subject().equals(probe.subject()))) {
            return;
        }
        // A server that has lost writes may have lost a release.
        long from = disturbances
                .losses(Event.LOCKS, lastUse.time(), probe.until())
                .mapToLong(Event::until)
                .reduce(lastUse.time(), Math::max);
        boolean removable =
                name.users.stream().allMatch(user -> disturbances.hadCalm(Event.LOCKS, user, from, probe.since()));
        if (orphans.admit(!removable || probe.says(Event.UNAVAILABLE)) && probe.says(Event.BUSY)) {
            if (wasCutOff(probe)) {
                deadline.violated("a store that did not answer was reported as busy", lastUse, probe);
            } else {
                orphans.violated("a name was busy though every call and lease had ended", lastUse, probe);
            }
        }
    }

    private boolean wasCutOff(Event probe) {
        return disturbances
                .faults(probe.since(), probe.since())
                .anyMatch(fault -> fault.fault() == Fault.STALL_LINKS
                        && fault.value() == probe.node()
                        && fault.until() > probe.until());
    }
}
