package dev.paddock.lock.zookeeper;

import dev.paddock.lock.LockException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.curator.CuratorZookeeperClient;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.api.transaction.CuratorOp;
import org.apache.curator.framework.imps.CuratorFrameworkState;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.proto.CreateRequest;

/** Borrows the raw handle of a Curator client, whose own retries would reorder requests and cross sessions. */
final class CuratorConnector implements Connector {
    private static final Map<CuratorZookeeperClient, AtomicLong> EPHEMERAL_BYTES =
            Collections.synchronizedMap(new WeakHashMap<>());

    /** Without its namespace, which is already part of every path. */
    private final CuratorFramework curator;

    CuratorConnector(CuratorFramework curator) {
        if (curator.getState() != CuratorFrameworkState.STARTED) {
            throw new IllegalStateException(
                    "The CuratorFramework is " + curator.getState() + ": call its start() first, and keep it open");
        }
        this.curator = curator.usingNamespace(null);
    }

    @Override
    public String connectString() {
        return curator.getZookeeperClient().getCurrentConnectionString();
    }

    @Override
    public ZooKeeper connect() throws Exception {
        return curator.getZookeeperClient().getZooKeeper();
    }

    /** Curator hides its ACL provider, but applies it to an operation that is built and never sent. */
    @Override
    public List<ACL> acl(String path) {
        if (isClosed()) {
            throw new LockException("The lock service's CuratorFramework is closed: close it after the service", null);
        }
        try {
            CuratorOp create = curator.transactionOp().create().forPath(path, Layout.NO_DATA);
            return ((CreateRequest) create.get().toRequestRecord()).getAcl();
        } catch (Exception e) {
            throw new LockException("The CuratorFramework gave no ACL for " + path + ": " + e, e);
        }
    }

    @Override
    public AtomicLong ephemeralBytes() {
        return EPHEMERAL_BYTES.computeIfAbsent(curator.getZookeeperClient(), client -> new AtomicLong());
    }

    @Override
    public boolean ownsSessions() {
        return false;
    }

    @Override
    public boolean isClosed() {
        return curator.getState() == CuratorFrameworkState.STOPPED;
    }
}
