package dev.paddock.cache.spi;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Tells the coordinator about the calling thread's transaction. */
@FunctionalInterface
public interface Transactions {
    /** The calling thread's open transaction, or null. It must be quick. */
    @Nullable
    Transaction current();

    /** Like {@link Transaction#viewAge}, for a thread that holds data, such as entities, outside any transaction. */
    default Duration viewAge() {
        return Duration.ZERO;
    }
}
