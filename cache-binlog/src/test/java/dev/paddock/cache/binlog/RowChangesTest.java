package dev.paddock.cache.binlog;

import static dev.paddock.cache.binlog.Shop.DB;
import static dev.paddock.cache.binlog.Shop.cached;
import static dev.paddock.cache.binlog.Shop.catchUp;
import static dev.paddock.cache.binlog.Shop.eventually;
import static dev.paddock.cache.binlog.Shop.warm;
import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.GuardedCache;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Changes that are mapped to their keys, and leave other rows cached. */
class RowChangesTest {
    @AutoClose
    private final Shop shop = new Shop();

    @Test
    void plainSqlInvalidatesItsRowsOnly() {
        BinlogFollower follower = shop.follow();
        assertThat(shop.posts.get(4L)).isEmpty();
        shop.sql(
                "UPDATE post SET title = 'edited' WHERE id = 1",
                "DELETE FROM post WHERE id = 2",
                "INSERT INTO post VALUES (4, 'd', 'four')");
        catchUp(follower);
        assertThat(shop.cached()).containsExactly(3L);
        assertThat(shop.posts.get(1L)).contains("edited");
        assertThat(shop.posts.get(2L)).isEmpty();
        assertThat(shop.posts.get(4L)).contains("four");
    }

    @Test
    void aChangedKeyInvalidatesTheOldAndTheNewInEveryCache() {
        GuardedCache<String, String> slugs = shop.cache("slugs", String.class);
        BinlogFollower follower = shop.follow(shop.byId(shop.posts).column(shop.table, "slug", slugs));
        warm(shop.posts, List.of(1L, 2L, 3L));
        warm(slugs, List.of("a", "b", "z"));
        assertThat(shop.posts.get(9L)).isEmpty();
        shop.sql("UPDATE post SET id = 9, slug = 'z' WHERE id = 1", "UPDATE post SET slug = NULL WHERE id = 3");
        catchUp(follower);
        assertThat(shop.cached()).containsExactly(2L);
        assertThat(shop.posts.get(9L)).contains("one");
        assertThat(cached(slugs, List.of("a", "b", "z"))).containsExactly("b");
    }

    @Test
    void rowsAreReadWithTheColumnsOfTheirOwnTime() {
        List<Long> seen = new CopyOnWriteArrayList<>();
        ChangeInvalidator.Builder changes = ChangeInvalidator.builder().table(shop.table, shop.posts, row -> {
            seen.add(row.getLong("id"));
            return row.getLong("id");
        });
        shop.follow(changes).close();
        shop.sql("DELETE FROM post WHERE id = 3", "ALTER TABLE post ADD COLUMN shard BIGINT NOT NULL DEFAULT 2 FIRST");
        BinlogFollower follower = shop.follow(changes);
        assertThat(seen).containsExactly(3L);

        warm(shop.posts, List.of(1L, 2L));
        shop.sql("UPDATE post SET title = 'edited' WHERE id = 1");
        catchUp(follower);
        assertThat(shop.cached()).containsExactly(2L);
    }

    @Test
    void aMinimalImageIsEnoughForThePrimaryKeyAndClearsWhatItLacks() {
        GuardedCache<String, String> slugs = shop.cache("slugs", String.class);
        BinlogFollower follower = shop.follow(shop.byId(shop.posts).column(shop.table, "slug", slugs));
        warm(shop.posts, List.of(1L, 2L, 3L));
        warm(slugs, List.of("a", "b"));
        shop.sql("SET SESSION binlog_row_image = MINIMAL", "UPDATE post SET slug = 'z' WHERE id = 1");
        catchUp(follower);
        assertThat(shop.cached()).containsExactly(2L, 3L);
        assertThat(cached(slugs, List.of("a", "b"))).isEmpty();
    }

    @Test
    void otherTablesAndHarmlessStatementsLeaveTheCacheAlone() {
        BinlogFollower follower = shop.follow();
        shop.sql(
                "CREATE TABLE post_log (id BIGINT PRIMARY KEY) ENGINE = MyISAM",
                "INSERT INTO post_log VALUES (1)",
                "TRUNCATE post_log",
                "CREATE TABLE copy AS SELECT id FROM post",
                "ANALYZE TABLE post",
                "CREATE USER " + shop.name,
                "FLUSH BINARY LOGS",
                "BEGIN",
                "UPDATE post SET title = 'edited' WHERE id = 3",
                "SAVEPOINT s",
                "UPDATE post SET title = 'undone' WHERE id = 2",
                "ROLLBACK TO s",
                "COMMIT");
        catchUp(follower);
        assertThat(shop.cached()).containsExactly(1L, 2L);
    }

    @Test
    void namesIgnoreCaseAndAKeyEncoderFollowsTheCollation() {
        shop.sql("CREATE TABLE `Ünï User` (`Näme` VARCHAR(20) PRIMARY KEY)");
        GuardedCache<String, String> users = shop.coordinator
                .cache("users", String.class, String.class)
                .ttl(Duration.ofHours(1))
                .keyEncoder(name -> name.toLowerCase(Locale.ROOT))
                .build(name -> "value");
        BinlogFollower follower = shop.follow(ChangeInvalidator.builder()
                .column(" " + shop.name.toUpperCase(Locale.ROOT) + ".`üNÏ user` ", "NÄME", users));
        warm(users, List.of("ALICE", "bob"));
        shop.sql("INSERT INTO `Ünï User` VALUES ('Alice')");
        catchUp(follower);
        assertThat(cached(users, List.of("ALICE", "bob"))).containsExactly("bob");
    }

    @Test
    void anInsertedKeyPassesTheBloomFilter() throws Exception {
        AtomicInteger loads = new AtomicInteger();
        GuardedCache<Long, String> filtered = shop.coordinator
                .cache("filtered", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .bloomFilter(1_000, 1e-6, () -> Stream.of(1L, 2L, 3L))
                .build(id -> {
                    loads.incrementAndGet();
                    return shop.title(id);
                });
        BinlogFollower follower = shop.follow(shop.byId(filtered));
        filtered.rebuildFilter();
        assertThat(filtered.get(4L)).isEmpty();
        assertThat(loads).hasValue(0);
        shop.sql("INSERT INTO post VALUES (4, 'd', 'four')");
        catchUp(follower);
        assertThat(filtered.get(4L)).contains("four");
    }

    @Test
    void anOwnWriteComesBackAsOneMiss() {
        // On MySQL, the clear at the start takes one hold.
        BinlogFollower follower = shop.follow(shop.byId(shop.posts).hold(Duration.ofSeconds(DB.isMariaDb() ? 30 : 1)));
        shop.posts.write(1L, () -> {
            shop.sql("UPDATE post SET title = 'edited' WHERE id = 1");
            return "edited";
        });
        catchUp(follower);
        assertThat(shop.posts.get(1L)).contains("edited");
        assertThat(shop.cached()).containsExactly(1L);
    }

    @Test
    void aSlowLoaderCannotStoreWhatTheEventReplaced() throws Exception {
        BinlogFollower follower = shop.follow(shop.byId(shop.posts));
        CountDownLatch read = new CountDownLatch(1);
        CountDownLatch invalidated = new CountDownLatch(1);
        CompletableFuture<?> slow = CompletableFuture.runAsync(() -> shop.posts.get(1L, id -> {
            String old = shop.title(id);
            read.countDown();
            invalidated.await();
            return old;
        }));
        read.await();
        shop.sql("UPDATE post SET title = 'edited' WHERE id = 1");
        catchUp(follower);
        invalidated.countDown();
        slow.get();
        assertThat(shop.posts.get(1L)).contains("edited");
    }

    @Test
    void aCommitThatBecomesVisibleLongAfterItsEventIsInvalidatedAgain() throws Exception {
        BinlogFollower follower = shop.follow();
        // With no replica to acknowledge it, a semi-synchronous commit is logged and then waits.
        String semiSync = "SET GLOBAL rpl_semi_sync_" + (DB.isMariaDb() ? "master" : "source");
        if (!DB.isMariaDb()) {
            DB.execute("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'");
        }
        DB.execute(semiSync + "_wait_point = AFTER_SYNC", semiSync + "_timeout = 120000", semiSync + "_enabled = ON");
        GuardedCache<Long, String> late = shop.cache("late", Long.class);
        BinlogFollower newcomer;
        CompletableFuture<?> commit;
        try {
            commit = CompletableFuture.runAsync(() -> shop.sql("UPDATE post SET title = 'edited' WHERE id = 1"));
            eventually().until(() -> !shop.cached().contains(1L));
            warm(shop.posts, List.of(1L));
            assertThat(shop.posts.get(1L)).contains("one");
            assertThat(follower.awaitCaughtUp(Duration.ofMillis(100))).isFalse();

            // A follower without a checkpoint starts behind that commit's event, and must still wait for it.
            newcomer = shop.own(BinlogFollower.start(
                    DB.uri() + "?timeout=1s", shop.byId(late).build(), shop.coordinator));
            assertThat(newcomer.awaitCaughtUp(Duration.ofMillis(300))).isFalse();
            warm(late, List.of(1L));
        } finally {
            DB.execute(semiSync + "_enabled = OFF");
        }
        commit.get();
        catchUp(newcomer);
        assertThat(late.getIfPresent(1L)).isEmpty();
        catchUp(follower);
        assertThat(shop.posts.get(1L)).contains("edited");
        assertThat(shop.cached()).contains(2L, 3L);
    }

    @Test
    void anXaTransactionIsInvalidatedWhenItCommits() {
        BinlogFollower follower = shop.follow();
        prepare("x", 1);
        catchUp(follower);
        warm(shop.posts, List.of(1L));
        shop.sql("XA COMMIT 'x'");
        catchUp(follower);
        assertThat(shop.cached()).containsExactly(2L, 3L);

        prepare("y", 2);
        catchUp(follower);
        long prepared = follower.health().position();
        eventually()
                .until(() -> shop.seat(shop.byId(shop.posts))
                        .progress()
                        .filter(saved -> saved.position().offset() == prepared)
                        .isPresent());
        follower.close();
        BinlogFollower successor = shop.follow();
        shop.sql("XA COMMIT 'y'");
        catchUp(successor);
        assertThat(shop.posts.get(2L)).contains("edited");
    }

    private void prepare(String xid, int id) {
        shop.sql(
                "XA START '" + xid + "'",
                "UPDATE post SET title = 'edited' WHERE id = " + id,
                "XA END '" + xid + "'",
                "XA PREPARE '" + xid + "'");
        // The transaction passes to other sessions only once its own has ended.
        eventually()
                .until(() -> DB.column("SELECT ID FROM information_schema.PROCESSLIST WHERE DB = '" + shop.name + "'")
                        .isEmpty());
    }
}
