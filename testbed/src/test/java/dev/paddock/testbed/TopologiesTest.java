package dev.paddock.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.net.Socket;
import java.net.URI;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT) // They mostly wait for elections.
class TopologiesTest {
    @Test
    void sentinelFailsOverAndBack() {
        try (RedisSentinel group = RedisSentinel.start("--requirepass", "secret")) {
            RedisServer first = group.primary();
            assertThat(group.killPrimary()).isNotSameAs(first).matches(RedisServer::isPrimary);
            group.restartReplica();
            assertThat(group.killPrimary()).isSameAs(first).matches(RedisServer::isPrimary);
        }
    }

    @Test
    void clusterMovesASlotAndReplacesAPrimary() {
        try (RedisCluster cluster = RedisCluster.startWithReplicas("--requirepass", "secret")) {
            int slot = cluster.slotOf("a");
            RedisServer first = cluster.ownerOf(slot);
            first.command("MSET", "{a}1", 1, "{a}2", 2);
            RedisServer second =
                    cluster.moveSlot(slot, () -> assertThat(first.keys("*")).hasSize(1));
            assertThat(second).isNotSameAs(first).isSameAs(cluster.ownerOf(slot));
            assertThat(second.list("MGET", "{a}1", "{a}2")).containsExactly("1", "2");

            assertThat(cluster.killPrimaryOf(slot)).isNotIn(first, second);
            assertThat(cluster.primaries()).hasSize(3);
        }
    }

    @Test
    void aclUserLogsInOverTls() throws Exception {
        try (RedisServer redis = RedisServer.startWithTls("--requirepass", "admin");
                Socket socket = Tls.context()
                        .getSocketFactory()
                        .createSocket(Ports.LOOPBACK, URI.create(redis.tlsUri()).getPort())) {
            redis.addUser("app", "secret", "+ping");
            socket.getOutputStream().write("AUTH app secret\r\nPING\r\nQUIT\r\n".getBytes(UTF_8));
            assertThat(socket.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("+OK\r\n+PONG\r\n");
        }
    }

    @Test
    void cutOffFollowerAnswersWithOldDataAndLeaderIsReplaced() throws Exception {
        try (ZooKeeperEnsemble ensemble = ZooKeeperEnsemble.start()) {
            ZooKeeperServer leader = ensemble.leader();
            ZooKeeperServer follower = ensemble.followers().get(0);
            try (ZooKeeper reader = new ZooKeeper(follower.address(), 60_000, event -> {})) {
                reader.exists("/", false);
                ensemble.cutOff(follower);
                leader.withClient(client -> client.create("/new", null, Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT));
                assertThat(reader.exists("/new", false)).isNull();
                ensemble.heal();
                await().until(() -> reader.exists("/new", false) != null);
            }
            assertThat(ensemble.killLeader()).isNotSameAs(leader);
            assertThat(ensemble.leader().znodes("/")).containsExactly("/new");
        }
    }
}
