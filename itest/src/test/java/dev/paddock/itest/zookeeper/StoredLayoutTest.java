package dev.paddock.itest.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.lock.Lease;
import dev.paddock.lock.LockException;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockStatus;
import dev.paddock.lock.spi.LockSettings;
import dev.paddock.testbed.Ports;
import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Pins docs/formats.md: other releases and Curator share these nodes. */
class StoredLayoutTest extends ZooKeeperFixture {
    private static final String ID = "_c_[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}-";

    @Test
    void nodesHaveCuratorsNames() throws Exception {
        LockService locks = open();
        locks.lock("mutex").acquire(PATIENCE);
        locks.readWriteLock("read").readLock().acquire(PATIENCE);
        locks.readWriteLock("write").writeLock().acquire(PATIENCE);
        locks.semaphore("permit", 3).acquire(PATIENCE);
        locks.readWriteLock("was-write").writeLock().acquire(PATIENCE).downgrade();
        locks.lock("was-mutex").acquire(PATIENCE).downgrade();

        assertOnlyNode("mutex", "lock-");
        assertOnlyNode("read", "__READ__");
        assertOnlyNode("write", "__WRIT__");
        assertOnlyNode("permit", "permit3-");
        assertOnlyNode("was-write", "__READ__");
        assertOnlyNode("was-mutex", "__READ__lock-");
    }

    @Test
    void aNodeNamesItsLeaseAndProcessAndItsZxidIsTheToken() throws Exception {
        Lease founder = open().lock("a").acquire(PATIENCE);
        CompletableFuture<Lease> joiner = open().lock("a").acquireAsync(PATIENCE);
        awaitNodes("a", 2);
        Stat first = new Stat();
        byte[] data = observer().getData(nodes("a").get(0), false, first);
        Stat second = observer().exists(nodes("a").get(1), false);
        founder.close();

        assertThat(new String(data, UTF_8)).isEqualTo("paddock/1 7500 " + LockSettings.process());
        assertThat(founder.fencingToken()).isEqualTo(first.getCzxid() * 64);
        assertThat(result(joiner).fencingToken()).isEqualTo(second.getCzxid() * 64);
    }

    @Test
    void theLeaseFollowsWhatTheServerGrants() throws Exception {
        open(server().address(), "10m").lock("clamped-to-60s").acquire(PATIENCE);
        assertThat(observer().getData(nodes("clamped-to-60s").get(0), false, null))
                .asString(UTF_8)
                .startsWith("paddock/1 45000 ");
    }

    @Test
    void nodesOfALaterReleaseAreUnderstood() throws Exception {
        LockService locks = open();
        create(base + "/a", "", CreateMode.CONTAINER);
        String prefix = base + "/a/_c_00000000-0000-4000-8000-000000000000-permit1-";
        create(prefix, "paddock/2 7500 7@there more", CreateMode.EPHEMERAL_SEQUENTIAL);
        create(prefix, "paddock/2 7500 8@there more", CreateMode.EPHEMERAL_SEQUENTIAL);

        LockStatus status = locks.inspect("a");
        assertThat(status.holders()).extracting(LockStatus.Holder::process).containsExactly("7@there");
        assertThat(status.waiting()).isEqualTo(1);
    }

    @Test
    void onlyWhatZooKeeperCannotStoreIsEncoded() throws Exception {
        LockService locks = open();
        for (String name : List.of("order:42", "a", "a/0", ".", "..", "...", "100%", "é 订单", "😀", "\n", "a%2F0")) {
            locks.lock(name).acquire(NO_WAIT);
        }
        assertThat(observer().getChildren(base, false))
                .containsExactlyInAnyOrder(
                        "order:42",
                        "a",
                        "a%2F0",
                        "%2E",
                        "%2E%2E",
                        "...",
                        "100%25",
                        "é 订单",
                        "%F0%9F%98%80",
                        "%0A",
                        "a%252F0");
    }

    @Test
    void randomNamesAreOneSegmentEachAndDecodeToThemselves() throws Exception {
        int[] edges = {
            0, 0x1F, ' ', '%', '+', '.', '/', '2', 'F', 0x7E, 0x7F, 0x9F, 0xA0, 0xD7FF, 0xE000, 0xF8FF, 0xF900, 0xFFEF,
            0xFFF0, 0xFFFF, 0x10000, 0x10FFFF
        };
        Random random = new Random(20270102);
        Set<String> names = new HashSet<>(Set.of("/".repeat(LockService.MAX_NAME_BYTES)));
        while (names.size() < 2_000) {
            StringBuilder name = new StringBuilder();
            for (int length = 1 + random.nextInt(5); length > 0; length--) {
                name.appendCodePoint(
                        random.nextInt(4) > 0 ? edges[random.nextInt(edges.length)] : random.nextInt(0xD800));
            }
            names.add(name.toString());
        }
        LockService locks = open();
        List<Lease> leases = joinAll(names.stream().map(name -> locks.lock(name).acquireAsync(PATIENCE)));

        assertThat(observer().getChildren(base, false).stream()
                        .map(segment -> URLDecoder.decode(segment.replace("+", "%2B"), UTF_8))
                        .sorted())
                .isEqualTo(names.stream().sorted().toList());
        leases.forEach(Lease::closeAsync);
        awaitNothingLeft();
    }

    @Test
    void otherPeoplesNodesAreNeitherWaitedForNorDeleted() throws Exception {
        LockService locks = open();
        create(base + "/with-data", "precious", CreateMode.PERSISTENT);
        create(base + "/with-child", "", CreateMode.PERSISTENT);
        create(base + "/with-child/0000000000", "", CreateMode.PERSISTENT);

        locks.lock("with-data").acquire(NO_WAIT).close();
        locks.lock("with-child").acquire(NO_WAIT).close();
        locks.close();

        assertThat(server().znodes(base))
                .containsExactly(base + "/with-child", base + "/with-child/0000000000", base + "/with-data");
    }

    @Test
    void aQueueIsRefusedBeforeItGrowsTooLongToList() throws Exception {
        LockService locks = open();
        create(base + "/a", "", CreateMode.CONTAINER);
        Op reader = Op.create(base + "/a/__READ__", null, OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL_SEQUENTIAL);
        observer().multi(Collections.nCopies(4_999, reader));
        locks.readWriteLock("a").readLock().acquire(PATIENCE);

        assertThatThrownBy(() -> open().readWriteLock("a").readLock().acquire(PATIENCE))
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContaining("5000 requests");
        awaitNodes("a", 5_000);
    }

    @Test
    void aDeletedBaseIsCreatedAgain() throws Exception {
        LockService locks = open();
        observer().delete(base, -1);

        locks.lock("a").acquire(NO_WAIT);
        assertThat(nodes("a")).hasSize(1);
    }

    @Test
    void aWornOutSequenceCounterGrantsNothingUntilItHasBeenRestarted(@TempDir File data) throws Exception {
        ZooKeeperServer worn = new ZooKeeperServer(data, data, 250);
        ServerCnxnFactory listener =
                ServerCnxnFactory.createFactory(new InetSocketAddress(InetAddress.getAllByName(Ports.HOST)[0], 0), 0);
        listener.startup(worn);
        closing(worn.getZKDatabase()::close);
        closing(listener::shutdown);
        String address = Ports.HOST + ":" + listener.getLocalPort();
        DataTree tree = worn.getZKDatabase().getDataTree();
        Lease holder = open(address, "5s").lock("a").acquire(PATIENCE);
        tree.setCversionPzxid(base + "/a", Integer.MAX_VALUE - 2, worn.getZxid());

        LockService first = open(address, "5s");

        CompletableFuture<Lease> one = first.lock("a").acquireAsync(PATIENCE);
        CompletableFuture<Lease> other = open(address, "5s").lock("a").acquireAsync(PATIENCE);
        eventually(
                () -> assertThat(tree.getNode(base + "/a").stat.getCversion()).isEqualTo(Integer.MAX_VALUE));
        assertThat(List.of(one, other)).noneMatch(CompletableFuture::isDone);
        holder.close();

        Lease winner = result(one.applyToEither(other, lease -> lease));
        CompletableFuture<Lease> loser = one.isDone() ? other : one;
        eventually(() -> assertThat(tree.getChildren(base + "/a", null, null))
                .hasSize(2)
                .allMatch(node -> node.contains("-lock-0000")));
        assertThat(loser).isNotDone();
        winner.close();
        assertThat(result(loser).fencingToken()).isGreaterThan(winner.fencingToken());
        assertThat(winner.fencingToken()).isGreaterThan(holder.fencingToken());
    }

    private void assertOnlyNode(String name, String label) {
        eventually(() -> assertThat(nodes(name))
                .singleElement()
                .asString()
                .matches(base + "/" + name + "/" + ID + label + "0000000000"));
    }

    private void create(String path, String data, CreateMode mode) throws Exception {
        observer().create(path, data.getBytes(UTF_8), OPEN_ACL_UNSAFE, mode);
    }
}
