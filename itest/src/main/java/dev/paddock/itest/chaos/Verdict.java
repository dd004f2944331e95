package dev.paddock.itest.chaos;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the history says about one promise. */
final class Verdict {
    /** Operations that the promise covers. */
    long judged;

    /** Operations that fall under its limit, whether or not they needed to. */
    long excused;

    long violations;

    /** Of all violations, the one that takes the least time. */
    @Nullable
    Violation shortest;

    /** The slice holds just the events that contradict the promise, in order of time. */
    record Violation(String reason, List<Event> slice) {
        long from() {
            return slice.stream()
                    .mapToLong(event -> event.since() == 0 ? event.time() : event.since())
                    .min()
                    .orElseThrow();
        }

        long to() {
            return slice.get(slice.size() - 1).time();
        }
    }

    /** Counts an operation, and returns whether it is to be judged. */
    boolean admit(boolean underLimit) {
        if (underLimit) {
            excused++;
        } else {
            judged++;
        }
        return !underLimit;
    }

    void violated(String reason, Event... slice) {
        violations++;
        Violation found = new Violation(
                reason,
                Stream.of(slice).sorted(Comparator.comparingLong(Event::time)).toList());
        if (shortest == null || found.to() - found.from() < shortest.to() - shortest.from()) {
            shortest = found;
        }
    }
}
