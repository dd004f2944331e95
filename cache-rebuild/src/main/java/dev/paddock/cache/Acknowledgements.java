package dev.paddock.cache;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The writer's side of the protocol in {@link NearLink}: it waits until each leased node has let go or run out. */
final class Acknowledgements {
    private static final int MESSAGE_BYTES = 16;

    /** The near caches of this process. A change reaches them directly. */
    final Set<Long> ownLeases = ConcurrentHashMap.newKeySet();

    private final Node node;
    private final RedisShard home;
    private final Map<Long, Ballot> ballots = new ConcurrentHashMap<>();

    Acknowledgements(Node node, RedisShard home) {
        this.node = node;
        this.home = home;
    }

    String channel(long writer) {
        return home.prefix + "acks-" + Long.toHexString(writer);
    }

    /** Starts to collect before the announcement is sent, since an acknowledgement can overtake its reply. */
    Ballot open(long announcement) {
        Ballot ballot = new Ballot(announcement);
        ballots.put(announcement, ballot);
        return ballot;
    }

    void send(long writer, long announcement, long lease) {
        home.publish(
                channel(writer),
                ByteBuffer.allocate(MESSAGE_BYTES)
                        .putLong(announcement)
                        .putLong(lease)
                        .array());
    }

    void receive(byte[] message) {
        ByteBuffer fields = ByteBuffer.wrap(message);
        Ballot ballot = message.length == MESSAGE_BYTES ? ballots.get(fields.getLong()) : null;
        if (ballot != null) {
            ballot.acknowledge(fields.getLong());
        }
    }

    /** The wait for one announcement. */
    final class Ballot {
        private final long announcement;
        private final CompletableFuture<Boolean> done = new CompletableFuture<>();

        // Guarded by this.
        private final Set<Long> acknowledged = new HashSet<>();
        private final Map<Long, Long> deadlines = new HashMap<>();
        private boolean counting;
        private long notBefore;
        private @Nullable Future<?> timer;

        private Ballot(long announcement) {
            this.announcement = announcement;
        }

        /** Waits for the leases that {@code ANNOUNCE} answered with. */
        CompletableFuture<?> await(byte[] answer) {
            ByteBuffer fields = ByteBuffer.wrap(answer);
            long receivedAt = System.nanoTime();
            double serverNow = fields.getDouble();
            double registryAge = Math.max(0, serverNow - fields.getDouble());
            synchronized (this) {
                // A lease that an earlier registry gave can last this long into a new one.
                notBefore = receivedAt + node.nearLease.toNanos() - (long) (registryAge * 1e6);
                while (fields.hasRemaining()) {
                    deadlines.put(fields.getLong(), receivedAt + (long) ((fields.getDouble() - serverNow) * 1e6));
                }
                deadlines.keySet().removeAll(ownLeases);
                deadlines.keySet().removeAll(acknowledged);
                counting = true;
            }
            count();
            return done;
        }

        private void acknowledge(long lease) {
            synchronized (this) {
                acknowledged.add(lease);
                if (!counting || deadlines.remove(lease) == null) {
                    return;
                }
            }
            count();
        }

        private void count() {
            long left;
            synchronized (this) {
                long now = System.nanoTime();
                left = notBefore - now;
                for (long deadline : deadlines.values()) {
                    left = Math.max(left, deadline - now);
                }
                cancelTimer();
                if (left > 0 && !node.threads.isStopped()) {
                    timer = node.threads.after(left, this::count);
                    return;
                }
            }
            if (left > 0) {
                done.completeExceptionally(Node.closedFailure());
            } else {
                done.complete(true);
            }
        }

        synchronized void close() {
            ballots.remove(announcement);
            cancelTimer();
        }

        private void cancelTimer() {
            if (timer != null) {
                timer.cancel(false);
            }
        }
    }
}
