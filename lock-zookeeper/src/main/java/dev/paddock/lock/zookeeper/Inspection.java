package dev.paddock.lock.zookeeper;

import dev.paddock.lock.LockStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.data.Stat;

/** Reads a name's queue as the leader has it, for a query that fails at the first error. */
final class Inspection {
    final Directory directory;
    private final CompletableFuture<?> query;

    Inspection(Directory directory, CompletableFuture<?> query) {
        this.directory = directory;
        this.query = query;
    }

    void status(CompletableFuture<LockStatus> result) {
        readQueue((queue, generation) -> {
            List<QueueNode> granted =
                    queue.stream().filter(QueueNode::isGranted).toList();
            List<LockStatus.Holder> holders = new ArrayList<>();
            readEach(
                    granted,
                    (node, data, stat) -> holders.add(new LockStatus.Holder(
                            Layout.owner(data).process(), Instant.ofEpochMilli(stat.getCtime()), node.exclusive())),
                    () -> result.complete(new LockStatus(holders, queue.size() - granted.size())));
        });
    }

    /** Gives the queue and the directory's {@code czxid}, within which sequence numbers are unique. */
    void readQueue(BiConsumer<List<QueueNode>, Long> then) {
        directory.listFresh((code, children, stat) -> {
            if (query.isDone()) {
                return;
            }
            switch (code) {
                case OK -> then.accept(directory.queue(children), stat.getCzxid());
                case NONODE -> then.accept(List.of(), 0L);
                default -> fail(Failures.of(code, directory.path));
            }
        });
    }

    /** Reads those of the nodes that still exist, and then goes on. */
    void readEach(List<QueueNode> nodes, NodeReader reader, Runnable then) {
        if (nodes.isEmpty()) {
            then.run();
        }
        for (int i = 0; i < nodes.size(); i++) {
            QueueNode node = nodes.get(i);
            boolean last = i == nodes.size() - 1;
            directory.session.read(directory.child(node.name()), null, (code, data, stat) -> {
                ifFound(() -> reader.read(node, data, stat)).accept(code);
                if (last && !query.isDone()) {
                    then.run();
                }
            });
        }
    }

    /** A reply that acts on success, lets a missing node pass, and fails the query otherwise. */
    Consumer<Code> ifFound(Runnable action) {
        return code -> {
            if (code == Code.OK) {
                action.run();
            } else if (code != Code.NONODE) {
                fail(Failures.of(code, directory.path));
            }
        };
    }

    void fail(Exception cause) {
        query.completeExceptionally(cause);
    }

    interface NodeReader {
        void read(QueueNode node, byte[] data, Stat stat);
    }
}
