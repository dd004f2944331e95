package dev.paddock.itest.zookeeper;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.LockService;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.ZooKeeperServer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;

/** A base path of the test's own, and clients that are closed after it. */
abstract class ZooKeeperFixture {
    /** Time enough for a slow machine. */
    static final Duration PATIENCE = Duration.ofSeconds(30);

    static final Duration NO_WAIT = Duration.ZERO;

    final String base = "/" + UUID.randomUUID();
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private ZooKeeper observer;

    @AfterEach
    final void closeAll() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    ZooKeeperServer server() {
        return ZooKeeperServer.shared();
    }

    <T extends AutoCloseable> T closing(T resource) {
        opened.push(resource);
        return resource;
    }

    LockService open() {
        return open(server().address(), "10s");
    }

    LockService open(FaultProxy proxy) {
        return open(proxy.address(), "10s");
    }

    LockService open(String hosts, String lease) {
        return closing(LockService.open("zookeeper://" + hosts + base + "?timeout=10s&lease=" + lease));
    }

    FaultProxy proxy() {
        return closing(server().proxy());
    }

    CuratorFramework curator() {
        return curator(UnaryOperator.identity());
    }

    CuratorFramework curator(UnaryOperator<CuratorFrameworkFactory.Builder> settings) {
        CuratorFramework curator = closing(settings.apply(CuratorFrameworkFactory.builder()
                        .connectString(server().address())
                        .ensembleTracker(false)
                        .retryPolicy(new RetryNTimes(20, 10)))
                .build());
        curator.start();
        return curator;
    }

    /** A client for looking at the server, and for playing the operator. */
    ZooKeeper observer() throws Exception {
        if (observer == null) {
            observer = curator().getZookeeperClient().getZooKeeper();
        }
        return observer;
    }

    /** The paths of a name's nodes, by sequence number. */
    List<String> nodes(String name) throws Exception {
        String directory = base + "/" + name;
        try {
            return observer().getChildren(directory, false).stream()
                    .sorted(Comparator.comparing(node -> node.substring(node.length() - 10)))
                    .map(node -> directory + "/" + node)
                    .toList();
        } catch (KeeperException.NoNodeException e) {
            return List.of();
        }
    }

    void awaitNodes(String name, int count) {
        eventually(() -> assertThat(nodes(name)).hasSize(count));
    }

    long sessionOf(String node) throws Exception {
        return observer().exists(node, false).getEphemeralOwner();
    }

    void awaitNothingLeft() {
        eventually(() -> assertThat(observer().getChildren(base, false)).isEmpty());
        eventually(() -> assertThat(server().watches(base)).isEmpty());
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .pollInSameThread()
                .untilAsserted(assertion);
    }

    static <T> T result(CompletionStage<T> stage) throws Exception {
        return stage.toCompletableFuture().get(PATIENCE.toSeconds(), SECONDS);
    }

    /** Starts all the calls, and then waits for each. */
    static <T> List<T> joinAll(Stream<CompletableFuture<T>> calls) {
        return calls.toList().stream().map(CompletableFuture::join).toList();
    }
}
