package dev.paddock.lock.zookeeper;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes a released claim's node, and tries until the server answers. That goes on across sessions: a session that
 * the client has given up may live on at the server, and a new leader even renews it.
 *
 * <p>If the reply to a create was lost, the node is sought by the claim's id. The new connection may lead to a lagging
 * follower, so a write goes first. By then the leader has either ordered the create or will refuse it, as coming from
 * a server that the session has left.
 */
final class Removal {
    private static final Logger LOG = LoggerFactory.getLogger(Removal.class);

    private final Directory directory;
    private final Session session;
    private final NodeClaim claim;
    private final CompletableFuture<Void> done;

    Removal(Directory directory, NodeClaim claim, CompletableFuture<Void> done) {
        this.directory = directory;
        this.session = directory.session;
        this.claim = claim;
        this.done = done;
    }

    void start(@Nullable String node, boolean inDoubt) {
        if (inDoubt) {
            search();
        } else if (node == null) {
            finish(Code.OK);
        } else if (directory.isLastOut()) {
            deleteWithDirectory(directory.child(node));
        } else {
            delete(directory.child(node));
        }
    }

    private void search() {
        directory.listFresh((code, children, stat) -> {
            directory.observe(code, stat);
            if (code == Code.OK) {
                start(
                        children.stream()
                                .filter(child -> child.startsWith(claim.id()))
                                .findAny()
                                .orElse(null),
                        false);
            } else {
                finishOrRetry(code, this::search);
            }
        });
    }

    private void delete(String path) {
        session.delete(path, code -> finishOrRetry(code, () -> delete(path)));
    }

    private void deleteWithDirectory(String path) {
        session.writes.add(new GroupCommit.Entry() {
            @Override
            public List<Op> ops() {
                return List.of(Op.delete(path, -1), Op.delete(directory.path, -1));
            }

            @Override
            public void answered(Code code, List<OpResult> results) {
                if (code == Code.OK) {
                    directory.setSweepable(false);
                }
                if (code == Code.OK || code == Code.NONODE || Failures.isTransient(code)) {
                    finishOrRetry(code, () -> deleteWithDirectory(path));
                } else {
                    directory.markContended();
                    delete(path);
                }
            }
        });
    }

    private void finishOrRetry(Code code, Runnable retry) {
        if (Failures.isTransient(code)) {
            directory.store.strand.later(NodeClaim.RETRY_MILLIS, retry);
        } else {
            finish(code);
        }
    }

    private void finish(Code code) {
        directory.remove(claim);
        if (code == Code.OK || code == Code.NONODE) {
            done.complete(null);
        } else {
            Exception refusal = Failures.refusal(code, directory.path);
            LOG.error("A released lock stays taken until its ZooKeeper session ends", refusal);
            done.completeExceptionally(refusal);
        }
    }
}
