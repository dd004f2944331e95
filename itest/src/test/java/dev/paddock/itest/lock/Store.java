package dev.paddock.itest.lock;

import dev.paddock.lock.LockService;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.Server;
import dev.paddock.testbed.ZooKeeperServer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** One test's namespace on a shared server. It closes what it opens. */
abstract class Store implements AutoCloseable {
    final String namespace = "t" + UUID.randomUUID().toString().substring(0, 13).replace("-", "");
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    abstract Server server();

    abstract String uri(String base, Duration lease);

    /** What the store keeps for particular names, as opposed to the namespace's fixed records. */
    abstract List<String> leftovers();

    int connectionsForAHundredThousandNames() {
        return 2;
    }

    String uri(Duration lease) {
        return uri(server().uri(), lease);
    }

    LockService open(Duration lease) {
        return own(LockService.open(uri(lease)));
    }

    LockService open(FaultProxy proxy, Duration lease) {
        return own(LockService.open(uri(server().uri(proxy), lease)));
    }

    FaultProxy proxy() {
        return own(server().proxy());
    }

    <T extends AutoCloseable> T own(T resource) {
        opened.push(resource);
        return resource;
    }

    @Override
    public void close() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    static final class Redis extends Store {
        @Override
        RedisServer server() {
            return RedisServer.shared();
        }

        @Override
        String uri(String base, Duration lease) {
            return base + "?namespace=" + namespace + "&lease=" + lease.toMillis() + "ms";
        }

        /** Every key of a name expires; the namespace's records do not. */
        @Override
        List<String> leftovers() {
            return keys().stream()
                    .filter(key -> server().number("PTTL", key) >= 0)
                    .toList();
        }

        List<String> keys() {
            return server().keys("*" + namespace + "*");
        }
    }

    static final class ZooKeeper extends Store {
        @Override
        ZooKeeperServer server() {
            return ZooKeeperServer.shared();
        }

        @Override
        String uri(String base, Duration lease) {
            return base + "/" + namespace + "?lease=" + lease.toMillis() + "ms";
        }

        /** A session that held them all could not be closed: see {@code jute.maxbuffer}. */
        @Override
        int connectionsForAHundredThousandNames() {
            return 8;
        }

        @Override
        List<String> leftovers() {
            String path = "/" + namespace;
            return Stream.concat(server().znodes(path).stream(), server().watches(path).stream())
                    .toList();
        }
    }
}
