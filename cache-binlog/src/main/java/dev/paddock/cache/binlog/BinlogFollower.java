package dev.paddock.cache.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.shyiko.mysql.binlog.network.ServerException;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.Lease;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Reads the binary log of MySQL or MariaDB and passes its changes to a {@link ChangeInvalidator}. Start it on any
 * number of nodes: of those with the same address, mapping and Redis, one leads, and another takes over from its
 * checkpoint when it fails. After the start, it retries every failure and shows it in {@link #health()}.
 */
public final class BinlogFollower implements AutoCloseable {
    private static final Duration STANDBY_WAIT = Duration.ofSeconds(1);
    private static final long RETRY_MILLIS = 500;

    private final Address address;
    private final ChangeInvalidator changes;
    private final RebuildCoordinator coordinator;
    private final Status status;
    private final Thread thread = new Thread(this::run, "paddock-binlog-leader");
    private volatile boolean closed;
    private volatile @Nullable Term term;

    private BinlogFollower(Address address, ChangeInvalidator changes, RebuildCoordinator coordinator) {
        this.address = address;
        this.changes = changes;
        this.coordinator = coordinator;
        status = new Status(address);
        thread.setDaemon(true);
    }

    /**
     * Checks the server's settings, the user's grants and the tables, and starts to lead or to stand by. A leader that
     * finds no checkpoint clears the mapped caches; this call waits for that, up to the URI's timeout.
     *
     * @param uri {@code mysql://user:password@host:port}, with the options {@code sslMode}, {@code sslCa} and
     *     {@code timeout}
     * @param coordinator gives the lock service and keeps the checkpoint; close it after the follower
     * @throws BinlogException if the server cannot be reached or followed; the message names what to change
     */
    public static BinlogFollower start(String uri, ChangeInvalidator changes, RebuildCoordinator coordinator) {
        Address address = new Address(uri);
        BinlogFollower follower = new BinlogFollower(
                address,
                requireNonNull(changes, "The invalidator is null"),
                requireNonNull(coordinator, "The coordinator is null"));
        follower.checkServer();
        follower.thread.start();
        try {
            follower.status.awaitSettled(address.timeout);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return follower;
    }

    /** The follower's state now, without any I/O. */
    public FollowerHealth health() {
        return status.health(changes.clears());
    }

    /**
     * Waits until every change committed before this call has been invalidated, and returns false if the wait ends
     * first. On a node that stands by, this relies on its clock agreeing with the leader's.
     */
    public boolean awaitCaughtUp(Duration wait) throws InterruptedException {
        return status.awaitCaughtUp(requireNonNull(wait, "The wait is null"));
    }

    /** Ends the threads and connections, and lets another node lead. Idempotent. */
    @Override
    public void close() {
        closed = true;
        Term current = term;
        if (current != null) {
            current.close();
        }
        end(thread);
    }

    /**
     * Names the job. A leader cannot do the work of a node that maps other tables or follows another
     * server, so such nodes get a name, and a leader, of their own.
     */
    static String name(Address address, ChangeInvalidator changes) {
        return "binlog-" + UUID.nameUUIDFromBytes((address + "\n" + changes.signature()).getBytes(UTF_8));
    }

    private void checkServer() {
        try (Connection connection = new Connection(address)) {
            connection.open();
            Database database = new Database(connection);
            database.checkSettings(changes.tables());
            new Catalog(connection).check(changes.tables());
            connection.requestLog(database.head());
            try {
                connection.readEvent();
            } catch (ServerException e) {
                throw Database.explain(e, "REPLICATION SLAVE");
            }
        } catch (IOException e) {
            throw new BinlogException("Cannot follow " + address + " as " + address.user + ". " + describe(e), e);
        }
    }

    private void run() {
        String job = name(address, changes);
        Duration wait = Duration.ZERO;
        while (!closed) {
            try {
                try {
                    Seat seat = Seat.find(coordinator, job);
                    Optional<Lease> lease = seat.lock().tryAcquire(wait);
                    wait = STANDBY_WAIT;
                    if (lease.isPresent()) {
                        lead(seat, lease.get());
                    } else {
                        seat.progress().ifPresent(status::advance);
                        status.report(null);
                    }
                } catch (IOException | RuntimeException | Error e) {
                    if (!closed) {
                        status.report(describe(e));
                        Thread.sleep(RETRY_MILLIS);
                    }
                }
            } catch (InterruptedException ignored) {
                // Only close() ends the loop.
            }
        }
    }

    /** The lease is given up at any failure, since another node may still reach the database. */
    private void lead(Seat seat, Lease lease) throws IOException, InterruptedException {
        try (lease;
                Term current = new Term(address, changes, seat, lease, status)) {
            term = current;
            status.lead(true);
            try {
                if (!closed) {
                    current.run();
                }
            } finally {
                status.lead(false);
            }
        }
    }

    private static String describe(Throwable e) {
        boolean worded = e.getClass() == IOException.class || e instanceof ServerException;
        return worded ? String.valueOf(e.getMessage()) : e.toString();
    }

    /** Interrupts a thread and waits for its end, keeping the caller's interrupt flag. */
    static void end(Thread thread) {
        boolean interrupted = false;
        while (thread.isAlive() && !thread.equals(Thread.currentThread())) {
            thread.interrupt();
            try {
                thread.join(100);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
