package dev.paddock.spring;

import org.jspecify.annotations.Nullable;

/** Ends a shared load whose value is for its own caller alone. Nothing is stored, and those who shared it start again. */
final class PrivateResult extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final transient @Nullable Object value;
    final transient Object loader;

    PrivateResult(@Nullable Object value, Object loader) {
        super(null, null, false, false);
        this.value = value;
        this.loader = loader;
    }
}
