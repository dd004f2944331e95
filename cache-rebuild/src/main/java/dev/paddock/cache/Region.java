package dev.paddock.cache;

import dev.paddock.redis.Keys;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/** What this process has for one cache name, whatever the key and value types of the caches built under it. */
final class Region {
    /** Longer lock names are hashed. Three bytes for each character still fit the lock service's limit. */
    private static final int PLAIN_LOCK_NAME = 250;

    private static final int STRIPES = 1024;

    final Node node;
    final String name;
    final List<Cache<?, ?>> caches = new CopyOnWriteArrayList<>();
    final Counters counters = new Counters();
    final Backlog backlog = new Backlog(this);
    final EntryStore store;

    /**
     * An asynchronous loader that reads another cache cannot be recognised, and so cannot lend its slot. One cache's
     * asynchronous loads therefore take at most half of the slots.
     */
    final Slots asyncShare;

    private final String lockPrefix;

    private final long born = System.nanoTime();

    /** How long after {@link #born} this process last changed a key of each stripe. */
    private final AtomicLongArray changedAt = new AtomicLongArray(STRIPES);

    Region(Node node, String name) {
        this.node = node;
        this.name = name;
        this.lockPrefix = node.namespace + ":cache:" + Keys.escape(name) + ":";
        this.asyncShare = new Slots(Math.max(1, node.maxConcurrentLoads / 2), node.threads);
        this.store = node.store.entries(name, key -> caches.forEach(cache -> cache.wake(key)));
    }

    /** Loads and writes have separate locks, so that a slow loader delays no writer. */
    String loadLock(String key) {
        return lockName("load:" + key);
    }

    String writeLock(String key) {
        return lockName("write:" + key);
    }

    String lockName(String job) {
        String plain = lockPrefix + job;
        return plain.length() <= PLAIN_LOCK_NAME
                ? plain
                : node.namespace + ":cache:" + HexFormat.of().formatHex(Digests.sha256(plain));
    }

    /** Makes a change in the store and in every near cache. */
    EntryStore.Changed change(List<Op> ops, boolean awaitAcknowledgements) {
        return alsoHere(store.change(ops, awaitAcknowledgements), Lists.map(ops, Op::key));
    }

    EntryStore.Changed clear() {
        return alsoHere(store.clear(), List.of());
    }

    /** Evicts once the store has answered, so that no reply from before the change can be kept. */
    private EntryStore.Changed alsoHere(EntryStore.Changed changed, List<String> keys) {
        CompletableFuture<List<Answer>> applied = changed.applied().whenComplete((answers, failure) -> {
            noteChange(keys);
            evict(keys);
        });
        return new EntryStore.Changed(applied, applied.thenCompose(answers -> changed.heard()));
    }

    private void noteChange(List<String> keys) {
        long now = System.nanoTime() - born;
        IntStream stripes =
                keys.isEmpty() ? IntStream.range(0, STRIPES) : keys.stream().mapToInt(Region::stripe);
        stripes.forEach(stripe -> changedAt.accumulateAndGet(stripe, now, Math::max));
    }

    /** False only if this process has not changed the key since that time. */
    boolean mayHaveChanged(String key, long since) {
        long last = changedAt.get(stripe(key));
        return last > 0 && last >= since - born;
    }

    private static int stripe(String key) {
        return key.hashCode() & (STRIPES - 1);
    }

    /** Drops these keys from this process's near caches, or everything if there are none. */
    void evict(List<String> keys) {
        for (Cache<?, ?> cache : caches) {
            if (cache.near != null) {
                cache.near.evict(keys);
            }
        }
    }

    /** The end of a change, which is retried if it is not confirmed. */
    EntryStore.Changed finish(List<Op> finishes) {
        EntryStore.Changed changed = change(finishes, true);
        changed.applied().thenAccept(answers -> answers.forEach(this::countRefusal));
        return new EntryStore.Changed(changed.applied(), orRetry(changed, () -> backlog.add(finishes)));
    }

    CompletableFuture<?> finishClear() {
        return orRetry(clear(), backlog::addClear);
    }

    private CompletableFuture<?> orRetry(EntryStore.Changed changed, Runnable remember) {
        return changed.heard().handle((heard, failure) -> {
            if (failure != null) {
                remember.run();
                throw unconfirmed(failure, "It is being retried");
            }
            return true;
        });
    }

    InvalidationUnconfirmedException unconfirmed(Throwable failure, String next) {
        counters.unconfirmedInvalidations.increment();
        Throwable cause = Futures.cause(failure);
        return new InvalidationUnconfirmedException(
                "Cache " + Checks.quote(name) + " could not confirm the invalidation of a change that has been made. "
                        + next + ". " + cause.getMessage(),
                cause);
    }

    void countRefusal(Answer answer) {
        if (answer.kind() == Answer.Kind.REFUSED) {
            counters.refusedStores.increment();
        }
    }
}
