package dev.paddock.itest.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.testbed.RedisServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ReadmeTest {
    record Post(long id, String title) {}

    static final class Database {
        final Map<Long, Post> posts = new HashMap<>(Map.of(42L, new Post(42, "First")));
        int queries;
        long shippedWith;

        Post findPost(long id) {
            queries++;
            return posts.get(id);
        }

        Post save(Post post) {
            posts.put(post.id(), post);
            return post;
        }

        void shipOrder(long id, long token) {
            assertThat(id).isPositive();
            shippedWith = token;
        }
    }

    @Test
    void theExampleRuns() throws Exception {
        try (RedisServer server = RedisServer.start()) {
            run(server.uri(), new Database());
        }
    }

    private static void run(String redis, Database db) throws InterruptedException {
        // doc: start
        LockService locks = LockService.open(redis); // "redis://localhost:6379", or "zookeeper://zk1:2181/shop"
        try (Lease lease = locks.lock("order:42").acquire(Duration.ofSeconds(2))) {
            db.shipOrder(42, lease.fencingToken());
        }

        RebuildCoordinator caches =
                RebuildCoordinator.builder(locks).redis(redis).build();
        GuardedCache<Long, Post> posts = caches.cache("posts", Long.class, Post.class)
                .ttl(Duration.ofMinutes(30))
                .build(id -> db.findPost(id));

        Optional<Post> post = posts.get(42L); // one query, however many nodes ask at once
        posts.write(42L, () -> db.save(new Post(42, "Edited"))); // no later read sees the old post
        // doc: end

        try (locks;
                caches) {
            assertThat(post).contains(new Post(42, "First"));
            assertThat(posts.get(42L)).contains(new Post(42, "Edited"));
            assertThat(db.queries).isOne();
            assertThat(db.shippedWith).isPositive();
        }
    }
}
