package dev.paddock.cache;

/**
 * One atomic step on one key of an {@link EntryStore}. The factories say what each field means.
 *
 * @param body the value as {@link Entry} lays it out, or empty
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record Op(Kind kind, String key, long id, long format, double stamp, double millis, double keep, byte[] body) {
    /** As a stamp to pass over: no value. */
    static final double NO_VALUE = 0;

    /** As a stamp to pass over: whatever value there is. */
    static final double ANY_VALUE = -1;

    /** As a time to keep a value. */
    static final double FOREVER = -1;

    static final byte[] EMPTY = {};

    private static final long NOBODY = 0;

    /** Named as in the Lua scripts. */
    enum Kind {
        TAKE,
        WATCH,
        FILL,
        MARK,
        HOLD,
        FINISH,
        SIFT,
        CLEAR,
        // The rest are private to the Redis store.
        GREET,
        ANNOUNCE,
        BEAT,
        BEGIN_FILTER,
        UPLOAD_FILTER,
        SWAP_FILTER
    }

    /**
     * Answers with a fresh value of this format, other than the one with the given stamp. Failing that it gives the
     * entry's ticket, which is {@code id} if there was none; or, if a mark stands, asks for a wake-up at its end.
     */
    static Op take(String key, long id, long format, double passOver, long ticketMillis) {
        return new Op(Kind.TAKE, key, id, format, passOver, (double) ticketMillis, 0, EMPTY);
    }

    /** Like {@link #take}, but in place of a ticket it asks for a wake-up at the next store or change. */
    static Op watch(String key, long format, double passOver, long watchMillis) {
        return new Op(Kind.WATCH, key, NOBODY, format, passOver, (double) watchMillis, 0, EMPTY);
    }

    /** Stores a value if the ticket is still there. */
    static Op fill(String key, long ticket, byte[] body, double freshMillis, double keepMillis) {
        return new Op(Kind.FILL, key, ticket, 0, 0, freshMillis, keepMillis, body);
    }

    /** Places a writer's mark. If no other mark stands, {@code owner} also becomes the ticket. */
    static Op mark(String key, long owner, long millis) {
        return new Op(Kind.MARK, key, owner, 0, 0, (double) millis, 0, EMPTY);
    }

    /** Extends a writer's mark, or places it again without a ticket. */
    static Op renew(String key, long owner, long millis) {
        return new Op(Kind.HOLD, key, owner, 0, 0, (double) millis, 0, EMPTY);
    }

    /** Places a mark that only its deadline removes. */
    static Op hold(String key, long millis) {
        return renew(key, NOBODY, millis);
    }

    /** Ends a change: removes the owner's mark, if any, and the value and ticket. */
    static Op finish(String key, long owner) {
        return new Op(Kind.FINISH, key, owner, 0, 0, 0, 0, EMPTY);
    }

    /** Asks the Bloom filter about the key. */
    static Op sift(String key) {
        return new Op(Kind.SIFT, key, NOBODY, 0, 0, 0, 0, EMPTY);
    }

    /** Replaces the generation; on Cluster, that of one hash tag. */
    static Op clear() {
        return of(Kind.CLEAR, "", NOBODY, 0, 0, EMPTY);
    }

    static Op of(Kind kind, String key, long id, double stamp, double millis, byte[] body) {
        return new Op(kind, key, id, 0, stamp, millis, 0, body);
    }

    /** This fill as the end of a change, which stores the value if the writer still has its ticket. */
    Op asFinish() {
        return new Op(Kind.FINISH, key, id, format, stamp, millis, keep, body);
    }
}
