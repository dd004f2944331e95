package dev.paddock.redis;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * What a server said about itself on the connection that carries a call. A connection is never resumed, so a restarted
 * or different server cannot answer under an earlier one's description.
 */
public final class Server {
    private final Map<String, String> info = new HashMap<>();
    private final long describedAt = System.nanoTime();
    private final String id;
    private final boolean replica;

    Server(String infoReply) {
        infoReply
                .lines()
                .map(line -> line.split(":", 2))
                .filter(pair -> pair.length == 2)
                .forEach(pair -> info.put(pair[0], pair[1]));
        replica = info("role").equals("slave");
        id = shorten(info("run_id")) + (wasPromoted() ? "-" + shorten(info("master_replid2")) : "");
    }

    /**
     * Names one term of one primary, the same for all clients, in at most 33 hexadecimal digits and dashes. It changes
     * with a restart and with each promotion, when writes may have been lost, and not when a replica attaches. Stored
     * beside data, it shows whether that data was written in this term.
     */
    public String id() {
        return id;
    }

    /** A field of {@code INFO} as of the last few seconds of use, or empty. */
    public String info(String field) {
        return info.getOrDefault(field, "");
    }

    /** Whether it continues the history of another primary. */
    public boolean wasPromoted() {
        return info("master_replid2").chars().anyMatch(digit -> digit != '0');
    }

    /** A {@link System#nanoTime()} by which the process had surely started. */
    public long startedBy() {
        // The uptime is a difference of whole seconds, so it can be nearly one too many.
        long seconds = Long.parseLong(info.getOrDefault("uptime_in_seconds", "0"));
        return describedAt - TimeUnit.SECONDS.toNanos(Math.max(0, seconds - 1));
    }

    boolean isReplica() {
        return replica;
    }

    @Override
    public String toString() {
        return id;
    }

    private static String shorten(String random) {
        return random.substring(0, Math.min(16, random.length()));
    }
}
