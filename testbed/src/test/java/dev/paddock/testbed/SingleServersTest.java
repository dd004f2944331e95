package dev.paddock.testbed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.UncheckedIOException;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;

class SingleServersTest {
    @Test
    void redisKeepsWhatItSavedAcrossRestarts() {
        try (RedisServer redis = RedisServer.start("--requirepass", "secret")) {
            assertThat(redis.version()).matches("(Redis|Valkey) \\d+\\..*");
            redis.command("SET", "saved", 1);
            redis.restart();
            redis.command("SET", "unsaved", 2);
            redis.freeze();
            redis.thaw();
            redis.kill();
            assertThatThrownBy(() -> redis.command("PING")).isInstanceOf(UncheckedIOException.class);
            redis.restart();
            assertThat(redis.keys("*")).containsExactly("saved");
            redis.restartEmpty();
            assertThat(redis.number("DBSIZE")).isZero();
        }
    }

    @Test
    void badArgumentFailsWithTheServersWords() {
        assertThatThrownBy(() -> RedisServer.startLocal("--no-such-setting", "1"))
                .hasMessageContaining("no-such-setting");
    }

    @Test
    void zooKeeperShowsNodesAndWatchesAndExpiresSessions() throws Exception {
        try (ZooKeeperServer server = ZooKeeperServer.start();
                ZooKeeper client = new ZooKeeper(server.address(), 60_000, event -> {})) {
            assertThat(server.version()).matches("ZooKeeper 3\\.\\d+\\.\\d+");
            client.create("/a", new byte[0], Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
            client.create("/a/b", new byte[0], Ids.OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL);
            client.exists("/a/b", true);
            assertThat(client.getSessionTimeout()).isEqualTo(60_000);
            assertThat(server.watches("/a")).containsExactly("/a/b");
            assertThat(server.watchCount()).isOne();

            server.expireSession(server.ephemerals("/").get("/a/b"));
            server.restart();
            assertThat(server.znodes("/")).containsExactly("/a");
            server.restartEmpty();
            assertThat(server.znodes("/")).isEmpty();
        }
    }
}
