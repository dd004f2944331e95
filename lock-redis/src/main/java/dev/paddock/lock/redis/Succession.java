package dev.paddock.lock.redis;

import dev.paddock.redis.Keys;
import dev.paddock.redis.Server;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What this client knows about the primaries of one hash tag. The ledger alone cannot show a change of primary when it
 * was lost along with the locks, nor how long ago the change was.
 */
final class Succession {
    private final Map<String, Long> firstSeen;
    private final boolean cluster;
    private final long leaseNanos;

    private @Nullable Server current;
    private byte[] id = {};
    private long lastAskedAt;
    private long primarySince;
    private boolean replaced;
    private boolean movable;

    /** {@code firstSeen} is shared by all tags: when each server was first used as a primary. */
    Succession(Map<String, Long> firstSeen, boolean cluster, Duration lease) {
        this.firstSeen = firstSeen;
        this.cluster = cluster;
        this.leaseNanos = lease.toNanos();
    }

    /** Adds the script's three arguments about the server that is about to run it. */
    synchronized void describe(Server server, List<byte[]> args) {
        long now = System.nanoTime();
        if (current == null || !current.id().equals(server.id())) {
            succeed(server, now);
        }
        lastAskedAt = now;
        boolean recently = replaced && now - primarySince < leaseNanos;
        args.add(id);
        args.add(Keys.bytes(TimeUnit.NANOSECONDS.toMillis(now - primarySince)));
        args.add(Keys.bytes((recently ? "R" : "") + (movable ? "M" : "")));
    }

    private void succeed(Server server, long now) {
        // A primary forgets its promotion an hour after its last replica has left, and is still the same primary.
        replaced = current != null && !current.id().startsWith(server.id());
        movable = cluster && !server.wasPromoted();
        primarySince = firstSeen.computeIfAbsent(server.id(), unseen -> now);
        // Uptime counts, unless the server has been a replica, or ran unrelated beside the primary it replaces.
        boolean ranBeside = replaced && !cluster && server.startedBy() - lastAskedAt < 0;
        if (!server.wasPromoted() && !ranBeside && server.startedBy() - primarySince < 0) {
            primarySince = server.startedBy();
        }
        current = server;
        id = Keys.bytes(server.id());
    }
}
