package dev.paddock.cache;

import org.jspecify.annotations.Nullable;

/**
 * What an {@link Op} came to.
 *
 * @param entry the value, for a hit
 * @param ticket the ticket, if one was given
 * @param time a {@link System#nanoTime()} by which that ticket surely existed, or the marks end unless renewed
 * @param data what an announcement answered
 * @param failure why the store failed; the step may still have run
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record Answer(
        Kind kind,
        Entry entry,
        long ticket,
        long time,
        byte[] data,
        @Nullable Throwable failure) {
    /** In the order of their numbers in {@code prelude.lua}. */
    enum Kind {
        DONE,
        HIT,
        TICKET,
        MARKED,
        BUSY,
        REFUSED,
        FILTERED,
        NO_FILTER,
        FAILED
    }

    static Answer of(Kind kind) {
        return of(kind, Op.EMPTY);
    }

    static Answer of(Kind kind, byte[] data) {
        return new Answer(kind, Entry.MISSING, 0, 0, data, null);
    }

    static Answer hit(Entry entry) {
        return new Answer(Kind.HIT, entry, 0, 0, Op.EMPTY, null);
    }

    static Answer ticket(long ticket, long madeBy) {
        return new Answer(Kind.TICKET, Entry.MISSING, ticket, madeBy, Op.EMPTY, null);
    }

    static Answer marked(long endBy) {
        return new Answer(Kind.MARKED, Entry.MISSING, 0, endBy, Op.EMPTY, null);
    }

    static Answer failed(Throwable failure) {
        return new Answer(Kind.FAILED, Entry.MISSING, 0, 0, Op.EMPTY, failure);
    }

    /** Whether this is a ticket for what a loader saw as of the given time: no change can lie between the two. */
    boolean covers(long viewStart) {
        return kind == Kind.TICKET && viewStart - time >= 0;
    }

    Answer orThrow() {
        if (failure != null) {
            throw new CacheUnavailableException(String.valueOf(failure.getMessage()), failure);
        }
        return this;
    }
}
