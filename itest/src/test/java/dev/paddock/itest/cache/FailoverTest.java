package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.testbed.RedisSentinel;
import dev.paddock.testbed.RedisServer;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A primary that has lost invalidations brings no invalidated value back. */
class FailoverTest extends Fleet {
    private GuardedCache<Long, Post> everything(RebuildCoordinator node) {
        return settings(node)
                .nearCache(10)
                .bloomFilter(100, 1e-6, () -> table.rows.keySet().stream())
                .build(table::find);
    }

    private void cacheAndFilter(GuardedCache<Long, Post> posts) throws InterruptedException {
        table.edit(1);
        posts.rebuildFilter();
        bringNear(posts, 1L);
    }

    private void editAndInsert(GuardedCache<Long, Post> posts) {
        posts.invalidate(1L, () -> table.edit(1));
        posts.invalidate(2L, () -> table.edit(2));
    }

    private void assertCurrentUntilCachedAgain(GuardedCache<Long, Post> posts) {
        until(() -> {
            assertThat(posts.getAll(List.of(1L, 2L))).isEqualTo(table.rows);
            return posts.getIfPresent(1L).isPresent();
        });
    }

    @Test
    void afterARestartFromAnOldSnapshot() throws Exception {
        redis = closing(RedisServer.start());
        GuardedCache<Long, Post> posts = everything(node());
        cacheAndFilter(posts);
        redis.command("SAVE");
        editAndInsert(posts);

        redis.kill();
        redis.restart();

        assertThat(redis.number("EXISTS", entryKey(1), redisKey("posts:filter")))
                .isEqualTo(2);
        assertCurrentUntilCachedAgain(posts);
    }

    @Test
    void norForANodeThatNeverKnewTheOldPrimary() {
        redis = closing(RedisServer.start());
        table.edit(1);
        try (RebuildCoordinator old = node()) {
            GuardedCache<Long, Post> posts = posts(old);
            posts.get(1L);
            redis.command("SAVE");
            editAndInsert(posts);
        }
        redis.kill();
        redis.restart();

        assertThat(posts().getAll(List.of(1L, 2L))).isEqualTo(table.rows);
    }

    @Test
    void afterASentinelFailoverToAReplicaThatFellBehind() throws Exception {
        RedisSentinel sentinel = closing(RedisSentinel.start());
        RedisServer primary = sentinel.primary();
        RedisServer replica = sentinel.replica();
        GuardedCache<Long, Post> posts = everything(node(sentinel.uri()));
        cacheAndFilter(posts);
        until(() -> replica.number("EXISTS", entryKey(1), redisKey("posts:filter")) == 2);
        replica.command("CONFIG", "SET", "masterauth", "keeps it from reconnecting");
        primary.command("CLIENT", "KILL", "TYPE", "replica");
        editAndInsert(posts);
        assertThat(replica.number("EXISTS", entryKey(1))).isOne();

        sentinel.killPrimary();

        assertCurrentUntilCachedAgain(posts);
        posts.write(1L, () -> table.edit(1));
        assertThat(version(posts, 1)).isEqualTo(2);
    }

    @Test
    void butAttachingAReplicaClearsNothing() {
        redis = closing(RedisServer.startLocal());
        table.edit(1);
        posts().get(1L);
        closing(redis.startReplica());
        assertThat(posts().getIfPresent(1L)).isPresent();
    }
}
