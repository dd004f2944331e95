package dev.paddock.cache.spi;

import java.util.Optional;

/**
 * A small text that a leader keeps beside the cache. Reading and writing throw
 * {@link dev.paddock.cache.CacheUnavailableException} if Redis does not answer.
 */
public interface Checkpoint {
    /** The text last written; empty if there is none, or it was lost. */
    Optional<String> read();

    /** Replaces the text and returns true, unless it was written under a larger fencing token. */
    boolean write(long fencingToken, String text);
}
