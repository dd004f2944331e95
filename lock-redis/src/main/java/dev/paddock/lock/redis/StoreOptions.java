package dev.paddock.lock.redis;

import dev.paddock.lock.spi.LockSettings;
import java.util.Objects;

/** The settings of a store, from a URI or a builder. */
record StoreOptions(LockSettings settings, String namespace, boolean acceptEviction) {
    static final StoreOptions DEFAULT = new StoreOptions(LockSettings.DEFAULT, "default", false);

    private static final int MAX_NAMESPACE = 128;

    StoreOptions {
        namespace = Objects.requireNonNull(namespace, "The namespace is null: give a name")
                .strip();
        if (namespace.isEmpty() || namespace.length() > MAX_NAMESPACE) {
            throw new IllegalArgumentException(
                    "The namespace has " + namespace.length() + " characters: give 1 to " + MAX_NAMESPACE);
        }
    }
}
