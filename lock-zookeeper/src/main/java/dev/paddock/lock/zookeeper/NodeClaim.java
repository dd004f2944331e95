package dev.paddock.lock.zookeeper;

import dev.paddock.lock.LockException;
import dev.paddock.lock.LockUnavailableException;
import dev.paddock.lock.spi.Claim;
import dev.paddock.lock.spi.ClaimListener;
import dev.paddock.lock.spi.ClaimRequest;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.data.ACL;
import org.jspecify.annotations.Nullable;

/**
 * One claim, as one ephemeral sequential node whose {@code czxid} is the grant number.
 *
 * <ul>
 *   <li><b>Found.</b> A {@code multi} creates the name's directory and the node. Success proves the name was unused,
 *       so the claim is granted with no listing.
 *   <li><b>Join.</b> If the directory exists, the node is created in it, with a listing right behind. The claim then
 *       watches the nearest conflicting node, and the queue is listed again when that changes.
 *   <li><b>Renew.</b> A quorum write checks that the node still has data version 0. Revoking raises the version. A grant
 *       dates from the create, since a listing shows neither a revocation nor an expiry that the server has missed.
 *   <li><b>Downgrade.</b> A {@code multi} swaps the node for a read node with the same sequence number.
 *   <li><b>Release.</b> See {@link Removal}.
 * </ul>
 */
final class NodeClaim implements Claim {
    /** The pause before a request is repeated. The client adds its own while it reconnects. */
    static final long RETRY_MILLIS = 20;

    private enum State {
        CREATING,
        QUEUED,
        GRANTED,
        OVER
    }

    private final ZooKeeperStore store;
    private final ClaimRequest request;
    private final ClaimListener listener;
    private final String id;
    private State state = State.CREATING;
    private @Nullable Directory directory;
    private @Nullable String node;
    private @Nullable String watched;
    private @Nullable CompletableFuture<Void> released;
    private long sentAt;
    private long czxid;
    private boolean crowdedOut;

    /** A request that may create a node is in flight. */
    private boolean writing;

    /** Such a request lost its reply. */
    private boolean inDoubt;

    NodeClaim(ZooKeeperStore store, ClaimRequest request, ClaimListener listener, String id) {
        this.store = store;
        this.request = request;
        this.listener = listener;
        this.id = id;
    }

    @Override
    public CompletionStage<Boolean> renew() {
        Renewal renewal = new Renewal();
        store.strand.submit(renewal::start);
        return renewal.held;
    }

    @Override
    public CompletionStage<Void> downgrade() {
        CompletableFuture<Void> done = new CompletableFuture<>();
        store.strand.submit(() -> swapForReadNode(done));
        return done;
    }

    @Override
    public CompletionStage<Void> release() {
        CompletableFuture<Void> done = new CompletableFuture<>();
        store.strand.submit(() -> {
            state = State.OVER;
            released = done;
            if (directory == null) {
                done.complete(null);
            } else if (!writing) {
                remove(done);
            }
        });
        return done;
    }

    String id() {
        return id;
    }

    boolean isQueued() {
        return state == State.QUEUED;
    }

    boolean isCrowdedOut() {
        return isQueued() && crowdedOut;
    }

    boolean isReleased() {
        return released != null;
    }

    void start(String path) {
        try {
            String nodePath = path + "/" + id + QueueNode.label(request.mode(), request.permits());
            Creation creation = new Creation(nodePath, store.connector.acl(path), store.connector.acl(nodePath));
            Directory joined = store.directoryForClaim(path);
            joined.add(this);
            directory = joined;
            if (joined.isContended()) {
                creation.join();
            } else {
                joined.session.writes.add(creation);
            }
        } catch (LockException e) {
            fail(e);
        }
    }

    /** Acts on a listing that shows this claim's node with so many ahead of it. */
    void placed(QueueNode place, int ahead) {
        String blocker = place.blocker();
        crowdedOut = place.crowded();
        if (!place.isGranted() && !request.queue()) {
            state = State.OVER;
            listener.busy();
        } else if (place.sequence() >= QueueNode.SEQUENCE_LIMIT) {
            fail(new LockUnavailableException(
                    "The sequence counter of " + directory().path + " is nearly used up. It restarts when that node is "
                            + "deleted, which happens by itself once it has no children and no data",
                    null));
        } else if (ahead >= Directory.MAX_QUEUE) {
            fail(Directory.tooLong(directory().path));
        } else if (place.isGranted()) {
            grant();
        } else {
            if (blocker != null) {
                watch(directory().child(blocker));
            }
            listener.busy();
        }
    }

    void watchFired(String path) {
        if (path.equals(watched)) {
            watched = null;
        }
    }

    void vanished() {
        fail(new LockUnavailableException("A lock node in " + directory().path + " was deleted or revoked", null));
    }

    void fail(Code code) {
        fail(Failures.of(code, directory().path));
    }

    void fail(Exception cause) {
        if (state != State.OVER) {
            state = State.OVER;
            if (cause instanceof LockException && !(cause instanceof LockUnavailableException)) {
                listener.refused(cause);
            } else {
                listener.failed(cause);
            }
        }
    }

    private void grant() {
        state = State.GRANTED;
        store.confirmedBy(directory().session);
        listener.granted(czxid, sentAt);
    }

    /** Reads the blocker, since {@code exists} would leave a watch on a node that is already gone. */
    private void watch(String blocker) {
        if (!blocker.equals(watched)) {
            watched = blocker;
            directory().session.read(blocker, directory, (code, data, stat) -> {
                if (code != Code.OK) {
                    watchFired(blocker);
                }
                if (code == Code.NONODE && isQueued()) {
                    directory().list();
                }
            });
        }
    }

    private void swapForReadNode(CompletableFuture<Void> done) {
        if (state != State.GRANTED) {
            done.complete(null);
            return;
        }
        String exclusive = Objects.requireNonNull(node);
        String shared = QueueNode.downgraded(exclusive);
        String path = directory().child(shared);
        Op create;
        try {
            create = Op.create(path, store.ownerData(), store.connector.acl(path), CreateMode.EPHEMERAL);
        } catch (LockException e) {
            done.completeExceptionally(e);
            return;
        }
        writing = true;
        directory().session.multi(List.of(create, Op.delete(directory().child(exclusive), 0)), (code, results) -> {
            // The read node exists already if an earlier try lost only its reply.
            boolean swapped = code == Code.OK || code == Code.NODEEXISTS;
            node = swapped ? shared : exclusive;
            inDoubt = Failures.isTransient(code);
            wrote();
            if (inDoubt) {
                store.strand.later(RETRY_MILLIS, () -> swapForReadNode(done));
                return;
            }
            if (code == Code.NONODE || code == Code.BADVERSION) {
                vanished();
            } else if (!swapped) {
                fail(code);
            }
            done.complete(null);
        });
    }

    /** Ends a write, and goes on with a release that had to wait for its outcome. */
    private void wrote() {
        if (writing && released != null) {
            remove(released);
        }
        writing = false;
    }

    private void remove(CompletableFuture<Void> done) {
        new Removal(directory(), this, done).start(node, inDoubt);
        if (watched != null) {
            directory().session.unwatch(watched);
        }
    }

    private Directory directory() {
        return Objects.requireNonNull(directory);
    }

    /** Makes the node, by founding the directory or joining it: each falls back on the other. */
    private final class Creation implements GroupCommit.Entry {
        private final String path;
        private final List<ACL> directoryAcl;
        private final List<ACL> acl;
        private boolean foundingRefused;

        Creation(String path, List<ACL> directoryAcl, List<ACL> acl) {
            this.path = path;
            this.directoryAcl = directoryAcl;
            this.acl = acl;
        }

        @Override
        public List<Op> ops() {
            if (!begin()) {
                return List.of();
            }
            return List.of(
                    Op.create(directory().path, Layout.NO_DATA, directoryAcl, CreateMode.CONTAINER),
                    Op.create(path, store.ownerData(), acl, CreateMode.EPHEMERAL_SEQUENTIAL));
        }

        @Override
        public void answered(Code code, List<OpResult> results) {
            if (code == Code.OK) {
                // A container's result always has a stat; the node's would lose it under a chroot.
                czxid = ((OpResult.CreateResult) results.get(0)).getStat().getCzxid();
                node = ZKPaths.getNodeFromPath(((OpResult.CreateResult) results.get(1)).getPath());
                directory().setSweepable(true);
            }
            if (!end(code)) {
                return;
            }
            switch (code) {
                case OK -> grant();
                case NODEEXISTS, NOAUTH -> {
                    foundingRefused = code == Code.NOAUTH;
                    directory().markContended();
                    join();
                }
                case NONODE -> restoreBase();
                default -> fail(code);
            }
        }

        void join() {
            if (!begin()) {
                return;
            }
            Session session = directory().session;
            session.create(path, store.ownerData(), acl, CreateMode.EPHEMERAL_SEQUENTIAL, (code, created, stat) -> {
                if (code == Code.OK) {
                    czxid = stat.getCzxid();
                    node = ZKPaths.getNodeFromPath(created);
                }
                if (!end(code)) {
                    return;
                }
                switch (code) {
                    case OK -> state = State.QUEUED;
                    case NONODE -> {
                        if (foundingRefused) {
                            fail(Code.NOAUTH);
                        } else {
                            session.writes.sendAlone(this);
                        }
                    }
                    default -> fail(code);
                }
            });
            directory().list();
        }

        private void restoreBase() {
            try {
                store.createBase(directory().session, code -> {
                    if (code == Code.OK) {
                        directory().session.writes.add(this);
                    } else {
                        fail(code);
                    }
                });
            } catch (LockException e) {
                fail(e);
            }
        }

        /** Returns whether the node is still wanted. */
        private boolean begin() {
            if (state == State.OVER) {
                wrote();
                return false;
            }
            writing = true;
            sentAt = System.nanoTime();
            return true;
        }

        /** Returns whether the node is still wanted. */
        private boolean end(Code code) {
            inDoubt = Failures.isTransient(code);
            wrote();
            return state != State.OVER;
        }
    }

    private final class Renewal implements GroupCommit.Entry {
        final CompletableFuture<Boolean> held = new CompletableFuture<>();
        private @Nullable String checked;

        void start() {
            if (state == State.GRANTED) {
                directory().session.renewals.add(this);
            } else {
                held.complete(false);
            }
        }

        @Override
        public List<Op> ops() {
            checked = node;
            if (state != State.GRANTED || checked == null) {
                held.complete(false);
                return List.of();
            }
            return List.of(Op.check(directory().child(checked), 0));
        }

        @Override
        public void answered(Code code, List<OpResult> results) {
            if (code == Code.NONODE && !Objects.equals(checked, node)) {
                start(); // A downgrade got in between.
            } else if (code == Code.NONODE && inDoubt) {
                store.strand.later(RETRY_MILLIS, this::start); // Or may have.
            } else if (code == Code.OK
                    || code == Code.NONODE
                    || code == Code.BADVERSION
                    || code == Code.SESSIONEXPIRED) {
                held.complete(code == Code.OK && state == State.GRANTED);
            } else {
                held.completeExceptionally(Failures.of(code, directory().path));
            }
        }
    }
}
