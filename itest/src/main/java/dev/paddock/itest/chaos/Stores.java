package dev.paddock.itest.chaos;

import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.ZooKeeperEnsemble;
import dev.paddock.testbed.ZooKeeperServer;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run's own servers: a Redis, and an ensemble of three if the locks are in ZooKeeper. */
final class Stores implements AutoCloseable {
    private static final String SIZE_SCRIPT = "local bytes = 0 for _, key in ipairs(redis.call('KEYS', '*')) do"
            + " bytes = bytes + (redis.call('MEMORY', 'USAGE', key) or 0) end return bytes";

    private final @Nullable ZooKeeperEnsemble ensemble;
    private final List<Links> links = new CopyOnWriteArrayList<>();
    private volatile RedisServer redis = RedisServer.startLocal();

    /** One seat's way to each server. */
    record Links(FaultProxy redis, List<FaultProxy> zooKeeper) {
        List<FaultProxy> all() {
            return Stream.concat(Stream.of(redis), zooKeeper.stream()).toList();
        }

        String cacheUri() {
            return "redis://" + redis.address();
        }

        String lockUri() {
            String servers = zooKeeper.stream().map(FaultProxy::address).collect(Collectors.joining(","));
            return (zooKeeper.isEmpty() ? cacheUri() : "zookeeper://" + servers + "/chaos") + "?lease="
                    + Settings.LEASE / Settings.MILLI + "ms";
        }
    }

    Stores(Backend backend) {
        ensemble = backend == Backend.ZOOKEEPER ? ZooKeeperEnsemble.start() : null;
    }

    RedisServer redis() {
        return redis;
    }

    ZooKeeperEnsemble ensemble() {
        return Objects.requireNonNull(ensemble);
    }

    Links newLinks() {
        List<FaultProxy> zooKeeper = new ArrayList<>();
        if (ensemble != null) {
            ensemble.servers().forEach(server -> zooKeeper.add(server.proxy()));
        }
        Links made = new Links(redis.proxy(), zooKeeper);
        if (links.size() % 2 == 1) {
            made.redis().delay(Duration.ofNanos(500_000)); // So far away that the worker's batches overlap.
        }
        links.add(made);
        return made;
    }

    /** Kills the primary, and gives its place behind every link to a replica that has been cut off for a while. */
    void failOver(long lag, Runnable beforeLoss) throws InterruptedException {
        RedisServer old = redis;
        RedisServer successor = RedisServer.startLocal();
        try (FaultProxy replication = old.proxy()) {
            successor.command("REPLICAOF", "127.0.0.1", replication.port());
            successor.awaitInSync();
            replication.stall();
            Crew.sleep(lag);
            beforeLoss.run();
            old.close();
        } finally {
            redis = successor;
        }
        successor.promote();
        links.forEach(seat -> seat.redis().retarget(successor.port()));
    }

    /** Leaves out what a server that is down cannot say. */
    void sample(Journal journal) {
        try {
            if (redis.isUp()) {
                journal.sample(Gauge.REDIS_KEYS, redis.number("DBSIZE"));
                journal.sample(Gauge.REDIS_KB, redis.number("EVAL", SIZE_SCRIPT, 0) / 1024);
            }
            if (ensemble != null && ensemble.servers().stream().allMatch(ZooKeeperServer::isUp)) {
                List<ZooKeeperServer> servers = ensemble.servers();
                journal.sample(Gauge.ZNODES, Long.parseLong(servers.get(0).metric("zk_znode_count")));
                journal.sample(
                        Gauge.WATCHES,
                        servers.stream().mapToLong(ZooKeeperServer::watchCount).sum());
            }
        } catch (UncheckedIOException | IllegalStateException faultBegan) {
            // The next sample follows shortly.
        }
    }

    @Override
    public void close() {
        links.forEach(seat -> seat.all().forEach(FaultProxy::close));
        redis.close();
        if (ensemble != null) {
            ensemble.close();
        }
    }
}
