package dev.paddock.cache;

import dev.paddock.cache.spi.Transaction;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Which keys each thread and each transaction is changing. Their reads of those keys stay away from the cache. */
final class Scopes {
    /** A key of a cache name. */
    record Place(Region region, String key) {}

    private final Node node;
    private final Map<Thread, Map<Place, Integer>> byThread = new ConcurrentHashMap<>();
    private final Map<Transaction, TransactionScope> byTransaction = new ConcurrentHashMap<>();

    Scopes(Node node) {
        this.node = node;
    }

    /** False only if the calling thread is changing nothing. Quick enough for a near hit. */
    boolean mayBeChanging() {
        return (!byThread.isEmpty() && byThread.containsKey(Thread.currentThread())) || existing() != null;
    }

    boolean isChanging(Place place) {
        TransactionScope scope = existing();
        return isLocked(place) || (scope != null && scope.isChanging(place));
    }

    /** Whether the calling thread's own open change already stands for this key's write lock. */
    boolean isLocked(Place place) {
        TransactionScope scope = existing();
        return byThread.getOrDefault(Thread.currentThread(), Map.of()).containsKey(place)
                || (scope != null && scope.isMarked(place));
    }

    void enter(Thread thread, Iterable<Place> places) {
        byThread.compute(thread, (ignored, open) -> {
            Map<Place, Integer> counts = open == null ? new ConcurrentHashMap<>() : open;
            places.forEach(place -> counts.merge(place, 1, Integer::sum));
            return counts;
        });
    }

    void exit(Thread thread, Iterable<Place> places) {
        byThread.computeIfPresent(thread, (ignored, counts) -> {
            places.forEach(place -> counts.computeIfPresent(place, (same, count) -> count == 1 ? null : count - 1));
            return counts.isEmpty() ? null : counts;
        });
    }

    private @Nullable TransactionScope existing() {
        Transaction transaction = byTransaction.isEmpty() ? null : node.transactions.current();
        return transaction == null ? null : byTransaction.get(transaction);
    }

    /** The scope of the calling thread's transaction, begun if need be, or null outside one. */
    @Nullable
    TransactionScope current() {
        Transaction transaction = node.transactions.current();
        if (transaction == null) {
            return null;
        }
        TransactionScope known = byTransaction.get(transaction);
        if (known != null) {
            return known;
        }
        TransactionScope scope = new TransactionScope();
        transaction.afterCompletion(committed -> {
            byTransaction.remove(transaction);
            scope.end(committed);
        });
        byTransaction.put(transaction, scope);
        return scope;
    }
}
