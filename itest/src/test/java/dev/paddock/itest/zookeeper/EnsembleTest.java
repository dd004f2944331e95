package dev.paddock.itest.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.Hold;
import dev.paddock.testbed.ZooKeeperEnsemble;
import dev.paddock.testbed.ZooKeeperServer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Three servers. The observer sits on the leader. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class EnsembleTest extends ZooKeeperFixture {
    private static ZooKeeperEnsemble ensemble;

    @BeforeAll
    static void startEnsemble() {
        ensemble = ZooKeeperEnsemble.start();
    }

    @AfterAll
    static void stopEnsemble() {
        ensemble.close();
    }

    @AfterEach
    void heal() {
        ensemble.heal();
    }

    @Override
    ZooKeeperServer server() {
        return ensemble.leader();
    }

    @Test
    void aHolderOnACutOffFollowerTurnsInvalidBeforeTheNextGrant() throws Exception {
        ZooKeeperServer follower = ensemble.followers().get(0);
        LockService cutOff = open(follower.address(), "3s");
        Lease holder = cutOff.lock("a").acquire(PATIENCE);
        CompletableFuture<Lease> next = open().lock("a").acquireAsync(PATIENCE);
        CompletableFuture<Boolean> validAtNextGrant = next.thenApply(lease -> holder.isValid());
        awaitNodes("a", 2);

        ensemble.cutOff(follower);

        assertThat(result(validAtNextGrant)).isFalse();
        result(holder.lost());
        ensemble.heal();
        result(next).close();
        assertThat(cutOff.lock("a").acquire(PATIENCE).fencingToken())
                .isGreaterThan(result(next).fencingToken());
    }

    @Test
    void anExpiredHolderIsToldAndGoesOnInANewSession() throws Exception {
        LockService locks = open(ensemble.connectString(), "60s");
        Lease lease = locks.lock("a").acquire(PATIENCE);
        awaitNodes("a", 1);
        long session = sessionOf(nodes("a").get(0));

        server().expireSession(session);

        result(lease.lost());
        Lease again = locks.lock("a").acquire(PATIENCE);
        assertThat(again.fencingToken()).isGreaterThan(lease.fencingToken());
        assertThat(sessionOf(nodes("a").get(0))).isNotEqualTo(session);
        again.close();
        awaitNothingLeft();
    }

    @Test
    void anExpiredWaiterQueuesAgainAtTheBack() throws Exception {
        Lease holder = open().lock("a").acquire(PATIENCE);
        CompletableFuture<Lease> expired =
                open(ensemble.connectString(), "10s").lock("a").acquireAsync(PATIENCE);
        awaitNodes("a", 2);
        CompletableFuture<Lease> behind = open().lock("a").acquireAsync(PATIENCE);
        awaitNodes("a", 3);

        server().expireSession(sessionOf(nodes("a").get(1)));
        holder.close();

        Lease second = result(behind);
        awaitNodes("a", 2);
        assertThat(expired).isNotDone();
        second.close();
        assertThat(result(expired).fencingToken()).isGreaterThan(second.fencingToken());
    }

    @ParameterizedTest(name = "name in use: {0}, session expires: {1}")
    @CsvSource({"false,false", "false,true", "true,false", "true,true"})
    void aLostCreateReplyLeavesOneNodeAfterMovingToALaggingFollower(boolean inUse, boolean expire) throws Exception {
        ZooKeeperServer follower = ensemble.followers().get(0);
        List<Lease> readers =
                inUse ? List.of(open().readWriteLock("a").readLock().acquire(PATIENCE)) : List.of();
        FaultProxy proxy = proxy();
        LockService locks = open(proxy.address(), "60s");
        locks.lock("session").acquire(PATIENCE);
        long oldSession = sessionOf(nodes("session").get(0));
        eventually(() -> assertThat(follower.metric("zk_znode_count")).isEqualTo(server().metric("zk_znode_count")));
        ensemble.cutOff(follower);

        // Only the multi for an unused name names the directory before the node.
        Hold reply = proxy.holdReplyTo(
                request -> request.contains("__READ__") && inUse != request.matches("(?s).*/a\0.*__READ__.*"));
        CompletableFuture<Lease> asked = locks.readWriteLock("a").readLock().acquireAsync(PATIENCE);
        reply.awaitHeld();
        awaitNodes("a", readers.size() + 1);
        proxy.retarget(follower.port());
        reply.drop();
        eventually(() -> assertThat(proxy.connectionsAccepted()).isGreaterThan(1));
        if (expire) {
            server().expireSession(oldSession);
        }
        ensemble.heal();

        Lease lease = result(asked);
        readers.forEach(Lease::close);
        awaitNodes("a", 1);
        String node = nodes("a").get(0);
        assertThat(observer().exists(node, false).getCzxid() * 64).isEqualTo(lease.fencingToken());
        assertThat(sessionOf(node) == oldSession).isEqualTo(!expire);
        locks.close();
        awaitNothingLeft();
    }

    @Test
    void aCreateThatAFollowerDeliversAfterTheClientHasLeftMakesNoOrphan() throws Exception {
        ZooKeeperServer follower = ensemble.followers().get(0);
        FaultProxy proxy = closing(follower.proxy());
        LockService locks = open(proxy.address(), "60s");
        LockService witness = open(follower.address(), "60s");
        ensemble.cutOff(follower);
        CompletableFuture<Lease> asked = locks.lock("a").acquireAsync(PATIENCE);
        eventually(() -> assertThat(follower.metric("zk_outstanding_requests")).isNotEqualTo("0"));

        proxy.retarget(server().port());
        proxy.reset();
        result(asked).close();
        awaitNothingLeft();
        ensemble.heal();

        // This write follows the late one through the same follower.
        witness.lock("a").acquire(NO_WAIT).close();
        awaitNothingLeft();
    }

    @Test
    void sessionsWithMegabytesOfLocksEndWithoutHarmingTheFollowers() throws Exception {
        LockService locks = open(server().address(), "60s");
        String padding = "x".repeat(1000);
        List<Lease> leases = joinAll(
                IntStream.range(0, 2_200).mapToObj(i -> locks.lock(padding + i).acquireAsync(PATIENCE)));
        Set<Long> sessions = new HashSet<>();
        for (int i = 0; i < leases.size(); i += 50) {
            sessions.add(sessionOf(nodes(padding + i).get(0)));
        }
        List<String> electionsBefore = elections();

        sessions.forEach(server()::expireSession);

        for (Lease lease : leases) {
            result(lease.lost());
        }
        eventually(() ->
                assertThat(observer().exists(base, false).getNumChildren()).isZero());
        assertThat(elections()).isEqualTo(electionsBefore);
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void aHolderAndAWaiterOutliveTheLeader() throws Exception {
        FaultProxy viaLeader = proxy();
        ZooKeeperServer follower = ensemble.followers().get(0);
        LockService locks = open(viaLeader.address(), "40s");
        Lease holder = locks.lock("a").acquire(PATIENCE);
        CompletableFuture<Lease> waiter =
                open(ensemble.connectString(), "40s").lock("a").acquireAsync(PATIENCE.multipliedBy(2));
        eventually(() -> assertThat(locks.inspect("a").waiting()).isEqualTo(1));
        viaLeader.retarget(follower.port());

        ensemble.killLeader();

        Lease later = locks.lock("b").acquire(PATIENCE);
        assertThat(later.fencingToken() >> 38).as("the epoch").isGreaterThan(holder.fencingToken() >> 38);
        assertThat(holder.isValid()).isTrue();
        assertThat(waiter).isNotDone();
        holder.close();
        assertThat(result(waiter).fencingToken()).isGreaterThan(holder.fencingToken());
    }

    private static List<String> elections() {
        return ensemble.servers().stream()
                .map(member -> member.metric("zk_looking_count"))
                .toList();
    }
}
