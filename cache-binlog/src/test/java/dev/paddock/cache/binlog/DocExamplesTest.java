package dev.paddock.cache.binlog;

import static dev.paddock.cache.binlog.Shop.DB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Runs the examples of docs/binlog.md. */
class DocExamplesTest {
    @AutoClose
    private final Shop shop = new Shop();

    private final GuardedCache<Long, String> posts = shop.cache("docs", Long.class);

    record CommentKey(long post, int number) {}

    @Test
    void follower() {
        DB.execute("CREATE DATABASE shop", "CREATE TABLE shop.post (id BIGINT PRIMARY KEY)");
        RebuildCoordinator coordinator = shop.coordinator;
        String databaseUri = DB.uri();
        // doc: start
        ChangeInvalidator changes = ChangeInvalidator.builder()
                .table("shop.post", posts, row -> row.getLong("id"))
                .build();
        // databaseUri is, for example, mysql://paddock:secret@db:3306
        BinlogFollower follower = BinlogFollower.start(databaseUri, changes, coordinator);
        // doc: end
        Shop.catchUp(shop.own(follower));
        Shop.warm(posts, List.of(1L, 2L));
        DB.execute("INSERT INTO shop.post VALUES (1)");
        Shop.catchUp(follower);
        assertThat(Shop.cached(posts, List.of(1L, 2L))).containsExactly(2L);
    }

    @Test
    void mappingAndQueue() {
        GuardedCache<String, String> postsBySlug = shop.cache("slugs", String.class);
        GuardedCache<CommentKey, String> comments = shop.cache("comments", CommentKey.class);
        // doc: start
        ChangeInvalidator changes = ChangeInvalidator.builder()
                .column("shop.post", "id", posts)
                .column("shop.post", "slug", postsBySlug)
                .table("shop.comment", comments, row -> new CommentKey(row.getLong("post_id"), row.getInt("number")))
                .cascade("shop.post", List.of("id"), comments)
                .build();
        // doc: end
        List<CommentKey> keys = List.of(new CommentKey(7, 1), new CommentKey(7, 2));
        Shop.warm(comments, keys);
        consume(
                changes,
                Messages.canalMessage("DELETE", "'data':[{'post_id':'7','number':'1'}]")
                        .replace("\"post\"", "\"comment\""));
        assertThat(Shop.cached(comments, keys)).containsExactly(keys.get(1));
        consume(changes, "{");
        assertThat(Shop.cached(comments, keys)).isEmpty();
    }

    private static void consume(ChangeInvalidator changes, String message) {
        // doc: start
        try {
            changes.accept(CanalJson.parse(message)); // or DebeziumJson.parse(message)
        } catch (MalformedMessageException e) {
            changes.clearAll();
        }
        // doc: end
    }
}
