package dev.paddock.cache;

import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Checks of what callers pass in. */
final class Checks {
    /** Short enough for sums of nanoseconds. */
    private static final Duration LONGEST = Duration.ofDays(36_500);

    private static final int SHOWN = 80;

    private Checks() {}

    static void require(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(message);
        }
    }

    static <T> T notNull(@Nullable T value, String what) {
        return Objects.requireNonNull(value, () -> what + " must not be null");
    }

    static Duration notNegative(Duration duration, String what) {
        require(!notNull(duration, what).isNegative(), what + " must not be negative, but is " + duration);
        require(duration.compareTo(LONGEST) <= 0, what + " must be at most 36500 days, but is " + duration);
        return duration;
    }

    static Duration positive(Duration duration, String what) {
        require(notNegative(duration, what).toMillis() > 0, what + " must be at least 1 ms, but is " + duration);
        return duration;
    }

    static String name(String name) {
        int length = notNull(name, "The name").length();
        require(!name.isBlank() && length <= 128, "A name needs 1 to 128 characters, but got " + quote(name));
        return name;
    }

    /** Users' text, made short and safe for a message or a log. */
    static String quote(String text) {
        String shown = text.length() > SHOWN ? text.substring(0, SHOWN) + "..." : text;
        return "'" + shown.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?") + "'";
    }
}
