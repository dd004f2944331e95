package dev.paddock.cache.binlog;

import dev.paddock.cache.CacheException;
import dev.paddock.cache.binlog.LogDecoder.PositionLostException;
import dev.paddock.lock.Lease;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One node's time as leader: it applies the log from the checkpoint on, until its lease or a connection fails.
 *
 * <p>Nothing is lost, because the checkpoint only names a place between transactions whose invalidations Redis has
 * confirmed, and a term that cannot resume there takes the log's end first and then clears every cache. Invalidations
 * may be repeated, so a deposed leader does no harm; the fencing token keeps it from moving the checkpoint.
 *
 * <p>The server sends a transaction before queries can see it, and a loader could put the old row back in between. So
 * the server is asked first. If it sees the batch's transactions, no mark has to stand, which keeps the cost of
 * the application's own writes to one miss. If it does not yet, the keys are marked for the invalidator's hold, and
 * invalidated again once it does. If it cannot say, the mark is all there is.
 */
final class Term implements AutoCloseable {
    private static final long TICK_NANOS = Duration.ofMillis(250).toNanos();
    private static final long POLL_NANOS = Duration.ofMillis(20).toNanos();
    private static final long RETRY_MILLIS = 200;
    /** How long a commit that is about to be visible is waited for, before it is treated as held up. */
    private static final long GRACE_NANOS = Duration.ofMillis(20).toNanos();

    private final Address address;
    private final ChangeInvalidator changes;
    private final Seat seat;
    private final Lease lease;
    private final Status status;
    private final Connection queries;
    private volatile Connection log;
    private volatile boolean closed;
    /** Why the server leaves changes out of its log, if it has come to do so since the start. */
    private @Nullable String gaps;

    Term(Address address, ChangeInvalidator changes, Seat seat, Lease lease, Status status) {
        this.address = address;
        this.changes = changes;
        this.seat = seat;
        this.lease = lease;
        this.status = status;
        queries = new Connection(address);
        log = new Connection(address);
    }

    /** Returns when the lease is lost. */
    void run() throws IOException, InterruptedException {
        queries.open();
        Database database = new Database(queries);
        List<String> found = database.gaps(changes.tables());
        gaps = found.isEmpty() ? null : "The server leaves changes out of its log: " + String.join("; ", found);
        Optional<Progress> saved = seat.progress().filter(at -> at.server().equals(identity(database)));
        Progress start = saved.isPresent() ? saved.get() : startAfresh(database, "a start without a checkpoint");
        while (lease.isValid()) {
            try {
                follow(database, start);
            } catch (PositionLostException e) {
                Thread.sleep(RETRY_MILLIS);
                start = startAfresh(database, "a gap in the log (" + e.getMessage() + ")");
            }
        }
    }

    /** A log with gaps counts as another server's, so that the caches are cleared when it is whole again. */
    private String identity(Database database) {
        return database.identity() + (gaps == null ? "" : "?");
    }

    private Progress startAfresh(Database database, String cause) throws IOException, InterruptedException {
        long now = System.currentTimeMillis();
        Position head = database.head();
        Batch everything = new Batch(changes.newInvalidations());
        changes.collect(ChangeEvent.of(Reach.everything(cause)), everything.invalidations);
        everything.lastChange = head;
        everything.anonymous = true;
        // MySQL cannot say whether a place in its log is visible, only which commits it has yet to finish.
        Set<String> unfinished = database.isMariaDb() ? Set.of() : database.unfinishedCommits();
        apply(everything, database);
        if (!unfinished.isEmpty()) {
            while (!Collections.disjoint(unfinished, database.unfinishedCommits())) {
                pauseForVisibility(10);
            }
            apply(everything, database);
        }
        return new Progress(identity(database), head, now);
    }

    private void follow(Database database, Progress start) throws IOException, InterruptedException {
        RowEvents rows = new RowEvents(changes.tables(), database.charsets(), database.isMariaDb());
        try (Connection stream = new Connection(address)) {
            log = stream;
            if (closed) {
                throw new InterruptedException();
            }
            stream.open();
            stream.requestLog(start.position());
            try (LogReader reader = new LogReader(stream, new LogDecoder(changes, rows, start.position()), changes)) {
                follow(database, reader, start);
            }
        }
    }

    private void follow(Database database, LogReader reader, Progress start) throws IOException, InterruptedException {
        Position confirmed = null; // Until the server has shown that it still has the start.
        long caughtUpAt = start.caughtUpAt();
        Sample goal = null;
        long ticked = System.nanoTime() - TICK_NANOS;
        while (lease.isValid()) {
            Batch batch = reader.take(POLL_NANOS);
            apply(batch, database);
            status.addRows(batch.rows);
            confirmed = batch.boundary == null ? confirmed : batch.boundary;
            if (confirmed == null) {
                continue;
            }
            boolean tick = System.nanoTime() - ticked >= TICK_NANOS;
            if (goal == null && (tick || status.isAwaited(caughtUpAt))) {
                goal = new Sample(System.currentTimeMillis(), database.head());
            }
            if (goal != null && confirmed.reaches(goal.head)) {
                caughtUpAt = goal.millis;
                goal = null;
            }
            Progress progress = new Progress(start.server(), confirmed, caughtUpAt);
            if (tick) {
                status.report(save(progress));
                ticked = System.nanoTime();
            }
            status.advance(progress);
        }
    }

    /** Where the log ended at some time. Reaching that place means having caught up with that time. */
    private record Sample(long millis, Position head) {}

    /** Returns the problem, if any. A checkpoint that lags costs only repeated work, so the term goes on. */
    private @Nullable String save(Progress progress) throws IOException {
        try {
            if (!seat.isCurrent()) {
                throw new IOException("Redis has lost the followers' id, so they elect a leader again");
            }
            return seat.checkpoint().write(lease.fencingToken(), progress.format())
                    ? gaps
                    : "The checkpoint was written under a larger fencing token. If the lock store was replaced, delete"
                            + " the checkpoint from Redis";
        } catch (CacheException e) {
            return e.getMessage();
        }
    }

    /** Returns once the batch is confirmed. */
    private void apply(Batch batch, Database database) throws IOException, InterruptedException {
        while (batch.invalidations.size() > 0) {
            try {
                invalidate(batch, database);
                return;
            } catch (CacheException e) {
                if (!lease.isValid()) {
                    throw e;
                }
                status.report(e.getMessage());
                Thread.sleep(RETRY_MILLIS);
            }
        }
    }

    private void invalidate(Batch batch, Database database) throws IOException, InterruptedException {
        boolean unknown = batch.anonymous && !database.isMariaDb();
        boolean marked = false;
        long since = System.nanoTime();
        while (!isVisible(batch, database)) {
            if (!marked && System.nanoTime() - since > GRACE_NANOS) {
                // Part of the batch may be visible already.
                batch.invalidations.applyOnce(changes.hold());
                marked = true;
            }
            pauseForVisibility(marked ? 10 : 1);
        }
        batch.invalidations.apply(unknown ? changes.hold() : Duration.ZERO);
    }

    private void pauseForVisibility(long millis) throws IOException, InterruptedException {
        if (!lease.isValid()) {
            throw new IOException("The lease ended while a commit was not yet visible");
        }
        Thread.sleep(millis);
    }

    private static boolean isVisible(Batch batch, Database database) throws IOException {
        if (database.isMariaDb()) {
            return batch.lastChange == null || database.sees(batch.lastChange);
        }
        String gtids = batch.gtids.toString();
        return gtids.isEmpty() || database.sees(gtids);
    }

    /** Makes {@link #run} fail, from any thread. */
    @Override
    public void close() {
        closed = true;
        queries.close();
        log.close();
    }
}
