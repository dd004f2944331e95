package dev.paddock.cache.binlog;

import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.cache.spi.Checkpoint;
import dev.paddock.lock.DistributedLock;
import java.util.Optional;
import java.util.UUID;

/**
 * The lock and the checkpoint of the followers that can do each other's work.
 *
 * <p>A leader invalidates only its own coordinator's store, and deployments may share a lock service but not a store.
 * So both names end in a random id that is kept in the store. If the id is lost or replaced, the leader leaves, and all
 * meet at the new seat, where the missing checkpoint clears the caches.
 */
record Seat(RebuildCoordinator coordinator, String job, String storeId) {
    private static final String STORE_ID = "binlog-store";

    /** Reads the store's id, and gives it one if it has none. */
    static Seat find(RebuildCoordinator coordinator, String job) {
        Checkpoint stored = coordinator.checkpoint(STORE_ID);
        String id = stored.read().orElseGet(() -> {
            String offered = UUID.randomUUID().toString();
            // The token falls with time, so that among nodes that start together the first id usually stays.
            stored.write(Long.MAX_VALUE - System.currentTimeMillis(), offered);
            return stored.read().orElse(offered);
        });
        return new Seat(coordinator, job, id);
    }

    boolean isCurrent() {
        return coordinator.checkpoint(STORE_ID).read().equals(Optional.of(storeId));
    }

    DistributedLock lock() {
        return coordinator.locks().lock(coordinator.namespace() + ":" + name());
    }

    Checkpoint checkpoint() {
        return coordinator.checkpoint(name());
    }

    /** Empty if the checkpoint is missing or unreadable. */
    Optional<Progress> progress() {
        return checkpoint().read().flatMap(Progress::parse);
    }

    private String name() {
        return job + "-" + storeId;
    }
}
