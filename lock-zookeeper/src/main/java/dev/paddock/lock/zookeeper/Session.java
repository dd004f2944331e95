package dev.paddock.lock.zookeeper;

import dev.paddock.lock.LockUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.zookeeper.AsyncCallback.Children2Callback;
import org.apache.zookeeper.AsyncCallback.Create2Callback;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One ZooKeeper session and, once that expires, its successor. Requests take effect and are answered in the order they
 * were made. Every request gets exactly one answer, on the strand, at the latest when the connection times out.
 */
final class Session {
    private static final Logger LOG = LoggerFactory.getLogger(Session.class);
    private static final int WRITES_IN_FLIGHT = 4;
    private static final long RECONNECT_PAUSE_NANOS = Duration.ofSeconds(1).toNanos();

    /** Creates and deletes. */
    final GroupCommit writes;

    /** Apart from the writes, so that a backlog of those cannot make a renewal late. */
    final GroupCommit renewals;

    /** An upper bound on the size of the paths of this session's ephemeral nodes. */
    final AtomicLong ephemeralBytes;

    private final Connector connector;
    private final Strand strand;
    private ZooKeeper handle;
    private long openedAt = System.nanoTime();
    private long connectedAt = openedAt;
    private long heartbeatAt = openedAt;

    Session(Connector connector, Strand strand) {
        this.connector = connector;
        this.strand = strand;
        ephemeralBytes = connector.ephemeralBytes();
        try {
            handle = connector.connect();
        } catch (Exception e) {
            throw new LockUnavailableException("Cannot connect to ZooKeeper at " + connector.connectString(), e);
        }
        writes = new GroupCommit(this, strand, WRITES_IN_FLIGHT);
        renewals = new GroupCommit(this, strand, 1);
    }

    /** The negotiated session timeout, or zero before the first connection and after expiry. */
    Duration timeout() {
        return Duration.ofMillis(Math.max(0, handle.getSessionTimeout()));
    }

    boolean isAlive() {
        return handle.getState().isAlive();
    }

    /**
     * Gives up a session of the store's own that has had no connection for its whole timeout, as Curator does with its.
     * The client alone would try for ever on a server that accepts its socket but not its session, such as a rebuilt one.
     */
    void abandonIfStranded() {
        long now = System.nanoTime();
        if (handle.getState().isConnected() || timeout().isZero()) {
            connectedAt = now;
        } else if (connector.ownsSessions() && now - connectedAt > timeout().toNanos()) {
            handle.getTestable().injectSessionExpiration();
        }
    }

    /** Tries to replace a session that has ended. Its claims must have been failed first. */
    void replace() {
        long now = System.nanoTime();
        if (connector.ownsSessions() && now - openedAt < RECONNECT_PAUSE_NANOS) {
            return;
        }
        openedAt = now;
        try {
            handle = connector.connect();
        } catch (Exception e) {
            LOG.debug("No new ZooKeeper session yet", e);
        }
    }

    /** Keeps in touch with the server more often than the client's own pings do. See {@link ZooKeeperStore}. */
    void heartbeat(long intervalNanos) {
        long now = System.nanoTime();
        if (now - heartbeatAt >= intervalNanos && handle.getState().isConnected()) {
            heartbeatAt = now;
            handle.exists("/", null, (rc, path, context, stat) -> {}, null);
        }
    }

    void create(String path, byte[] data, List<ACL> acl, CreateMode mode, Reply<String> reply) {
        Create2Callback callback = (rc, asked, context, created, stat) -> answer(reply, rc, created, stat);
        handle.create(path, data, acl, mode, callback, null);
    }

    void delete(String path, Consumer<Code> reply) {
        handle.delete(path, -1, (rc, asked, context) -> strand.run(() -> reply.accept(Code.get(rc))), null);
    }

    void multi(List<Op> ops, BiConsumer<Code, @Nullable List<OpResult>> reply) {
        handle.multi(ops, (rc, path, context, results) -> strand.run(() -> reply.accept(Code.get(rc), results)), null);
    }

    /** Lists children. A listing by an earlier session would not show this one's nodes, so it counts as lost. */
    void list(String path, @Nullable Watcher watcher, Reply<List<String>> reply) {
        ZooKeeper asked = handle;
        Reply<List<String>> checked =
                (code, children, stat) -> reply.accept(asked == handle ? code : Code.SESSIONEXPIRED, children, stat);
        Children2Callback callback = (rc, listed, context, children, stat) -> answer(checked, rc, children, stat);
        asked.getChildren(path, watcher, callback, null);
    }

    void read(String path, @Nullable Watcher watcher, Reply<byte[]> reply) {
        handle.getData(path, watcher, (rc, asked, context, data, stat) -> answer(reply, rc, data, stat), null);
    }

    void write(String path, byte[] data, Consumer<Code> reply) {
        handle.setData(
                path, data, -1, (rc, asked, context, stat) -> strand.run(() -> reply.accept(Code.get(rc))), null);
    }

    /** Removes a data watch here and on the server. Others in this session who watch the node are woken. */
    void unwatch(String path) {
        handle.removeAllWatches(path, Watcher.WatcherType.Data, true, (rc, asked, context) -> {}, null);
    }

    /** Blocks for a moment: call it outside the strand. */
    void close() {
        try {
            handle.close();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private <T> void answer(Reply<T> reply, int rc, T value, Stat stat) {
        strand.run(() -> reply.accept(Code.get(rc), value, stat));
    }

    /** An answer, whose value and stat may be used only if the code is {@code OK}. */
    interface Reply<T> {
        void accept(Code code, T value, Stat stat);
    }
}
