package dev.paddock.itest.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockException;
import dev.paddock.lock.LockService;
import dev.paddock.lock.zookeeper.ZooKeeperLocks;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.Hold;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.api.ACLProvider;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;
import org.junit.jupiter.api.Test;

/** Locks on the application's own Curator client. */
class BuilderTest extends ZooKeeperFixture {
    @Test
    void theDocumentedExampleSharesAPathWithCuratorAndLeavesTheClientOpen() throws Exception {
        CuratorFramework curator = curator(builder -> builder.namespace(base.substring(1)));
        // doc: start
        LockService locks = ZooKeeperLocks.builder(curator).basePath("/locks").build();

        DistributedLock ours = locks.lock("order:42");
        InterProcessMutex theirs = new InterProcessMutex(curator, "/locks/order:42"); // the same lock
        // doc: end
        closing(locks);
        theirs.acquire();
        assertThat(ours.tryAcquire(NO_WAIT)).isEmpty();
        theirs.release();
        ours.acquire(PATIENCE);
        assertThat(nodes("locks/order:42")).hasSize(1);

        locks.close();
        eventually(() -> assertThat(curator.getChildren().forPath("/locks")).isEmpty());
    }

    @Test
    void aChrootAndANamespaceLeadToTheSameNodesAsAUri() throws Exception {
        curator().create().forPath(base);
        CuratorFramework curator = curator(
                builder -> builder.connectString(server().address() + base).namespace("ns"));
        LockService inside =
                closing(ZooKeeperLocks.builder(curator).basePath("/").build());
        LockService outside = closing(LockService.open(server().uri() + base + "/ns"));

        Lease first = inside.readWriteLock("a").writeLock().acquire(PATIENCE);
        assertThat(observer().exists(nodes("ns/a").get(0), false).getCzxid() * 64)
                .isEqualTo(first.fencingToken());
        CompletableFuture<Lease> second = outside.lock("a").acquireAsync(PATIENCE);
        awaitNodes("ns/a", 2);
        first.downgrade().close();
        result(second);
        CompletableFuture<Lease> third = inside.lock("a").acquireAsync(PATIENCE);
        eventually(() -> assertThat(server().watches(base)).hasSize(1));
        result(second).close();
        result(third).close();

        eventually(() -> assertThat(server().znodes(base)).containsExactly(base + "/ns"));
    }

    @Test
    void aMissingChrootIsNamed() {
        CuratorFramework curator = curator(builder -> builder.connectString(server().address() + base));
        assertThatThrownBy(ZooKeeperLocks.builder(curator)::build)
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContaining("chroot");
    }

    @Test
    void theAclProviderIsAskedAboutEachFullPath() throws Exception {
        ACLProvider onlyVault = new ACLProvider() {
            @Override
            public List<ACL> getDefaultAcl() {
                return ZooDefs.Ids.OPEN_ACL_UNSAFE;
            }

            @Override
            public List<ACL> getAclForPath(String path) {
                return path.startsWith(base + "/locks/vault") ? ZooDefs.Ids.CREATOR_ALL_ACL : null;
            }
        };
        CuratorFramework curator = curator(builder -> builder.namespace(base.substring(1))
                .authorization("digest", "app:secret".getBytes(UTF_8))
                .aclProvider(onlyVault));
        LockService locks =
                closing(ZooKeeperLocks.builder(curator).basePath(" locks/ ").build());

        for (String name : List.of("vault", "lobby")) {
            locks.lock(name).acquire(PATIENCE);
            String directory = "/locks/" + name;
            for (String path : List.of(
                    directory,
                    directory + "/" + curator.getChildren().forPath(directory).get(0))) {
                assertThat(curator.getACL().forPath(path))
                        .extracting(acl -> acl.getId().getScheme())
                        .containsExactly(name.equals("vault") ? "digest" : "world");
            }
        }
    }

    @Test
    void locksFollowCuratorIntoANewSessionAndRemoveTheOldOnesNodes() throws Exception {
        CuratorFramework curator = curator();
        LockService locks = locksOn(curator);
        Lease before = locks.lock("a").acquire(PATIENCE);

        // The server keeps the old session, and its node, for another minute.
        curator.getZookeeperClient().getZooKeeper().getTestable().injectSessionExpiration();

        result(before.lost());
        awaitNothingLeft();
        assertThat(locks.lock("a").acquire(PATIENCE).fencingToken()).isGreaterThan(before.fencingToken());
    }

    @Test
    void closingInAnOutageStillFreesTheLocksOnASessionThatLivesOn() throws Exception {
        FaultProxy proxy = proxy();
        CuratorFramework curator = curator(builder -> builder.connectString(proxy.address()));
        LockService locks = locksOn(curator);
        locks.lock("held").acquire(PATIENCE);
        long session = sessionOf(nodes("held").get(0));
        Hold reply = proxy.holdReplyTo(request -> request.contains("unanswered"));
        locks.lock("unanswered").acquireAsync(PATIENCE);
        reply.awaitHeld();
        proxy.refuse();

        locks.close();
        assertThat(observer().getChildren(base, false)).hasSize(2);
        proxy.accept();

        awaitNothingLeft();
        assertThat(curator.getZookeeperClient().getZooKeeper().getSessionId()).isEqualTo(session);
    }

    @Test
    void servicesOnOneClientTogetherHoldNoMoreThanItsSessionCanCloseWith() throws Exception {
        CuratorFramework curator = curator();
        List<LockService> services = List.of(locksOn(curator), locksOn(curator.usingNamespace(null)));
        String longName = "/".repeat(1000);
        List<Lease> leases = new ArrayList<>();

        assertThatThrownBy(() -> {
                    for (int i = 0; i < 1000; i++) {
                        leases.add(services.get(i % 2).lock(longName + i).acquire(PATIENCE));
                    }
                })
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContaining("zookeeper://");

        assertThat(leases).hasSizeBetween(390, 410).allMatch(Lease::isValid);
        leases.get(0).close();
        assertThat(services.get(1).lock("fits-again").acquire(PATIENCE).isValid())
                .isTrue();
    }

    @Test
    void aClientThatIsNotRunningIsNamed() throws Exception {
        CuratorFramework curator = closing(CuratorFrameworkFactory.newClient(server().address(), new RetryOneTime(1)));
        ZooKeeperLocks builder = ZooKeeperLocks.builder(curator).basePath(base);
        assertThatThrownBy(builder::build)
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("start()");

        curator.start();
        LockService locks = closing(builder.build());
        Lease lease = locks.lock("a").acquire(PATIENCE);
        curator.close();

        result(lease.lost());
        assertThatThrownBy(() -> locks.lock("a").acquire(PATIENCE))
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContaining("CuratorFramework is closed");
    }

    @Test
    void badSettingsAreRefused() {
        ZooKeeperLocks builder = ZooKeeperLocks.builder(curator());
        assertThatThrownBy(() -> builder.basePath(" ")).hasMessageContaining("base path is empty");
        assertThatThrownBy(() -> builder.timeout(Duration.ZERO)).hasMessageContaining("timeout");
        assertThatThrownBy(() -> ZooKeeperLocks.builder(null)).hasMessageContaining("curator is null");
    }

    private LockService locksOn(CuratorFramework curator) {
        return closing(ZooKeeperLocks.builder(curator).basePath(base).build());
    }
}
