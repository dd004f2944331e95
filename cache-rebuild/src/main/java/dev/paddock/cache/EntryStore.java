package dev.paddock.cache;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * The guarded store of one cache. It alone keeps data right; locks only save work. An entry has up to three parts:
 *
 * <ul>
 *   <li>A <b>value</b>, or a cached absence.
 *   <li>A <b>ticket</b>, the right to store. Every change drops value and ticket, so a loader that still finds its
 *       ticket knows that nothing has changed since the ticket was made. Loaders share it.
 *   <li><b>Marks</b>, one for each change that is running. While one stands there is no value and no loader gets a
 *       ticket. Only its owner or its deadline removes it, so a writer that dies after its commit leaves nothing old.
 *       A writer gets a ticket with its mark if it is alone, and never later.
 * </ul>
 *
 * <p>Value and ticket belong to a <b>generation</b>, a random id that is read with every batch. Replacing it clears the
 * cache; marks outlive it. It is also replaced when it is missing or was made under another primary.
 *
 * <p>No method blocks, unless it says so. Futures complete in bounded time, on threads that must not be blocked. Steps
 * on one key run in the order of their calls.
 */
interface EntryStore {
    /** One entry, or a placeholder, for each key. Never fails. */
    CompletableFuture<List<Entry>> read(List<String> keys);

    /** One answer for each step. Never fails. */
    CompletableFuture<List<Answer>> apply(List<Op> ops);

    /** Applies the steps, then tells other processes' near caches to let go of their keys. */
    Changed change(List<Op> ops, boolean awaitAcknowledgements);

    /** Replaces the generation, then tells other processes' near caches to let go of everything. */
    Changed clear();

    /** Keeps the near cache leased while it hears every change. May block briefly. The result ends the lease. */
    Supplier<CompletableFuture<?>> lease(NearCache<?> near, boolean eventual);

    /** Opens the next Bloom filter, which gets every addition from now on. Blocks. */
    FilterBuild beginFilter(FilterSize size);

    /**
     * A change under way. Either future fails unless its part is confirmed.
     *
     * @param applied the store has made the change
     * @param heard and the near caches of other processes have been told
     */
    record Changed(CompletableFuture<List<Answer>> applied, CompletableFuture<?> heard) {}

    /** A Bloom filter that one thread is filling. */
    interface FilterBuild {
        void add(String key);

        /** Puts the filter to use, and returns false if it was overtaken by a clear or another build. Blocks. */
        boolean finish();
    }
}
