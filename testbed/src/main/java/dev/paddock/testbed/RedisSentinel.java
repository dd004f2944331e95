package dev.paddock.testbed;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A primary, a replica and one Sentinel that fails over in about a second, all local processes. */
public final class RedisSentinel implements AutoCloseable {
    /** The name under which the Sentinel knows the primary. */
    public static final String NAME = "main";

    private final List<RedisServer> servers;
    private final RedisServer sentinel;

    private RedisSentinel(String... args) {
        RedisServer primary = RedisServer.startLocal(args);
        servers = List.of(primary, primary.startReplica(args));
        int port = Ports.free();
        String config = """
                bind %1$s
                port %2$d
                sentinel monitor %3$s %1$s %4$d 1
                sentinel down-after-milliseconds %3$s 1000
                sentinel failover-timeout %3$s 3000
                """.formatted(Ports.HOST, port, NAME, primary.port())
                + primary.password()
                        .map(password -> "sentinel auth-pass " + NAME + " " + password + "\n")
                        .orElse("");
        sentinel = RedisServer.started(
                new ProcessHost(data -> {
                    Path file = data.resolve("sentinel.conf");
                    if (!Files.exists(file)) {
                        Files.writeString(file, config);
                    }
                    return new ProcessBuilder(RedisServer.program().toString(), file.toString(), "--sentinel");
                }),
                port);
        awaitReplica();
    }

    /** Starts the three. The arguments go to the two data servers; the Sentinel asks for no password. */
    public static RedisSentinel start(String... args) {
        return new RedisSentinel(args);
    }

    /** Returns {@code redis-sentinel://127.0.0.1:port#main}. Options go before the {@code #}. */
    public String uri() {
        return "redis-sentinel://" + sentinel.address() + "#" + NAME;
    }

    public RedisServer sentinel() {
        return sentinel;
    }

    /** Returns the server that the Sentinel names as primary now. */
    public RedisServer primary() {
        int port = Integer.parseInt(
                sentinel.list("SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME).get(1));
        return servers.get(servers.get(0).port() == port ? 0 : 1);
    }

    /** Returns the other data server, whether it runs or not. */
    public RedisServer replica() {
        return servers.get(1 - servers.indexOf(primary()));
    }

    /** Kills the primary, waits until the replica has taken over, and returns the new primary. */
    public RedisServer killPrimary() {
        RedisServer successor = replica();
        primary().kill();
        awaitPrimary(successor);
        return successor;
    }

    /** Waits until the Sentinel has promoted this server, after the primary was killed or frozen. */
    public void awaitPrimary(RedisServer successor) {
        Support.await(
                "the failover to " + successor.address(),
                () -> sentinel.list("SENTINEL", "MASTER", NAME).get(5).equals(Integer.toString(successor.port())));
    }

    /** Brings the former primary back as a replica, ready for the next failover. */
    public void restartReplica() {
        RedisServer replica = replica();
        replica.restart();
        replica.follow(primary());
        awaitReplica();
    }

    private void awaitReplica() {
        Support.await("the Sentinel to see a healthy replica", () -> {
            String replicas = String.valueOf(sentinel.command("SENTINEL", "REPLICAS", NAME));
            return replicas.contains("flags, slave,")
                    && replicas.contains("master-link-status, ok")
                    && !replicas.contains("down,")
                    && !replicas.contains("disconnected");
        });
    }

    @Override
    public void close() {
        sentinel.close();
        servers.forEach(RedisServer::close);
    }
}
