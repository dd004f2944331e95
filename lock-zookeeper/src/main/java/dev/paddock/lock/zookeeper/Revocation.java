package dev.paddock.lock.zookeeper;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.data.Stat;

/**
 * Takes a name from its present holders. Writing to a holder's node makes its next renewal fail. A node that is still
 * there one of its holder's leases later is deleted. Another library's holder gets one of this store's.
 *
 * <p>Holders are followed by sequence number, which a downgrade keeps.
 */
final class Revocation {
    private static final long POLL_MILLIS = 100;

    private final Inspection inspection;
    private final Directory directory;
    private final CompletableFuture<Boolean> result;
    private final Set<Long> holders;
    private final long generation;
    private final Map<String, Long> deleteAt = new HashMap<>();

    private Revocation(Inspection inspection, CompletableFuture<Boolean> result, Set<Long> holders, long generation) {
        this.inspection = inspection;
        this.directory = inspection.directory;
        this.result = result;
        this.holders = holders;
        this.generation = generation;
    }

    static void start(Inspection inspection, CompletableFuture<Boolean> result) {
        inspection.readQueue((queue, generation) -> {
            Set<Long> holders = queue.stream()
                    .filter(QueueNode::isGranted)
                    .map(QueueNode::sequence)
                    .collect(Collectors.toSet());
            new Revocation(inspection, result, holders, generation).advance(queue, generation);
        });
    }

    private void advance(List<QueueNode> queue, long currentGeneration) {
        List<QueueNode> left = queue.stream()
                .filter(node -> currentGeneration == generation && holders.contains(node.sequence()))
                .toList();
        if (left.isEmpty()) {
            finish(queue.isEmpty() && currentGeneration != 0);
            return;
        }
        for (QueueNode node : left) {
            Long deadline = deleteAt.get(node.name());
            if (deadline != null && System.nanoTime() - deadline >= 0) {
                directory.session.delete(directory.child(node.name()), inspection.ifFound(() -> {}));
            }
        }
        inspection.readEach(
                left.stream().filter(node -> !deleteAt.containsKey(node.name())).toList(),
                this::mark,
                () -> directory.store.strand.later(POLL_MILLIS, () -> inspection.readQueue(this::advance)));
    }

    private void mark(QueueNode node, byte[] data, Stat stat) {
        Duration wait =
                Layout.owner(data).lease().orElse(directory.store.settings().lease());
        directory.session.write(
                directory.child(node.name()),
                Layout.revokedData(data),
                inspection.ifFound(() -> deleteAt.put(node.name(), System.nanoTime() + wait.toNanos())));
    }

    /** A frozen holder cannot remove the directory that it leaves empty. */
    private void finish(boolean emptyDirectory) {
        if (emptyDirectory && !holders.isEmpty()) {
            directory.session.read(directory.path, null, (code, data, stat) -> {
                if (code == Code.OK && stat.getDataLength() == 0) {
                    directory.session.delete(directory.path, deleted -> result.complete(true));
                } else {
                    result.complete(true);
                }
            });
        } else {
            result.complete(!holders.isEmpty());
        }
    }
}
