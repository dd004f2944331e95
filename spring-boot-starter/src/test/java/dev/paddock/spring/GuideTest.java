package dev.paddock.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.GuardedCache;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.Transactional;

/** The examples of docs/spring.md. */
class GuideTest {
    record Post(long id, String title) {}

    static class Database {
        final Map<Long, Post> rows = new ConcurrentHashMap<>(Map.of(1L, new Post(1, "first")));
        long token;
        int reports;

        Optional<Post> find(long id) {
            return Optional.ofNullable(rows.get(id));
        }

        Post save(Post post) {
            rows.put(post.id(), post);
            return post;
        }

        void delete(long id) {
            rows.remove(id);
        }

        void takeFromStock(long id, long fencingToken) {
            token = fencingToken;
        }

        void writeReport() {
            reports++;
        }

        List<Long> popularIds() {
            return List.copyOf(rows.keySet());
        }
    }

    static class PostService {
        private final Database db;

        PostService(Database db) {
            this.db = db;
        }

        // doc: start
        @Cacheable(cacheNames = "posts", sync = true)
        public Optional<Post> find(long id) {
            return db.find(id);
        }

        @Transactional
        @CachePut(cacheNames = "posts", key = "#post.id")
        public Post save(Post post) {
            return db.save(post);
        }

        @Transactional
        @CacheEvict("posts")
        public void delete(long id) {
            db.delete(id);
        }
        // doc: end

        // doc: start
        @Transactional
        @Locked(name = "'stock:' + #id", maxWait = "2s")
        public void sell(long id) {
            db.takeFromStock(id, CurrentLease.get().fencingToken());
        }

        @Scheduled(cron = "0 0 3 * * *")
        @Locked(name = "nightly-report", skipIfBusy = true, minHold = "5m")
        public void report() {
            db.writeReport();
        }
        // doc: end
    }

    @EnableCaching
    static class Beans {
        // doc: start
        @Bean
        GuardedCache<Long, Post> postCache(PaddockCacheManager caches, Database db) {
            return caches.builder("posts", Long.class, Post.class)
                    .build(id -> db.find(id).orElse(null));
        }

        @Bean
        CacheWarmUp warmPosts(PostService posts, Database db) {
            return CacheWarmUp.calling(posts::find, db::popularIds, 200); // keys per second
        }
        // doc: end
    }

    @Test
    @SuppressWarnings("unchecked")
    void theExamplesWork() {
        Apps.onRedis()
                .withPropertyValues("paddock.locks.namespace=guide")
                .withUserConfiguration(Database.class, PostService.class, Beans.class)
                .run(context -> {
                    PostService posts = context.getBean(PostService.class);
                    GuardedCache<Long, Post> direct = context.getBean(GuardedCache.class);
                    Database db = context.getBean(Database.class);

                    context.getBean(CacheWarmUp.class).run(null);
                    assertThat(direct.getIfPresent(1L)).contains(new Post(1, "first"));
                    posts.save(new Post(1, "edited"));
                    assertThat(direct.getIfPresent(1L)).contains(new Post(1, "edited"));
                    posts.delete(1);
                    assertThat(posts.find(1)).isEmpty();

                    posts.sell(1);
                    posts.report();
                    posts.report();
                    assertThat(db.token).isPositive();
                    assertThat(db.reports).isOne();
                });
    }
}
