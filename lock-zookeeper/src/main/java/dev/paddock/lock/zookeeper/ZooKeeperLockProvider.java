package dev.paddock.lock.zookeeper;

import dev.paddock.lock.spi.LockProvider;
import dev.paddock.lock.spi.LockStore;
import dev.paddock.lock.spi.LockUri;
import java.util.Set;

/**
 * Opens {@code zookeeper://[user:password@]host[:port][,host...][/base]}. Public only for {@link
 * java.util.ServiceLoader}.
 */
public final class ZooKeeperLockProvider implements LockProvider {
    /** Called by {@link java.util.ServiceLoader}. */
    public ZooKeeperLockProvider() {}

    @Override
    public Set<String> schemes() {
        return Set.of("zookeeper");
    }

    @Override
    public LockStore open(LockUri uri) {
        uri.allowOptions();
        String path = uri.path();
        String base = path.isEmpty() || path.equals("/") ? Layout.DEFAULT_BASE : Layout.basePath(path);
        return ZooKeeperStore.open(new UriConnector(uri), base, uri.settings().timeout());
    }
}
