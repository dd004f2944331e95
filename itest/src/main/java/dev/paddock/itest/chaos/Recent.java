package dev.paddock.itest.chaos;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;

/** A check's state for each name or key. The least recently used go, since the workload makes up new ones for ever. */
final class Recent<V> {
    /** Minutes' worth of names. None is in use for more than seconds, unless it is in use all the time. */
    private static final int CAPACITY = 2_000;

    private final Map<String, V> states = new LinkedHashMap<>(16, 0.75f, true);
    private final Supplier<V> initial;

    Recent(Supplier<V> initial) {
        this.initial = initial;
    }

    V of(Event event) {
        V state = states.computeIfAbsent(event.subject(), unseen -> initial.get());
        if (states.size() > CAPACITY) {
            states.remove(states.keySet().iterator().next());
        }
        return state;
    }
}
