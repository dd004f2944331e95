package dev.paddock.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.paddock.lock.spi.LockUri;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.client.StaticHostProvider;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.data.ACL;

/** Opens sessions of the store's own. With credentials, only their owner may touch the nodes it creates. */
final class UriConnector implements Connector {
    /** Bounds synchronous requests, of which closing a session is the only one. */
    private static final String CLOSE_MILLIS = "200";

    private final String hosts;
    private final List<InetSocketAddress> addresses;
    private final String credentials;
    private final int sessionMillis;

    UriConnector(LockUri uri) {
        hosts = String.join(",", uri.hosts());
        addresses = parse(hosts);
        credentials = uri.userInfo();
        sessionMillis = (int) uri.settings().lease().toMillis();
        if (!credentials.isEmpty() && credentials.indexOf(':') < 1) {
            throw new IllegalArgumentException(
                    "Digest authentication needs a user and a password: write zookeeper://user:password@host:2181");
        }
    }

    @Override
    public String connectString() {
        return hosts;
    }

    @Override
    public ZooKeeper connect() throws IOException {
        ZKClientConfig config = new ZKClientConfig();
        config.setProperty(ZKClientConfig.ZOOKEEPER_REQUEST_TIMEOUT, CLOSE_MILLIS);
        HostProvider servers = new ShortPause(new StaticHostProvider(addresses));
        // The client names its two threads after the one that creates it.
        Thread thread = Thread.currentThread();
        String name = thread.getName();
        thread.setName(Strand.THREAD_NAME);
        try {
            ZooKeeper handle = new ZooKeeper(hosts, sessionMillis, event -> {}, false, servers, config);
            if (!credentials.isEmpty()) {
                handle.addAuthInfo("digest", credentials.getBytes(UTF_8));
            }
            return handle;
        } finally {
            thread.setName(name);
        }
    }

    @Override
    public List<ACL> acl(String path) {
        return credentials.isEmpty() ? ZooDefs.Ids.OPEN_ACL_UNSAFE : ZooDefs.Ids.CREATOR_ALL_ACL;
    }

    @Override
    public AtomicLong ephemeralBytes() {
        return new AtomicLong();
    }

    @Override
    public boolean ownsSessions() {
        return true;
    }

    @Override
    public boolean isClosed() {
        return false;
    }

    @SuppressWarnings("UnusedException") // A malformed host may be part of a password.
    private static List<InetSocketAddress> parse(String hosts) {
        if (hosts.isEmpty()) {
            throw new IllegalArgumentException("The lock URI names no host: write zookeeper://host:2181");
        }
        try {
            return new ConnectStringParser(hosts).getServerAddresses();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "The lock URI has a malformed host or port: write zookeeper://host1:2181,host2:2181");
        }
    }

    /** Drops the second that the client would sleep after each round of servers, on top of its random pause. */
    private record ShortPause(HostProvider servers) implements HostProvider {
        @Override
        public InetSocketAddress next(long spinDelay) {
            return servers.next(0);
        }

        @Override
        public int size() {
            return servers.size();
        }

        @Override
        public void onConnected() {
            servers.onConnected();
        }

        @Override
        public boolean updateServerList(Collection<InetSocketAddress> addresses, InetSocketAddress current) {
            return servers.updateServerList(addresses, current);
        }
    }
}
