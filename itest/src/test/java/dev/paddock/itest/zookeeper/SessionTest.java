package dev.paddock.itest.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.Hold;
import dev.paddock.testbed.ZooKeeperServer;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Nodes and replies that go missing on a single server. */
class SessionTest extends ZooKeeperFixture {
    @Test
    void aWaiterWhoseNodeIsDeletedQueuesAgain() throws Exception {
        Lease holder = open().lock("a").acquire(PATIENCE);
        CompletableFuture<Lease> waiter = open().lock("a").acquireAsync(PATIENCE);
        awaitNodes("a", 2);

        observer().delete(nodes("a").get(1), -1);
        awaitNodes("a", 2);
        assertThat(waiter).isNotDone();

        holder.close();
        result(waiter).close();
        awaitNothingLeft();
    }

    @Test
    void aDowngradeWhoseReplyIsLostKeepsItsPlace() throws Exception {
        FaultProxy proxy = proxy();
        Lease writing = open(proxy).readWriteLock("a").writeLock().acquire(PATIENCE);
        CompletableFuture<Lease> writer = open().lock("a").acquireAsync(PATIENCE);
        awaitNodes("a", 2);

        Hold lost = proxy.dropReplyTo(request -> request.contains("__READ__"));
        Lease reading = writing.downgrade();
        lost.awaitHeld();
        // Only a renewal names the read node without the write node.
        try (Hold renewal =
                proxy.holdRequest(request -> request.contains("__READ__") && !request.contains("__WRIT__"))) {
            renewal.awaitHeld();
        }

        assertThat(reading.isValid()).isTrue();
        assertThat(nodes("a").get(0)).endsWith("__READ__0000000000");
        assertThat(writer).isNotDone();
        reading.close();
        result(writer).close();
        awaitNothingLeft();
    }

    @Test
    void aReleaseDuringADowngradeOfUnknownOutcomeLeavesNothing() throws Exception {
        FaultProxy proxy = proxy();
        LockService locks = closing(LockService.open(server().uri(proxy) + base + "?lease=60s"));
        Lease writing = locks.readWriteLock("a").writeLock().acquire(PATIENCE);
        Hold reply = proxy.holdReplyTo(request -> request.contains("__READ__"));
        CompletableFuture<Void> released =
                CompletableFuture.runAsync(() -> writing.downgrade().closeAsync());
        reply.awaitHeld();
        result(released);

        reply.drop();
        awaitNothingLeft();
    }

    @Test
    void aRevokedWriterCannotEscapeByDowngrading() throws Exception {
        Lease writing =
                open(server().address(), "60s").readWriteLock("a").writeLock().acquire(PATIENCE);
        String node = nodes("a").get(0);
        observer().setData(node, observer().getData(node, false, null), -1);

        result(writing.downgrade().lost());
        awaitNothingLeft();
    }

    @Test
    void aCutOffHolderIsRemovedByForceOnlyOnceItIsInvalid() throws Exception {
        FaultProxy proxy = proxy();
        Lease holder = open(proxy.address(), "3s").lock("a").acquire(PATIENCE);
        LockService operator = open(server().address(), "1s");
        CompletableFuture<Boolean> validAtNextGrant =
                open().lock("a").acquireAsync(PATIENCE).thenApply(lease -> holder.isValid());
        awaitNodes("a", 2);
        proxy.stall();

        assertThat(operator.forceRelease("a")).isTrue();
        assertThat(result(validAtNextGrant)).isFalse();
        proxy.resume();
    }

    @Test
    void aServiceOutlivesItsServersData() throws Exception {
        ZooKeeperServer own = closing(ZooKeeperServer.start());
        LockService locks = open(own.address(), "2s");
        Lease before = locks.lock("a").acquire(PATIENCE);

        own.restartEmpty();

        result(before.lost());
        assertThat(locks.lock("a").acquire(PATIENCE).isValid()).isTrue();
    }
}
