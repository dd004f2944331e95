package dev.paddock.itest.chaos;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The highest token or version so far, as of any moment in the last minutes. */
final class HighWater {
    /** Longer than any operation, as one that hangs fails the run anyway. */
    static final long MEMORY = 120 * Settings.SECOND;

    private final NavigableMap<Long, Mark> marks = new TreeMap<>();

    /** The value of {@code source} counts from the time of {@code since}. */
    record Mark(Event source, Event since) {
        long value() {
            return source.value();
        }
    }

    void raise(Event source, Event since) {
        if (marks.isEmpty() || source.value() > marks.lastEntry().getValue().value()) {
            marks.put(since.time(), new Mark(source, since));
            Long oldestNeeded = marks.floorKey(since.time() - MEMORY);
            if (oldestNeeded != null) {
                marks.headMap(oldestNeeded).clear();
            }
        }
    }

    @Nullable
    Mark before(long time) {
        Map.Entry<Long, Mark> entry = marks.lowerEntry(time);
        return entry == null ? null : entry.getValue();
    }
}
