package dev.paddock.cache.binlog;

import static dev.paddock.cache.binlog.Shop.DB;
import static dev.paddock.cache.binlog.Shop.cached;
import static dev.paddock.cache.binlog.Shop.catchUp;
import static dev.paddock.cache.binlog.Shop.warm;
import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.GuardedCache;
import dev.paddock.lock.Lease;
import dev.paddock.testbed.RedisServer;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What cannot be mapped to keys clears the affected caches. */
class ClearingTest {
    private static final List<Long> ALL = List.of(1L, 2L, 3L);

    @AutoClose
    private final Shop shop = new Shop();

    private final GuardedCache<Long, String> probe = shop.cache("probe", Long.class);
    private final GuardedCache<Long, String> other = shop.cache("other", Long.class);
    private final ChangeInvalidator.Builder changes = shop.byId(probe).column(shop.name + ".other", "id", other);

    /** Runs the statements, and returns the names of the caches that lost a key which no statement touches. */
    private List<String> cleared(BinlogFollower follower, String... statements) {
        warm(probe, List.of(99L));
        warm(other, List.of(99L));
        shop.sql(statements);
        catchUp(follower);
        return List.of(probe, other).stream()
                .filter(cache -> cache.getIfPresent(99L).isEmpty())
                .map(GuardedCache::name)
                .toList();
    }

    @Test
    void ddlClearsTheCachesOfItsTables() {
        BinlogFollower follower = shop.follow(changes);
        for (String ddl : List.of(
                "/* job 7 */ TRUNCATE `post`",
                "/*!40000 ALTER TABLE post ADD COLUMN extra INT */",
                "CREATE TABLE staged LIKE post",
                "RENAME TABLE post TO retired, staged TO post")) {
            assertThat(cleared(follower, ddl)).as(ddl).containsExactly("probe");
        }
        assertThat(cleared(follower, "USE mysql", "DROP TABLE " + shop.table)).containsExactly("probe");
        assertThat(cleared(follower, "DROP DATABASE " + shop.name)).containsExactly("probe", "other");
    }

    @Test
    void aStatementFormatChangeClearsEveryCacheEvenThroughAView() {
        shop.sql("CREATE VIEW titles AS SELECT id, title FROM post");
        assertThat(cleared(
                        shop.follow(changes), "SET SESSION binlog_format = STATEMENT", "UPDATE titles SET title = 'x'"))
                .containsExactly("probe", "other");
    }

    @Test
    void aMissingKeyColumnClears() {
        shop.sql("ALTER TABLE post RENAME COLUMN id TO post_id");
        assertThat(cleared(shop.follow(changes), "UPDATE post SET title = 'x'")).containsExactly("probe");
    }

    @Test
    void rowsWithoutColumnNamesClear() {
        BinlogFollower follower = shop.follow(changes);
        try {
            assertThat(cleared(follower, "SET GLOBAL binlog_row_metadata = MINIMAL", "UPDATE post SET title = 'x'"))
                    .containsExactly("probe");
        } finally {
            DB.execute("SET GLOBAL binlog_row_metadata = FULL");
        }
    }

    @Test
    void aCompressedEventClears() {
        shop.sql("ALTER TABLE post ADD COLUMN body TEXT");
        BinlogFollower follower = shop.follow(changes);
        String compression =
                DB.isMariaDb() ? "SET GLOBAL log_bin_compress" : "SET SESSION binlog_transaction_compression";
        try {
            assertThat(cleared(follower, compression + " = ON", "UPDATE post SET body = REPEAT('x', 5000)"))
                    .contains("probe");
            assertThat(cleared(follower, compression + " = ON", "TRUNCATE /* " + "x".repeat(500) + " */ post"))
                    .contains("probe");
        } finally {
            DB.execute(compression + " = OFF");
        }
    }

    @Test
    void aRowTooLargeToKeepClearsAndTheStreamGoesOn() {
        shop.sql("ALTER TABLE post ADD COLUMN body LONGBLOB");
        BinlogFollower follower = shop.follow(DB.uri() + "?sslMode=disabled", changes, shop.coordinator);
        assertThat(cleared(follower, "UPDATE post SET body = REPEAT('x', 17000000) WHERE id = 1"))
                .containsExactly("probe");
        assertThat(cleared(follower, "UPDATE post SET title = 'x' WHERE id = 2"))
                .isEmpty();
    }

    @Test
    void aParentClearsTheCachesThatItsForeignKeysCascadeInto() {
        shop.sql(
                "CREATE TABLE author (id INT PRIMARY KEY, name TEXT)",
                "INSERT INTO author VALUES (1, 'a')",
                "ALTER TABLE post ADD author INT DEFAULT 1",
                "ALTER TABLE post ADD FOREIGN KEY (author) REFERENCES author (id) ON DELETE CASCADE ON UPDATE CASCADE");
        String author = shop.name + ".author";
        BinlogFollower follower =
                shop.follow(changes.cascade(author, List.of("id"), probe).cascade(author, other));
        assertThat(cleared(follower, "INSERT INTO author VALUES (2, 'b')")).isEmpty();
        assertThat(cleared(follower, "UPDATE author SET name = 'c'")).containsExactly("other");
        assertThat(cleared(follower, "UPDATE author SET id = 3 WHERE id = 1")).containsExactly("probe", "other");
        assertThat(cleared(follower, "DELETE FROM author WHERE id = 3")).containsExactly("probe", "other");
    }

    @Test
    void aRestartResumesFromTheCheckpointWithoutClearing() {
        assertThat(cachedAfterAGap(() -> DB.execute("FLUSH BINARY LOGS"))).containsExactly(2L, 3L);
    }

    @Test
    void aLostCheckpointClears() {
        assertThat(cachedAfterAGap(() -> RedisServer.shared()
                        .keys("*" + shop.seat(changes).job() + "*")
                        .forEach(key -> RedisServer.shared().command("DEL", key))))
                .isEmpty();
    }

    @Test
    void aPurgedLogClears() {
        assertThat(cachedAfterAGap(() -> Shop.eventually().until(() -> {
                    DB.execute("FLUSH BINARY LOGS");
                    List<String> files = DB.column("SHOW BINARY LOGS");
                    DB.execute("PURGE BINARY LOGS TO '" + files.get(files.size() - 1) + "'");
                    return !DB.column("SHOW BINARY LOGS")
                            .contains(saved().position().file());
                })))
                .isEmpty();
    }

    @Test
    void aCheckpointOfAnotherServerClears() {
        assertThat(cachedAfterAGap(() -> alter(at -> new Progress("77", at.position(), at.caughtUpAt()).format())))
                .isEmpty();
    }

    @Test
    void aCheckpointInAnEarlierFileOfTheSameNameClears() {
        assertThat(cachedAfterAGap(() -> alter(at -> new Progress(
                                at.server(),
                                new Position(
                                        at.position().file(), 1, at.position().offset()),
                                at.caughtUpAt())
                        .format())))
                .isEmpty();
    }

    @Test
    void aCheckpointOfAnUnknownVersionClears() {
        assertThat(cachedAfterAGap(() -> alter(at -> "2" + at.format().substring(1))))
                .isEmpty();
    }

    /** Changes post 1 and does the damage while no follower runs. */
    private List<Long> cachedAfterAGap(Runnable damage) {
        shop.follow(changes).close();
        warm(probe, ALL);
        shop.sql("UPDATE post SET title = 'edited' WHERE id = 1");
        damage.run();
        shop.follow(changes);
        return cached(probe, ALL);
    }

    private Progress saved() {
        return shop.seat(changes).progress().orElseThrow();
    }

    private void alter(Function<Progress, String> edit) {
        Seat seat = shop.seat(changes);
        try (Lease lease = seat.lock().acquire(Shop.PATIENCE)) {
            assertThat(seat.checkpoint().write(lease.fencingToken(), edit.apply(saved())))
                    .isTrue();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
