package dev.paddock.cache;

import dev.paddock.cache.OpenChange.Target;
import dev.paddock.cache.Scopes.Place;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The keys that one commit changes, such as a post by id, by old slug and by new slug. They are locked in a fixed order
 * and marked together. More than 10,000 keys go without locks, which strict locking refuses. Not thread-safe.
 */
public final class ChangeSet {
    private final Node node;
    private final Map<Place, Target> targets = new LinkedHashMap<>();

    ChangeSet(Node node) {
        this.node = node;
    }

    /** Adds a key of one of this coordinator's caches. */
    public <K> ChangeSet add(GuardedCache<K, ?> cache, K key) {
        if (!(Checks.notNull(cache, "The cache") instanceof Cache<K, ?> own) || own.node != node) {
            throw new IllegalArgumentException(
                    "Cache " + Checks.quote(cache.name()) + " was not built by this coordinator");
        }
        Target target = own.changes.target(own.keys.encode(key));
        targets.put(target.place(), target);
        return this;
    }

    /** Runs an action that commits the change, with all keys invalid from before it until after it. */
    @SuppressWarnings("try")
    public <X extends Exception> void invalidate(GuardedCache.Action<X> action) throws X {
        Checks.notNull(action, "The action");
        try (Change<Void> change = begin()) {
            action.run();
        }
    }

    /** Starts the change for someone else to commit. Closing it invalidates all keys. */
    public Change<Void> begin() {
        return ChangeHandle.begin(node, List.copyOf(targets.values()), true, (mark, nothing) -> null);
    }
}
