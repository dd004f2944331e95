package dev.paddock.bench;

import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.RedisCluster;
import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.Server;
import dev.paddock.testbed.ZooKeeperServer;
import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;
import org.apache.zookeeper.ZKUtil;

/**
 * A running store.
 *
 * @param uri as Paddock opens it
 * @param address host and port of one server
 * @param commands how many it has run: on Redis with those inside scripts, on ZooKeeper a {@code multi} as one
 * @param wipe deletes all data
 */
record Store(Kind kind, String uri, String address, String version, LongSupplier commands, Runnable wipe) {
    enum Kind {
        REDIS,
        REDIS_CLUSTER,
        DISTANT_REDIS,
        ZOOKEEPER,
        DISTANT_ZOOKEEPER
    }

    private static final String[] IN_MEMORY = {"--save", "", "--appendonly", "no"};

    /** Starts the servers, or only a proxy in front of those that already run. */
    static Store start(Kind kind, Stores running, Scope scope) {
        return switch (kind) {
            case REDIS -> {
                RedisServer server = scope.own(RedisServer.startLocal(IN_MEMORY));
                yield redis(kind, server.uri(), List.of(server));
            }
            case REDIS_CLUSTER -> {
                RedisCluster cluster = scope.own(RedisCluster.start(IN_MEMORY));
                yield redis(kind, cluster.uri(), cluster.primaries());
            }
            case ZOOKEEPER -> zooKeeper(scope.own(ZooKeeperServer.startForked("-XX:TieredStopAtLevel=4", "-Xms1g")));
            case DISTANT_REDIS -> running.get(Kind.REDIS).behindDelay(kind, scope);
            case DISTANT_ZOOKEEPER -> running.get(Kind.ZOOKEEPER).behindDelay(kind, scope);
        };
    }

    boolean isCluster() {
        return kind == Kind.REDIS_CLUSTER;
    }

    String redisUri() {
        return "redis://" + address;
    }

    int port() {
        return Integer.parseInt(address.substring(address.indexOf(':') + 1));
    }

    private Store behindDelay(Kind distant, Scope scope) {
        FaultProxy proxy = scope.own(FaultProxy.to(port()));
        proxy.delay(Duration.ofNanos(500_000));
        return new Store(distant, uri.replace(address, proxy.address()), proxy.address(), version, commands, wipe);
    }

    private static Store redis(Kind kind, String uri, List<RedisServer> servers) {
        LongSupplier commands = () -> servers.stream()
                .mapToLong(server -> Long.parseLong(server.info("stats").get("total_commands_processed")))
                .sum();
        Server first = servers.get(0);
        Runnable wipe = () -> servers.forEach(server -> server.command("FLUSHALL", "SYNC"));
        return new Store(kind, uri, first.address(), first.version(), commands, wipe);
    }

    private static Store zooKeeper(ZooKeeperServer server) {
        LongSupplier requests = () -> Long.parseLong(server.metric("zk_packets_received"));
        Runnable wipe = () -> server.withClient(client -> {
            for (String child : client.getChildren("/", false)) {
                if (!child.equals("zookeeper")) {
                    ZKUtil.deleteRecursive(client, "/" + child, 1000);
                }
            }
            return true;
        });
        return new Store(Kind.ZOOKEEPER, server.uri() + "/locks", server.address(), server.version(), requests, wipe);
    }
}
