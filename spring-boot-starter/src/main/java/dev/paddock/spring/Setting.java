package dev.paddock.spring;

import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;

/** A property's name and value, so that whatever refuses the value is reported under that name. */
record Setting<T>(String name, @Nullable T value) {
    /** Passes the value on, if there is one. A refusal shows it, so it must be no secret. */
    void to(Consumer<T> builder) {
        try {
            if (value != null) {
                builder.accept(value);
            }
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw new InvalidConfigurationPropertyValueException(name, value, e.getMessage());
        }
    }

    Setting<T> or(Setting<T> fallback) {
        return value != null ? this : fallback;
    }

    /** Opens something, and says in a failure which properties led to it. */
    static <R> R opening(String what, Supplier<R> opener) {
        try {
            return opener.get();
        } catch (InvalidConfigurationPropertyValueException e) {
            throw e;
        } catch (RuntimeException e) {
            throw new IllegalStateException("Cannot open " + what + ": " + e.getMessage(), e);
        }
    }
}
