package dev.paddock.spring;

import static dev.paddock.spring.Apps.NOTHING;
import static dev.paddock.spring.Apps.PATIENCE;
import static dev.paddock.spring.Apps.onThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.paddock.cache.CacheUnavailableException;
import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LeaseLostException;
import dev.paddock.lock.LockService;
import dev.paddock.spring.shop.Note;
import dev.paddock.spring.shop.Notes;
import dev.paddock.spring.shop.Product;
import dev.paddock.spring.shop.Shop;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.LoggingCacheErrorHandler;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

class TransactionEdgesTest {
    private static ShopNode jdbc;
    private static ShopNode jpa;

    @BeforeAll
    static void start() {
        jdbc = new ShopNode(false, ShopNode.settings(Apps.redis(RedisServer.shared())));
        jpa = new ShopNode(true, ShopNode.settings(Apps.redis(RedisServer.shared())), Repositories.class);
    }

    @AfterAll
    static void stop() {
        jdbc.close();
        jpa.close();
    }

    @Test
    void aPutThatASavepointUndidIsNeverSeen() {
        long id = jdbc.insert("v1", 0);
        TransactionTemplate nested = jdbc.transaction();
        nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);

        jdbc.inTransaction(outer -> {
            nested.executeWithoutResult(inner -> {
                jdbc.shop.save(id, "v2", NOTHING);
                inner.setRollbackOnly();
            });
            assertThat(jdbc.name(id)).isEqualTo("v1");
        });

        assertThat(jdbc.name(id)).isEqualTo("v1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whatACachedMethodReturnsAfterRollingItselfBackIsNotStored(boolean sync) {
        long id = jdbc.insert("v1", 0);
        Runnable dryRun = () -> {
            jdbc.rows.update(new Product(id, "v2", 0));
            TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
        };

        Product preview = sync ? jdbc.shop.findOnceAfter(id, dryRun) : jdbc.shop.findAfter(id, dryRun);

        assertThat(preview.name()).isEqualTo("v2");
        assertThat(jdbc.name(id)).isEqualTo("v1");
    }

    @Test
    void aDirtyReadIsNotStored() throws Exception {
        long id = jdbc.insert("v1", 0);
        TransactionTemplate dirty = jdbc.transaction();
        dirty.setReadOnly(true);
        dirty.setIsolationLevel(TransactionDefinition.ISOLATION_READ_UNCOMMITTED);

        try (Connection other = jdbc.context.getBean(DataSource.class).getConnection()) {
            other.setAutoCommit(false);
            other.createStatement().execute("update product set name = 'v2' where id = " + id);
            for (int i = 0; i < 3; i++) {
                assertThat(dirty.<String>execute(status -> jdbc.name(id))).isEqualTo("v2");
            }
            other.rollback();
        }

        assertThat(jdbc.name(id)).isEqualTo("v1");
    }

    @Test
    void aTransactionManagerThatIsNoBeanIsFollowedToo() {
        long id = jdbc.insert("v1", 0);
        var manager = new JdbcTransactionManager(jdbc.context.getBean(DataSource.class));

        new TransactionTemplate(manager).executeWithoutResult(status -> {
            jdbc.shop.save(id, "v2", NOTHING);
            status.setRollbackOnly();
        });

        assertThat(jdbc.name(id)).isEqualTo("v1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"read-only", "writable", "unsynchronized"})
    void aSecondManagersTransactionStoresNothingThatTheFirstHasNotCommitted(String kind) {
        TransactionTemplate second = ofSecondManager(!kind.equals("unsynchronized"));
        second.setReadOnly(kind.equals("read-only"));
        for (ShopNode node : List.of(jdbc, jpa)) {
            long id = node.insert("v1", 0);

            node.inTransaction(outer -> {
                node.rows.update(new Product(id, "v2", 0));
                for (int i = 0; i < 3; i++) {
                    second.executeWithoutResult(inner -> {
                        assertThat(node.shop.find(id, NOTHING).name()).isEqualTo("v2");
                        assertThat(node.direct.get(id).map(Product::name)).contains("v2");
                    });
                }
                assertThat(onThread(() -> node.cachedName(id)).join()).isNull();
                outer.setRollbackOnly();
            });

            assertThat(node.name(id)).isEqualTo("v1");
        }
    }

    @Test
    void aChangeInASecondManagersTransactionEndsWithTheFirst() {
        long id = jdbc.insert("v1", 0);
        Product edited = new Product(id, "v2", 0);

        jdbc.inTransaction(outer -> {
            ofSecondManager(true)
                    .executeWithoutResult(inner -> jdbc.direct.write(id, () -> {
                        jdbc.rows.update(edited);
                        return edited;
                    }));
            assertThat(onThread(() -> jdbc.name(id)).join()).isEqualTo("v1");
        });
        assertThat(jdbc.cachedName(id)).isEqualTo("v2");

        jdbc.inTransaction(outer -> ofSecondManager(true).executeWithoutResult(inner -> {
            jdbc.direct.write(id, () -> new Product(id, "undone", 0));
            inner.setRollbackOnly();
        }));
        assertThat(jdbc.name(id)).isEqualTo("v2");
    }

    @Test
    void aLockInASecondManagersTransactionIsHeldUntilTheFirstEnds() {
        long id = jdbc.insert("v1", 1);
        DistributedLock lock = jdbc.context.getBean(LockService.class).lock("stock:" + id);

        jdbc.inTransaction(outer -> {
            ofSecondManager(true).executeWithoutResult(inner -> jdbc.shop.sellOne(id));
            assertThat(onThread(() -> lock.tryAcquire(Duration.ZERO)).join()).isEmpty();
        });

        assertThat(lock.currentLease()).isEmpty();
    }

    private static TransactionTemplate ofSecondManager(boolean synchronizes) {
        var manager = new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
        if (!synchronizes) {
            manager.setTransactionSynchronization(JdbcTransactionManager.SYNCHRONIZATION_NEVER);
        }
        new TransactionHooks().postProcessBeforeInitialization(manager, "second");
        return new TransactionTemplate(manager);
    }

    @Test
    void aCallbackAfterTheCommitFindsTheChangeFinished() {
        long id = jdbc.insert("v1", 0);
        CompletableFuture<String> seen = new CompletableFuture<>();

        jdbc.shop.save(
                id,
                "v2",
                () -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCompletion(int status) {
                        seen.complete(jdbc.cachedName(id));
                    }
                }));

        assertThat(seen).isCompletedWithValue("v2");
    }

    @Test
    void aSnapshotOpenedByACallbackAfterTheCommitIsNotStored() {
        long id = jdbc.insert("v1", 0);
        CompletableFuture<String> seen = new CompletableFuture<>();
        TransactionTemplate snapshot = jdbc.transaction();
        snapshot.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
        TransactionSynchronization callback = new TransactionSynchronization() {
            @Override
            public void afterCompletion(int status) {
                jdbc.rows.find(id);
                onThread(() -> jdbc.shop.save(id, "v2", NOTHING)).join();
                jdbc.direct.invalidate(id);
                seen.complete(jdbc.shop.find(id, NOTHING).name());
            }
        };

        snapshot.executeWithoutResult(status -> TransactionSynchronizationManager.registerSynchronization(callback));

        assertThat(seen).isCompletedWithValue("v1");
        assertThat(jdbc.name(id)).isEqualTo("v2");
    }

    @Test
    void anEntityKeptByOpenInViewIsNotStored() {
        long id = jpa.insert("v1", 0);

        inView(() -> {
            jpa.rows.find(id);
            onThread(() -> jpa.shop.save(id, "v2", NOTHING)).join();
            jpa.direct.invalidate(id);
            assertThat(jpa.name(id)).isEqualTo("v1");
            assertThat(jpa.shop.findOnce(id, NOTHING).name()).isEqualTo("v1");
        });

        assertThat(jpa.name(id)).isEqualTo("v2");
    }

    @Test
    void requestsWithOpenInViewStillFillTheCache() {
        long first = jpa.insert("v1", 0);
        long second = jpa.insert("v1", 0);
        long unrelated = jpa.insert("v1", 0);

        inView(() -> jpa.name(first));
        assertThat(jpa.cachedName(first)).isEqualTo("v1");

        await().atMost(PATIENCE).until(() -> {
            inView(() -> {
                jpa.rows.find(unrelated);
                jpa.name(second);
            });
            return "v1".equals(jpa.cachedName(second));
        });
    }

    @Test
    void aLeaseLostWhileJpaFlushesFailsTheCommit() throws Exception {
        long id = jpa.insert("v1", 5);
        CompletableFuture<Lease> held = new CompletableFuture<>();
        CompletableFuture<Boolean> sale;

        try (Connection rowLock = jpa.context.getBean(DataSource.class).getConnection()) {
            rowLock.setAutoCommit(false);
            rowLock.createStatement().execute("update product set stock = 5 where id = " + id);
            sale = onThread(() -> {
                jpa.shop.sellOutBriefly(id, () -> held.complete(CurrentLease.get()));
                return true;
            });
            held.get().lost().toCompletableFuture().get();
            rowLock.commit();
        }

        assertThatThrownBy(sale::join).hasCauseInstanceOf(LeaseLostException.class);
        assertThat(jpa.rows.find(id)).isEqualTo(new Product(id, "v1", 5));
    }

    @Test
    void anInvalidationThatFailsAfterTheCommitIsVisibleAndRetried() {
        try (FaultProxy proxy = RedisServer.shared().proxy();
                ShopNode node = new ShopNode(
                        false,
                        ShopNode.settings(
                                "spring.data.redis.url=redis://" + proxy.address(), "paddock.cache.mark-lease=5m"))) {
            long id = node.insert("v1", 0);
            node.name(id);

            node.shop.rename(id, "v2", () -> {
                proxy.refuse();
                proxy.reset();
            });

            assertThat(node.rows.find(id).name()).isEqualTo("v2");
            assertThat(health(node, "Cache").getStatus()).isEqualTo(Status.DOWN);
            assertThat(health(node, "Cache").getDetails()).containsEntry("retryBacklog", 1L);
            assertThat(health(node, "Locks").getStatus()).isEqualTo(Status.DOWN);
            assertThat(node.context.getBean(MeterRegistry.class).getMeters())
                    .filteredOn(meter -> meter.getId().getName().contains("backlog"))
                    .anyMatch(meter -> meter.measure().iterator().next().getValue() == 1);
            assertThat(node.name(id)).isEqualTo("v2");
            assertThatThrownBy(() -> node.shop.rename(id, "v3", Shop.LOADS::incrementAndGet))
                    .isInstanceOf(CacheUnavailableException.class);
            assertThat(node.rows.find(id).name()).isEqualTo("v2");

            proxy.accept();

            await().atMost(PATIENCE).until(() -> node.name(id).equals(node.cachedName(id)));
            assertThat(node.cachedName(id)).isEqualTo("v2");
            await().atMost(PATIENCE)
                    .until(() -> health(node, "Locks").getStatus().equals(Status.UP));
            await().atMost(PATIENCE)
                    .until(() -> health(node, "Cache").getStatus().equals(Status.UP));
        }
    }

    static class Lenient implements CachingConfigurer {
        @Override
        public CacheErrorHandler errorHandler() {
            return new LoggingCacheErrorHandler();
        }
    }

    @Test
    void anErrorHandlerCanLetAWriteGoOnAndItsInvalidationIsNotLost() {
        try (FaultProxy proxy = RedisServer.shared().proxy();
                ShopNode node = new ShopNode(
                        false, ShopNode.settings("spring.data.redis.url=redis://" + proxy.address()), Lenient.class)) {
            long id = node.insert("v1", 0);
            node.name(id);
            proxy.refuse();
            proxy.reset();

            node.shop.rename(id, "v2", NOTHING);
            proxy.accept();

            await().atMost(PATIENCE).until(() -> node.name(id).equals(node.cachedName(id)));
            assertThat(node.cachedName(id)).isEqualTo("v2");
        }
    }

    @Test
    void aRepositorysEntityIsCachedWithItsCommittedVersion() {
        Notes notes = jpa.context.getBean(Notes.class);
        jpa.sql().execute("create table note (id bigint primary key, text varchar(99), version int)");
        Note note = notes.save(new Note(1, "v1"));
        note.text = "v2";
        notes.save(note);
        jpa.sql().update("update note set text = 'behind its back'");

        assertThat(notes.findById(1L).orElseThrow())
                .extracting("text", "version")
                .containsExactly("v2", 1);

        jpa.inTransaction(status -> {
            Note edited = notes.findById(1L).orElseThrow();
            edited.text = "v3";
            notes.save(edited); // Its version goes up later, at the flush.
        });
        assertThat(notes.findById(1L).orElseThrow())
                .extracting("text", "version")
                .containsExactly("v3", 2);
    }

    @EnableJpaRepositories(basePackageClasses = Notes.class)
    static class Repositories {}

    private static Health health(ShopNode node, String part) {
        return node.context
                .getBean("paddock" + part + "HealthIndicator", HealthIndicator.class)
                .health();
    }

    /** What Spring's open-in-view interceptor does around a request. */
    private static void inView(Runnable request) {
        EntityManagerFactory factory = jpa.context.getBean(EntityManagerFactory.class);
        try (EntityManager entities = factory.createEntityManager()) {
            TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(entities));
            request.run();
        } finally {
            TransactionSynchronizationManager.unbindResource(factory);
        }
    }
}
