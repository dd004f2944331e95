package dev.paddock.itest.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.lock.zookeeper.ZooKeeperLocks;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.Hold;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.zookeeper.AsyncCallback.MultiCallback;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What shares a {@code multi}, and what happens to the rest when part of one fails. */
class GroupCommitTest extends ZooKeeperFixture {
    private static final int ENOUGH_TO_OVERLAP = 16;
    private static final int NAMES = ENOUGH_TO_OVERLAP - 1;

    /** The paths of each {@code multi} that the client has sent. */
    private final List<List<String>> multis = new CopyOnWriteArrayList<>();

    private FaultProxy proxy;
    private LockService locks;

    @BeforeEach
    void openRecordingClient() {
        proxy = proxy();
        var curator = curator(builder -> builder.connectString(proxy.address())
                .zookeeperFactory((hosts, timeout, watcher, readOnly) -> new ZooKeeper(hosts, timeout, watcher) {
                    @Override
                    public void multi(Iterable<Op> ops, MultiCallback callback, Object context) {
                        multis.add(StreamSupport.stream(ops.spliterator(), false)
                                .map(Op::getPath)
                                .toList());
                        super.multi(ops, callback, context);
                    }
                }));
        locks = closing(
                ZooKeeperLocks.builder(curator).basePath(base).timeout(PATIENCE).build());
    }

    @Test
    void anUnusedNameTakesOneMultiEachWay() throws Exception {
        Lease lease = locks.lock("a").acquire(PATIENCE);
        assertThat(nodes("a")).hasSize(1);
        assertThat(multis).hasSize(1);

        lease.close();
        assertThat(observer().getChildren(base, false)).isEmpty();
        assertThat(multis).hasSize(2);
    }

    @Test
    void whatArrivesDuringAMultiSharesTheNext() {
        List<Lease> leases = joinAll(tryAllInOneBatch().stream().map(lease -> lease.thenApply(Optional::orElseThrow)));

        assertThat(leases.stream().map(Lease::fencingToken).distinct()).hasSize(1);
        assertThat(multis).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7})
    void busyNamesFailNoNeighbourAndCostThemTwoRetriesAtMost(int busy) throws Exception {
        LockService other = open();
        for (int i = 0; i < busy; i++) {
            other.lock(name(2 * i + 1)).acquire(PATIENCE);
        }

        List<Optional<Lease>> outcomes = joinAll(tryAllInOneBatch().stream());

        for (int i = 0; i < NAMES; i++) {
            String directory = base + "/" + name(i);
            assertThat(outcomes.get(i).isEmpty()).isEqualTo(i % 2 == 1 && i < 2 * busy);
            assertThat(multis.stream().filter(paths -> paths.contains(directory)))
                    .hasSizeBetween(1, busy == 1 ? 2 : 3);
        }
    }

    @Test
    void aContendedNameStaysOutOfBatches() throws Exception {
        Lease holder = open().semaphore("a", 1).acquire(PATIENCE);
        CompletableFuture<Lease> first = locks.semaphore("a", 1).acquireAsync(PATIENCE);
        CompletableFuture<Lease> second = locks.semaphore("a", 1).acquireAsync(PATIENCE);
        awaitNodes("a", 2);
        assertThat(multis).hasSize(1);

        holder.close();
        Lease lease = result(first);
        awaitNodes("a", 2);
        lease.close();
        result(second);
        assertThat(multis).hasSize(1);
    }

    @Test
    void aWaiterFailsNoOtherReleaseInTheBatch() throws Exception {
        List<Lease> leases = joinAll(
                IntStream.range(0, NAMES).mapToObj(i -> locks.lock(name(i)).acquireAsync(PATIENCE)));
        CompletableFuture<Lease> waiter = open().lock(name(7)).acquireAsync(PATIENCE);
        awaitNodes(name(7), 2);

        try (Hold first = proxy.holdReplyTo(request -> request.contains(name(0)))) {
            leases.forEach(Lease::closeAsync);
            first.awaitHeld();
        }

        result(waiter).close();
        awaitNothingLeft();
    }

    @Test
    void claimsThatOvertakeTheSecondTryOfTheirNamesReleasesFindThemFree() throws Exception {
        List<Lease> leases = joinAll(IntStream.range(0, ENOUGH_TO_OVERLAP)
                .mapToObj(i -> locks.lock(name(i)).acquireAsync(PATIENCE)));
        CompletableFuture<Lease> waiter = open().lock(name(0)).acquireAsync(PATIENCE);
        awaitNodes(name(0), 2);
        multis.clear();

        List<CompletableFuture<Optional<Lease>>> again = new ArrayList<>();
        behindAnotherMulti(() -> {
            leases.forEach(Lease::closeInBackground);
            IntStream.rangeClosed(1, ENOUGH_TO_OVERLAP)
                    .forEach(i -> again.add(locks.lock(name(i)).tryAcquireAsync(NO_WAIT)));
            await().atMost(PATIENCE).until(() -> multis.size() == 3);
        });

        assertThat(joinAll(again.stream())).allMatch(Optional::isPresent);
        for (int i = 1; i < ENOUGH_TO_OVERLAP; i++) {
            awaitNodes(name(i), 1);
            assertThat(again.get(i - 1).join().orElseThrow().fencingToken())
                    .isGreaterThan(leases.get(i).fencingToken());
        }
        result(waiter).close();
        locks.close();
        awaitNothingLeft();
    }

    @Test
    void aLostMultiReplyLeavesOneNodePerName() throws Exception {
        Hold lost = proxy.dropReplyTo(request -> request.contains(name(NAMES - 1)));
        List<CompletableFuture<Lease>> asked = new ArrayList<>();
        behindAnotherMulti(() -> IntStream.range(0, NAMES)
                .forEach(i -> asked.add(locks.lock(name(i)).acquireAsync(PATIENCE))));
        List<Lease> leases = joinAll(asked.stream());

        assertThat(lost.wasHeld()).isTrue();
        for (int i = 0; i < NAMES; i++) {
            awaitNodes(name(i), 1);
            assertThat(observer().exists(nodes(name(i)).get(0), false).getCzxid() * 64)
                    .isEqualTo(leases.get(i).fencingToken());
        }
        locks.close();
        awaitNothingLeft();
    }

    @Test
    void aRenewalLosesOnlyTheNodesThatAreGone() throws Exception {
        LockService renewing = open(server().address(), "4s");
        List<Lease> leases = joinAll(
                IntStream.range(0, NAMES).mapToObj(i -> renewing.lock(name(i)).acquireAsync(PATIENCE)));
        List<Integer> deleted = List.of(3, 4, 12);
        for (int i : deleted) {
            observer().delete(nodes(name(i)).get(0), -1);
        }

        for (int i : deleted) {
            result(leases.get(i).lost());
        }
        assertThat(leases.stream().filter(Lease::isValid)).hasSize(NAMES - deleted.size());
        leases.forEach(Lease::closeAsync);
        awaitNothingLeft();
    }

    private List<CompletableFuture<Optional<Lease>>> tryAllInOneBatch() {
        List<CompletableFuture<Optional<Lease>>> asked = new ArrayList<>();
        behindAnotherMulti(() -> IntStream.range(0, NAMES)
                .forEach(i -> asked.add(locks.lock(name(i)).tryAcquireAsync(NO_WAIT))));
        return asked;
    }

    private void behindAnotherMulti(Runnable calls) {
        try (Hold reply = proxy.holdReplyTo(request -> request.contains("in-flight"))) {
            locks.lock("in-flight").acquireAsync(PATIENCE);
            reply.awaitHeld();
            calls.run();
        }
    }

    private static String name(int i) {
        return "name-" + i + ".";
    }
}
