package dev.paddock.cache;

import dev.paddock.cache.spi.Checkpoint;
import java.util.function.Consumer;

/** Where a coordinator keeps its caches: Redis, or this process. */
interface Store {
    /**
     * The entries of one cache name. Called once for each.
     *
     * @param onWake hears each watched key that was stored or changed; it must not block
     */
    EntryStore entries(String cache, Consumer<String> onWake);

    Checkpoint checkpoint(String name);

    boolean isAvailable();

    void close();
}
