package dev.paddock.itest.chaos;

import java.util.Locale;

/** Where the locks are. The cache is always in Redis. */
enum Backend {
    REDIS,
    ZOOKEEPER;

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
