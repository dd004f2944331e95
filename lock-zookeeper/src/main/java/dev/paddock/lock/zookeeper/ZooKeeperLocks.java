package dev.paddock.lock.zookeeper;

import dev.paddock.lock.LockService;
import dev.paddock.lock.spi.LockSettings;
import java.time.Duration;
import java.util.Objects;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.utils.ZKPaths;

/**
 * Builds a {@link LockService} on the application's own Curator client. The locks use its session, credentials, chroot,
 * namespace and ACL provider, and its session timeout sets the lease. Closing the service leaves the client open.
 */
public final class ZooKeeperLocks {
    private final CuratorFramework curator;
    private String basePath = Layout.DEFAULT_BASE;
    private LockSettings settings = LockSettings.DEFAULT;

    private ZooKeeperLocks(CuratorFramework curator) {
        this.curator = curator;
    }

    /** Starts a builder. The client must be started before {@link #build()}. */
    public static ZooKeeperLocks builder(CuratorFramework curator) {
        return new ZooKeeperLocks(Objects.requireNonNull(curator, "curator is null: give a started CuratorFramework"));
    }

    /** The node that the locks live under, inside the client's namespace. The default is {@code /paddock/locks}. */
    public ZooKeeperLocks basePath(String basePath) {
        this.basePath = Layout.basePath(Objects.requireNonNull(basePath, "basePath is null: give one such as /locks"));
        return this;
    }

    /** How long ZooKeeper may take to answer. The default is 1 s. */
    public ZooKeeperLocks timeout(Duration timeout) {
        settings = settings.withTimeout(timeout);
        return this;
    }

    /**
     * Creates the base path if it is missing, and opens the service.
     *
     * @throws dev.paddock.lock.LockUnavailableException if ZooKeeper does not answer
     * @throws dev.paddock.lock.LockException if the client may not create or read the base path
     */
    public LockService build() {
        Connector connector = new CuratorConnector(curator);
        String base = ZKPaths.makePath(curator.getNamespace(), basePath);
        return LockService.of(ZooKeeperStore.open(connector, base, settings.timeout()));
    }
}
