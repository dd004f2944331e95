package dev.paddock.spring;

import static dev.paddock.spring.Apps.NOTHING;
import static dev.paddock.spring.Apps.PATIENCE;
import static dev.paddock.spring.Apps.onThread;
import static dev.paddock.spring.Apps.together;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LeaseLostException;
import dev.paddock.lock.LockService;
import dev.paddock.spring.Apps.Pause;
import dev.paddock.spring.shop.Product;
import dev.paddock.spring.shop.Shop;
import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.ZooKeeperServer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Two applications on one database and one Redis. Those that lock on ZooKeeper also have near caches. */
@ParameterizedClass(name = "{0} with locks on {1}")
@CsvSource({"jdbc, redis", "jpa, redis", "jdbc, zookeeper", "jpa, zookeeper"})
class TwoNodesTest {
    private static ShopNode a;
    private static ShopNode b;

    @Parameter(0)
    String access;

    @Parameter(1)
    String locks;

    private long id;

    /** The ways to change a row. */
    enum Edit {
        EVICT,
        EVICT_FIRST,
        EVICT_ALL,
        PUT,
        DIRECT_WRITE,
        DIRECT_INVALIDATE;

        void run(ShopNode node, long id, String name, Runnable then) {
            Product edited = new Product(id, name, 0);
            switch (this) {
                case EVICT -> node.shop.rename(id, name, then);
                case EVICT_FIRST -> node.shop.renameEvictingFirst(id, name, then);
                case EVICT_ALL -> node.shop.renameEvictingAll(id, name, then);
                case PUT -> node.shop.save(id, name, then);
                case DIRECT_WRITE ->
                    node.inTransaction(status -> node.direct.write(id, () -> {
                        node.rows.update(edited);
                        then.run();
                        return edited;
                    }));
                case DIRECT_INVALIDATE ->
                    node.inTransaction(status -> {
                        node.rows.update(edited);
                        node.direct.invalidate(id);
                        then.run();
                    });
            }
        }
    }

    @BeforeParameterizedClassInvocation
    static void start(String access, String locks) {
        List<String> settings = ShopNode.settings(Apps.redis(RedisServer.shared()));
        if (locks.equals("zookeeper")) {
            settings.add("paddock.locks.uri=" + ZooKeeperServer.shared().uri() + "/shop-" + access);
            settings.add("paddock.cache.caches.products.near-cache=100");
        }
        a = new ShopNode(access.equals("jpa"), settings);
        b = new ShopNode(access.equals("jpa"), settings);
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        b.close();
        a.close();
    }

    @BeforeEach
    void insertRow() {
        id = a.insert("v1", 200);
        Shop.LOADS.set(0);
    }

    @Test
    void thirtyTwoSyncCallersShareOneLoad() {
        long before = misses();
        Runnable untilAllMissed = () -> await().atMost(PATIENCE).until(() -> misses() - before >= 32);

        List<Product> found = together(32, i -> (i % 2 == 0 ? a : b).shop.findOnce(id, untilAllMissed));

        assertThat(found).containsOnly(new Product(id, "v1", 200));
        assertThat(Shop.LOADS).hasValue(1);
    }

    @Test
    void thirtyTwoSyncCallersInReadOnlyTransactionsShareOneLoad() {
        long before = misses();
        Runnable untilAllMissed = () -> await().atMost(PATIENCE).until(() -> misses() - before >= 32);
        CountDownLatch allConnected = new CountDownLatch(32);

        List<Product> found = together(32, i -> {
            ShopNode node = i % 2 == 0 ? a : b;
            return readOnly(node).execute(status -> {
                allConnected.countDown();
                Apps.pass(allConnected);
                return node.shop.findOnce(id, untilAllMissed);
            });
        });

        assertThat(found).containsOnly(new Product(id, "v1", 200));
        assertThat(Shop.LOADS).hasValue(1);
    }

    @Test
    void noReadRightAfterAnEditIsStale() {
        Runnable slowly = () -> LockSupport.parkNanos(500_000);
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Integer> filler = onThread(() -> {
            int reads = 0;
            for (; !done.get(); reads++) {
                (reads % 2 == 0 ? a : b).shop.find(id, slowly);
                slowly.run();
            }
            return reads;
        });
        try {
            for (int edit = 0; edit < 125; edit++) {
                Edit.values()[edit % Edit.values().length].run(a, id, "edit " + edit, NOTHING);
                assertThat(b.name(id)).isEqualTo("edit " + edit);
                assertThat(a.name(id)).isEqualTo("edit " + edit);
            }
        } finally {
            done.set(true);
        }
        assertThat(filler.join()).isPositive();
    }

    @ParameterizedTest
    @EnumSource
    void aLateFillIsNotStored(Edit edit) {
        Pause loaded = new Pause();
        CompletableFuture<Product> late = onThread(() -> b.shop.find(id, loaded));
        loaded.awaitReached();

        edit.run(a, id, "v2", NOTHING);
        loaded.release();

        assertThat(late.join().name()).isEqualTo("v1");
        assertThat(List.of(a.name(id), b.name(id))).containsOnly("v2");
    }

    @ParameterizedTest
    @EnumSource
    void aReadBeforeTheCommitLeavesNothingStale(Edit edit) {
        assertThat(b.name(id)).isEqualTo("v1");

        a.inTransaction(status -> {
            edit.run(a, id, "v2", NOTHING);
            assertThat(onThread(() -> b.name(id)).join()).isEqualTo("v1");
        });

        assertThat(List.of(a.name(id), b.name(id))).containsOnly("v2");
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "EVICT_ALL")
    void aChangeIsMarkedBeforeItsCommit(Edit edit) {
        b.name(id);
        AtomicReference<String> cachedAtCommit = new AtomicReference<>("no commit");
        TransactionSynchronization probe = new TransactionSynchronization() {
            @Override
            public void beforeCompletion() {
                onThread(() -> b.name(id)).join();
                // A near cache hears of a mark soon after it is placed.
                await().atMost(PATIENCE).pollDelay(Duration.ZERO).until(() -> b.cachedName(id) == null);
                cachedAtCommit.set(onThread(() -> b.name(id) + b.cachedName(id)).join());
            }
        };

        edit.run(a, id, "v2", () -> TransactionSynchronizationManager.registerSynchronization(probe));

        assertThat(cachedAtCommit).hasValue("v1null");
    }

    @ParameterizedTest
    @EnumSource
    void aTransactionReadsItsOwnWritesAndNobodySeesThemAfterARollback(Edit edit) {
        a.name(id);

        a.inTransaction(status -> {
            edit.run(a, id, "v2", NOTHING);
            assertThat(onThread(() -> b.name(id)).join()).isEqualTo("v1");
            assertThat(a.name(id)).isEqualTo("v2");
            assertThat(a.shop.findOnce(id, NOTHING).name()).isEqualTo("v2");
            assertThat(a.direct.get(id).orElseThrow().name()).isEqualTo("v2");
            assertThat(onThread(() -> a.name(id)).join()).isEqualTo("v1");
            status.setRollbackOnly();
        });

        assertThat(List.of(a.name(id), b.name(id))).containsOnly("v1");
    }

    @Test
    void anUncommittedRowThatWasOnlyReadIsNotCached() {
        a.inTransaction(status -> {
            a.rows.update(new Product(id, "v2", 0));
            assertThat(a.shop.findOnce(id, NOTHING).name()).isEqualTo("v2");
            assertThat(a.name(id)).isEqualTo("v2");
            assertThat(onThread(() -> b.cachedName(id)).join()).isNull();
            status.setRollbackOnly();
        });

        assertThat(b.name(id)).isEqualTo("v1");
    }

    @Test
    void aFillThatWaitsForItsCommitIsRefusedAfterAChange() {
        b.inTransaction(status -> {
            assertThat(b.name(id)).isEqualTo("v1");
            elsewhere(() -> a.shop.rename(id, "v2", NOTHING));
        });

        assertThat(b.name(id)).isEqualTo("v2");
    }

    @ParameterizedTest
    @EnumSource(names = {"PUT", "DIRECT_WRITE"})
    void aCommittedPutIsCached(Edit edit) {
        edit.run(a, id, "v2", NOTHING);

        assertThat(b.name(id)).isEqualTo("v2");
        assertThat(Shop.LOADS).hasValue(0);
    }

    @Test
    void aReadFromAnOlderViewIsNotStored() {
        TransactionTemplate snapshot = readOnly(b);
        if (access.equals("jdbc")) { // With JPA the persistence context is the older view, at any isolation.
            snapshot.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
        }

        snapshot.executeWithoutResult(status -> {
            b.rows.find(id);
            elsewhere(() -> a.shop.rename(id, "v2", NOTHING));
            assertThat(b.name(id)).isEqualTo("v1");
            assertThat(b.shop.findOnce(id, NOTHING).name()).isEqualTo("v1");
            assertThat(b.direct.get(id).orElseThrow().name()).isEqualTo("v1");
        });

        assertThat(List.of(a.name(id), b.name(id))).containsOnly("v2");
    }

    @Test
    void snapshotTransactionsStillEndUpFillingTheCache() {
        TransactionTemplate snapshot = readOnly(b);
        snapshot.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);

        await().atMost(PATIENCE).until(() -> {
            snapshot.executeWithoutResult(status -> {
                b.rows.find(id);
                b.name(id);
            });
            return "v1".equals(a.cachedName(id));
        });
    }

    @Test
    void aNewTransactionInsideAnotherEndsByItself() {
        long other = a.insert("v1", 0);
        TransactionTemplate inner = a.transaction();
        inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);

        a.inTransaction(status -> {
            inner.executeWithoutResult(own -> a.shop.save(other, "v2", NOTHING));
            assertThat(onThread(() -> b.cachedName(other)).join()).isEqualTo("v2");
            a.shop.save(id, "v2", NOTHING);
            status.setRollbackOnly();
        });

        assertThat(List.of(b.name(id), b.name(other))).containsExactly("v1", "v2");
    }

    @Test
    void noneOf200DecrementsIsLost() {
        together(8, thread -> {
            ShopNode node = thread % 2 == 0 ? a : b;
            for (int i = 0; i < 25; i++) {
                if (thread < 4) {
                    node.shop.sellOne(id);
                } else {
                    node.inTransaction(status -> node.shop.sellOne(id));
                }
            }
            return true;
        });

        assertThat(a.rows.find(id).stock()).isZero();
    }

    @Test
    void aLockInsideAnOuterTransactionIsHeldUntilItEnds() throws Exception {
        DistributedLock lock = b.context.getBean(LockService.class).lock("stock:" + id);

        for (boolean commit : List.of(true, false)) {
            a.inTransaction(status -> {
                a.shop.sellOne(id);
                a.shop.sellOne(id);
                assertThat(onThread(() -> lock.tryAcquire(Duration.ZERO)).join())
                        .isEmpty();
                if (!commit) {
                    status.setRollbackOnly();
                }
            });
            Optional<Lease> free = lock.tryAcquire(Duration.ZERO);
            assertThat(free).isPresent();
            free.get().close();
        }
    }

    @Test
    void aLostLeaseFailsTheCommit() {
        Consumer<Lease> awaitLoss = lease -> lease.lost().toCompletableFuture().join();
        AtomicReference<Lease> held = new AtomicReference<>();

        assertThatThrownBy(() -> a.shop.sellOutBriefly(id, () -> awaitLoss.accept(CurrentLease.get())))
                .isInstanceOf(LeaseLostException.class);
        assertThatThrownBy(() -> a.inTransaction(status -> {
                    a.shop.sellOutBriefly(id, () -> held.set(CurrentLease.get()));
                    awaitLoss.accept(held.get());
                }))
                .isInstanceOf(LeaseLostException.class);

        assertThat(a.rows.find(id).stock()).isEqualTo(200);
        a.shop.sellOne(id);
    }

    private static long misses() {
        return a.stats().misses() + b.stats().misses();
    }

    private static TransactionTemplate readOnly(ShopNode node) {
        TransactionTemplate template = node.transaction();
        template.setReadOnly(true);
        return template;
    }

    private static void elsewhere(Runnable work) {
        together(1, i -> {
            work.run();
            return true;
        });
    }
}
