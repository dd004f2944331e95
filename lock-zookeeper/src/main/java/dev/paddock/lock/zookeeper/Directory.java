package dev.paddock.lock.zookeeper;

import dev.paddock.lock.LockException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.data.Stat;

/**
 * This process's view of one name: its claims, one listing at a time on behalf of them all, and the directory node.
 *
 * <p>While nobody else is seen, the directory is created and deleted together with each claim's node. Once the name is
 * <em>contended</em> that would mostly fail, so the directory stays, and is swept away when it has been unused here for
 * a moment. Whoever leaves last succeeds in that. It is a container, so the server removes it after a crash.
 */
final class Directory implements Watcher {
    /** Keeps a listing well below {@code jute.maxbuffer}, beyond which a client drops its connection. */
    static final int MAX_QUEUE = 5_000;

    private static final long CALM_AFTER_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long SWEEP_MILLIS = 200;
    private static final long POLL_MILLIS = 1_000;

    final ZooKeeperStore store;
    final Session session;
    final String path;

    private final int nodeBytes;
    private final List<NodeClaim> claims = new ArrayList<>(1);
    private boolean contended;
    private long contendedAt;

    /** Whether the directory may exist, and holds no data of anyone's. */
    private boolean sweepable;

    private boolean listing;
    private boolean listAgain;
    private boolean pollScheduled;
    private boolean sweepScheduled;
    private boolean usedSinceScheduled;

    Directory(ZooKeeperStore store, Session session, String path) {
        this.store = store;
        this.session = session;
        this.path = path;
        this.nodeBytes = store.nodeBytes(path);
    }

    static LockException tooLong(String path) {
        return new LockException(
                MAX_QUEUE + " requests already hold or wait for " + path + ", and ZooKeeper cannot list many more: "
                        + "spread them over several names",
                null);
    }

    String child(String node) {
        return path + "/" + node;
    }

    void add(NodeClaim claim) {
        if (claims.size() >= MAX_QUEUE) {
            throw tooLong(path);
        }
        if (!contended && claims.stream().anyMatch(other -> !other.isReleased())) {
            session.writes.flush();
            markContended();
        }
        claims.add(claim);
        session.ephemeralBytes.addAndGet(nodeBytes);
        usedSinceScheduled = true;
    }

    void remove(NodeClaim claim) {
        claims.remove(claim);
        session.ephemeralBytes.addAndGet(-nodeBytes);
        tidy();
    }

    void failAll(Exception cause) {
        claims.forEach(claim -> claim.fail(cause));
    }

    boolean isContended() {
        return contended;
    }

    void markContended() {
        contended = true;
        contendedAt = System.nanoTime();
    }

    /** Whether a claim that leaves can expect to take the directory with it. */
    boolean isLastOut() {
        return sweepable && !contended;
    }

    void setSweepable(boolean sweepable) {
        this.sweepable = sweepable;
    }

    /** Notes what a listing says about the directory itself. */
    void observe(Code code, Stat stat) {
        if (code == Code.OK || code == Code.NONODE) {
            sweepable = code == Code.OK && stat.getDataLength() == 0;
        }
    }

    /**
     * Orders a listing. This process's released claims are left out though their nodes may linger: nobody holds them,
     * and a later claim must not find the name busy because of them.
     */
    List<QueueNode> queue(List<String> children) {
        Set<String> released =
                claims.stream().filter(NodeClaim::isReleased).map(NodeClaim::id).collect(Collectors.toSet());
        List<QueueNode> queue =
                QueueNode.queue(children, child -> !released.isEmpty() && released.contains(QueueNode.idOf(child)));
        if (queue.size() > 1) {
            markContended();
        }
        return queue;
    }

    /**
     * Lists the children as the leader has them. A write goes first, which unlike {@code sync} needs a quorum. It is a
     * check of the base, so that it can share a batch.
     */
    void listFresh(Session.Reply<List<String>> reply) {
        session.writes.add(new GroupCommit.Entry() {
            @Override
            public List<Op> ops() {
                return List.of(Op.check(store.base, -1));
            }

            @Override
            public void answered(Code code, List<OpResult> results) {
                if (code == Code.OK) {
                    session.list(path, null, reply);
                } else {
                    reply.accept(code, List.of(), new Stat());
                }
            }
        });
    }

    /** Lists the queue and tells each waiting claim its place. */
    void list() {
        if (listing) {
            listAgain = true;
            return;
        }
        listing = true;
        // A crowded permit needs any of the nodes ahead to go. Deleting its own node fires this watch too.
        boolean watched = claims.stream().anyMatch(NodeClaim::isCrowdedOut);
        session.list(path, watched ? this : null, (code, children, stat) -> {
            boolean again = listAgain;
            listing = false;
            listAgain = false;
            observe(code, stat);
            if (code == Code.OK || code == Code.NONODE) {
                place(code == Code.OK ? queue(children) : List.of());
                again |= !watched && claims.stream().anyMatch(NodeClaim::isCrowdedOut);
            } else if (Failures.isTransient(code)) {
                store.strand.later(NodeClaim.RETRY_MILLIS, this::listIfWaiting);
            } else {
                claims.stream().filter(NodeClaim::isQueued).forEach(claim -> claim.fail(code));
            }
            if (again) {
                list();
            }
            schedulePoll();
        });
    }

    @Override
    public void process(WatchedEvent event) {
        if (event.getType() != Event.EventType.None) {
            store.strand.run(() -> {
                claims.forEach(claim -> claim.watchFired(event.getPath()));
                listIfWaiting();
            });
        }
    }

    /** Deletes the directory if this process has no claim in it, and forgets it. */
    void sweepIfUnused() {
        if (!claims.isEmpty()) {
            return;
        }
        contended = false;
        if (!sweepable) {
            store.forget(this);
            return;
        }
        sweepable = false;
        session.delete(path, code -> {
            if (Failures.isTransient(code)) {
                sweepable = true;
                scheduleSweep();
            } else {
                tidy();
            }
        });
    }

    /** A listing follows each create that was answered before it, so a queued claim that it lacks is gone. */
    private void place(List<QueueNode> queue) {
        if (claims.size() == 1 && System.nanoTime() - contendedAt > CALM_AFTER_NANOS) {
            contended = false;
        }
        Map<String, NodeClaim> queued = new HashMap<>();
        claims.stream().filter(NodeClaim::isQueued).forEach(claim -> queued.put(claim.id(), claim));
        for (int i = 0; i < queue.size() && !queued.isEmpty(); i++) {
            NodeClaim claim = queued.remove(QueueNode.idOf(queue.get(i).name()));
            if (claim != null) {
                claim.placed(queue.get(i), i);
            }
        }
        queued.values().forEach(NodeClaim::vanished);
    }

    private void listIfWaiting() {
        if (claims.stream().anyMatch(NodeClaim::isQueued)) {
            list();
        }
    }

    /** Backs up the watches, and notices a deleted waiter. The more names wait, the rarer: 4,000 a second at most. */
    private void schedulePoll() {
        if (!pollScheduled && claims.stream().anyMatch(NodeClaim::isQueued)) {
            pollScheduled = true;
            store.strand.later(Math.max(POLL_MILLIS, ++store.polling / 4), () -> {
                store.polling--;
                pollScheduled = false;
                listIfWaiting();
            });
        }
    }

    private void tidy() {
        if (claims.isEmpty() && (contended || sweepable) && !store.isClosing()) {
            scheduleSweep();
        } else {
            sweepIfUnused();
        }
    }

    private void scheduleSweep() {
        if (!sweepScheduled) {
            sweepScheduled = true;
            usedSinceScheduled = false;
            store.strand.later(SWEEP_MILLIS, () -> {
                sweepScheduled = false;
                if (usedSinceScheduled) {
                    tidy();
                } else {
                    sweepIfUnused();
                }
            });
        }
    }
}
