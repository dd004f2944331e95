package dev.paddock.itest.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.lock.Lease;
import dev.paddock.lock.LockException;
import dev.paddock.lock.LockService;
import java.util.Arrays;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a {@code zookeeper://} URI can say, credentials included. */
class UriTest extends ZooKeeperFixture {
    @ParameterizedTest
    @ValueSource(strings = {"", "/"})
    void withoutAPathTheBaseIsTheDefault(String path) throws Exception {
        closing(LockService.open(server().uri() + path)).lock(base.substring(1)).acquire(PATIENCE);
        assertThat(observer().getChildren("/paddock/locks" + base, false)).hasSize(1);
    }

    @Test
    void aDeepBaseIsCreatedHoweverItIsTyped() throws Exception {
        String hosts = server().address() + " , " + server().address();
        closing(LockService.open(" ZooKeeper://" + hosts + base + "/x/y/?Lease=5s\n"))
                .lock("a")
                .acquire(PATIENCE);
        assertThat(nodes("x/y/a")).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({
        "zookeeper:///shop, names no host",
        "zookeeper://SERVER/a/../b, base path",
        "zookeeper://SERVER/a//b, base path",
        "zookeeper://SERVER?session=5s, Unknown option 'session'",
        "zookeeper://app:s3cret@127.0.0.1:port, malformed host or port",
        "zookeeper://app:s3cret, malformed host or port",
        "zookeeper://s3cret@SERVER, needs a user and a password"
    })
    void aBadUriSaysWhatIsWrongAndHidesThePassword(String uri, String message) {
        assertThatThrownBy(() -> LockService.open(uri.replace("SERVER", server().address())))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message)
                .satisfies(UriTest::hidesThePassword);
    }

    @Test
    void credentialsProtectEveryNodeAlsoInALaterSession() throws Exception {
        LockService locks = openAs("app:s3cret%2F:");
        Lease first = locks.lock("a").acquire(PATIENCE);
        CuratorFramework app = curator(builder -> builder.authorization("digest", "app:s3cret/:".getBytes(UTF_8)));
        server().expireSession(app.checkExists().forPath(onlyNode(app)).getEphemeralOwner());
        result(first.lost());

        locks.lock("a").acquire(PATIENCE);
        String node = onlyNode(app);
        for (String path : List.of(base, base + "/a", node)) {
            assertThat(app.getACL().forPath(path))
                    .extracting(acl -> acl.getId().getScheme())
                    .containsExactly("digest");
        }
        assertThatThrownBy(() -> observer().delete(node, -1)).isInstanceOf(KeeperException.NoAuthException.class);
        assertThat(openAs("app:s3cret%2F:").lock("a").tryAcquire(NO_WAIT)).isEmpty();
    }

    @Test
    void wrongOrMissingCredentialsAreRefusedOnOpening() {
        openAs("app:right");

        assertThatThrownBy(() -> openAs("app:s3cret"))
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContainingAll(base, "check the credentials")
                .satisfies(UriTest::hidesThePassword);
        assertThatThrownBy(this::open).isExactlyInstanceOf(LockException.class);
    }

    @Test
    void aBaseThatMayOnlyBeReadRefusesAtOnceButItsExistingLocksWork() throws Exception {
        CuratorFramework admin = curator();
        admin.create().creatingParentsIfNeeded().forPath(base + "/provided", new byte[0]);
        admin.setACL()
                .withACL(Arrays.asList(new ACL(ZooDefs.Perms.READ, ZooDefs.Ids.ANYONE_ID_UNSAFE)))
                .forPath(base);
        LockService locks = open();

        assertThatThrownBy(() -> locks.lock("a").acquire(PATIENCE.multipliedBy(100)))
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContainingAll(base + "/a", "ACLs");
        locks.lock("provided").acquire(NO_WAIT).close();
        assertThat(nodes("provided")).isEmpty();
    }

    private LockService openAs(String credentials) {
        return open(credentials + "@" + server().address(), "60s");
    }

    private String onlyNode(CuratorFramework client) throws Exception {
        return base + "/a/" + client.getChildren().forPath(base + "/a").get(0);
    }

    private static void hidesThePassword(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            assertThat(cause.toString()).doesNotContain("s3cret");
        }
    }
}
