package dev.paddock.cache.binlog;

import com.github.shyiko.mysql.binlog.GtidSet;
import org.jspecify.annotations.Nullable;

/** What was read from the log while the previous batch was being applied. It may end inside a transaction. */
final class Batch {
    private static final int MAX_KEYS = 4_096;
    private static final int MAX_BYTES = 2 << 20;

    final Invalidations invalidations;
    /** MySQL: the transactions behind the invalidations. */
    final GtidSet gtids = new GtidSet("");
    /** MySQL: whether one of those has no GTID to ask about. */
    boolean anonymous;
    /** MariaDB: a place inside the last of those transactions. */
    @Nullable
    Position lastChange;
    /** The last place between two transactions, which may become the checkpoint once this batch is applied. */
    @Nullable
    Position boundary;

    long rows;
    /** The size of the events behind the keys, which bounds the size of the keys. */
    long bytes;

    Batch(Invalidations invalidations) {
        this.invalidations = invalidations;
    }

    boolean isEmpty() {
        return boundary == null && lastChange == null;
    }

    boolean isFull() {
        return bytes >= MAX_BYTES || invalidations.size() >= MAX_KEYS;
    }
}
