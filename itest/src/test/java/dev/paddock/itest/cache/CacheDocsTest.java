package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The examples of docs/cache.md. */
class CacheDocsTest extends Fleet {
    /** The application's own data access. */
    private final class Database {
        Post findPost(long id) throws InterruptedException {
            return table.find(id);
        }

        Map<Long, Post> findPosts(Set<Long> ids) throws InterruptedException {
            return table.findAll(ids);
        }

        Post save(Post post) {
            table.rows.put(post.id(), post);
            return post;
        }

        void deletePost(long id) {
            table.rows.remove(id);
        }

        Stream<Long> streamPostIds() {
            return table.rows.keySet().stream();
        }
    }

    private final Database db = new Database();

    @Test
    void readingAndWriting() {
        List.of(1L, 42L).forEach(table::edit);
        Post edited = new Post(42, 1);
        RebuildCoordinator coordinator = node();
        // doc: start
        GuardedCache<Long, Post> posts = coordinator
                .cache("posts", Long.class, Post.class)
                .ttl(Duration.ofMinutes(30))
                .nearCache(10_000)
                .batchLoader(db::findPosts)
                .build(db::findPost); // null means no such row

        Optional<Post> post = posts.get(42L);
        Map<Long, Post> page = posts.getAll(List.of(1L, 2L)); // in this order, without absent keys
        Post saved = posts.write(42L, () -> db.save(edited)); // commit, then cache the result
        posts.invalidate(42L, () -> db.deletePost(42L)); // commit, and cache nothing
        // doc: end
        assertThat(post).contains(new Post(42, 0));
        assertThat(page).containsOnlyKeys(1L);
        assertThat(saved).isEqualTo(edited);
        assertThat(posts.get(42L)).isEmpty();
    }

    @Test
    void oneChangeOverSeveralKeys() {
        table.edit(42);
        Post edited = new Post(42, 1);
        RebuildCoordinator coordinator = node();
        GuardedCache<Long, Post> posts = posts(coordinator);
        GuardedCache<String, Post> bySlug =
                coordinator.cache("by-slug", String.class, Post.class).ttl(LONG).build(slug -> db.findPost(42));
        posts.get(42L);
        bySlug.get("new-slug");
        // doc: start
        coordinator
                .changeSet()
                .add(posts, 42L)
                .add(bySlug, "old-slug")
                .add(bySlug, "new-slug")
                .invalidate(() -> db.save(edited));
        // doc: end
        assertThat(List.of(posts.get(42L), bySlug.get("new-slug"))).containsOnly(Optional.of(edited));
    }

    @Test
    void filterAndWarmUp() throws Exception {
        List<Long> hotIds = table.insert(1, 4);
        List<Integer> bar = new ArrayList<>();
        RebuildCoordinator coordinator = node();
        // doc: start
        GuardedCache<Long, Post> posts = coordinator
                .cache("posts", Long.class, Post.class)
                .ttl(Duration.ofMinutes(30))
                .keyValidator(id -> id > 0)
                .bloomFilter(1_000_000, 0.01, db::streamPostIds)
                .build(db::findPost);

        posts.warmUp(hotIds, 500, progress -> bar.add(100 * progress.done() / progress.total()));
        // doc: end
        assertThat(bar).containsExactly(33, 66, 100);
        assertThat(posts.getIfPresent(3L)).isPresent();
    }
}
