package dev.paddock.cache;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One key's load in this process, which other callers can join. */
record Flight(Rebuild<?, ?> leader, CompletableFuture<Result> result) {
    /**
     * What a flight came to: an entry, a failure, or neither if its leader gave up.
     *
     * <p>A caller takes the entry only if it began before {@code asOf}; otherwise a write may have returned in between,
     * even if the store accepted the entry. The next flight begins after that caller did, so it needs no third.
     *
     * @param confirmed whether the store held the entry at {@code asOf}; if not, that is when the loader's view began
     */
    record Result(
            Entry entry,
            boolean confirmed,
            long asOf,
            @Nullable Throwable failure) {
        static final Result NOTHING = new Result(Entry.MISSING, false, 0, null);

        static Result failed(Throwable failure) {
            return new Result(Entry.MISSING, false, 0, failure);
        }
    }
}
