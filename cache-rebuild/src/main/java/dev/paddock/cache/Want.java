package dev.paddock.cache;

import dev.paddock.lock.Lease;
import org.jspecify.annotations.Nullable;

/** One key of one read, on its way to an answer. One step at a time touches it, each handing over through a future. */
final class Want<K, V> {
    private static final Answer NO_TICKET = Answer.of(Answer.Kind.DONE);

    /** Where the answer came from. */
    enum State {
        OPEN,
        HIT,
        STALE,
        /** Another caller loaded it. */
        SHARED,
        LOADED,
        FILTERED,
        FAILED,
        TIMED_OUT,
        /** {@link #value} is the answer. */
        DELIVERED
    }

    final K key;
    final String text;
    final boolean hot;
    final NearCache.@Nullable Claim<V> claim;

    State state = State.OPEN;

    /** Load it without the store, which is down or must not be believed. */
    boolean direct;

    /** Load it without a flight or a lock, since nobody else may see the result. */
    boolean alone;

    /** The stamp of a value that will not do. */
    double passOver = Op.NO_VALUE;

    Entry entry = Entry.MISSING;

    /** Whether the store held {@link #entry} at some moment of this read, so that the near cache may keep it. */
    boolean confirmed;

    @Nullable
    V value;

    @Nullable
    Throwable failure;

    // Only while this read leads the load.
    @Nullable
    Flight flight;

    @Nullable
    Lease lease;

    boolean mayLoad;
    Answer ticket = NO_TICKET;

    Want(K key, String text, boolean hot, NearCache.@Nullable Claim<V> claim) {
        this.key = key;
        this.text = text;
        this.hot = hot;
        this.claim = claim;
    }

    static <K, V> Want<K, V> answered(K key, @Nullable V value) {
        Want<K, V> want = new Want<>(key, "", false, null);
        want.state = State.DELIVERED;
        want.value = value;
        return want;
    }

    /** Each caller gets an exception of its own, with its own stack. */
    @Nullable
    V answerOrThrow(Settings<K, V> settings) {
        if (state == State.DELIVERED) {
            return value;
        }
        if (failure instanceof Error error) {
            throw error;
        }
        if (failure instanceof Load.Unencodable) {
            throw new CacheException(String.valueOf(failure.getMessage()), failure.getCause());
        }
        String subject = settings.subject() + " has no value for " + Checks.quote(text) + ": ";
        if (failure == null) {
            throw new CacheTimeoutException(
                    subject + "for its maxWait of " + settings.maxWait.toMillis() + " ms, another caller was loading"
                            + " the key or all maxConcurrentLoads were in use. Raise one, or call fallback(...)",
                    null);
        }
        Throwable root = failure;
        while (root instanceof CacheLoadException && root.getCause() != null) {
            root = root.getCause();
        }
        throw new CacheLoadException(subject + "the load failed with " + root, failure);
    }

    boolean isOpen() {
        return state == State.OPEN;
    }

    void found(State how, Entry found, boolean inStore) {
        state = how;
        entry = found;
        confirmed = inStore;
    }

    void failed(Throwable cause) {
        state = State.FAILED;
        failure = cause;
    }

    void unlock() {
        if (lease != null) {
            lease.closeInBackground();
            lease = null;
        }
        mayLoad = false;
        ticket = NO_TICKET;
    }
}
