package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.cache.CacheLoadException;
import dev.paddock.cache.Change;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The front door, one caller at a time. */
class BasicsTest extends OnEveryBackend {
    @Test
    void aValueIsLoadedOnceOnTheCallersThreadAndThenReadByEveryNode() {
        table.edit(1);
        Thread caller = Thread.currentThread();
        GuardedCache<Long, Post> first = settings(node()).build(id -> {
            assertThat(Thread.currentThread()).isSameAs(caller);
            return table.find(id);
        });

        assertThat(first.getIfPresent(1L)).isEmpty();
        assertThat(first.get(1L)).contains(new Post(1, 0));
        assertThat(posts().get(1L)).contains(new Post(1, 0));
        assertThat(first.getIfPresent(1L)).contains(new Post(1, 0));
        assertThat(table.queries).hasValue(1);
    }

    @Test
    void anAbsenceIsCachedUntilItsRowIsInsertedOrItsOwnTtlEnds() {
        GuardedCache<Long, Post> posts = posts();
        assertThat(posts.get(1L)).isEmpty();
        assertThat(posts.get(1L)).isEmpty();
        assertThat(table.queries).hasValue(1);
        posts.invalidate(1L, () -> table.edit(1));
        assertThat(posts.get(1L)).isPresent();

        GuardedCache<Long, Post> brief =
                settings(node()).absentTtl(Duration.ofMillis(50)).build(table::find);
        assertThat(brief.get(2L)).isEmpty();
        table.edit(2);
        until(() -> brief.get(2L).isPresent());
    }

    @Test
    void neitherEmptyTextNorAFailureIsAnAbsence() {
        AtomicInteger loads = new AtomicInteger();
        IOException failure = new IOException("the database is down");
        GuardedCache<String, String> texts = node().cache("texts", String.class, String.class)
                .ttl(LONG)
                .build(key -> {
                    if (loads.incrementAndGet() == 1) {
                        throw failure;
                    }
                    return "";
                });

        assertThatThrownBy(() -> texts.get(""))
                .isInstanceOf(CacheLoadException.class)
                .hasMessageContaining("the database is down")
                .cause()
                .isSameAs(failure);
        assertThat(texts.get("")).contains("");
        assertThat(texts.get("")).contains("");
        assertThat(loads).hasValue(2);
    }

    @Test
    void aValueExpiresFromMemoryAndStore() {
        table.edit(1);
        GuardedCache<Long, Post> posts =
                settings(node()).ttl(Duration.ofMillis(150)).nearCache(10).build(table::find);
        posts.get(1L);
        table.edit(1);
        until(() -> version(posts, 1) == 1);
    }

    @Test
    void aWriteCachesItsResultAndOneThreadReadsItsOwnChanges() {
        table.edit(1);
        GuardedCache<Long, Post> posts = settings(node()).nearCache(10).build(table::find);
        assertThat(version(posts, 1)).isZero();

        assertThat(posts.write(1L, () -> table.edit(1))).isEqualTo(new Post(1, 1));
        assertThat(version(posts, 1)).isEqualTo(1);
        assertThat(table.queries).hasValue(1);

        table.edit(1);
        posts.invalidate(1L);
        assertThat(version(posts, 1)).isEqualTo(2);
    }

    @Test
    void anActionThatThrowsOrReturnsNullInvalidatesAndItsExceptionPassesThrough() {
        table.edit(1);
        GuardedCache<Long, Post> posts = posts();
        posts.get(1L);
        IOException failure = new IOException("lost the reply to the commit");

        assertThatThrownBy(() -> posts.write(1L, () -> {
                    table.edit(1);
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(version(posts, 1)).isEqualTo(1);

        assertThat(posts.write(1L, () -> {
                    table.edit(1);
                    return null;
                }))
                .isNull();
        assertThat(version(posts, 1)).isEqualTo(2);
    }

    @Test
    void aChangeThatSomeoneElseCommitsCachesOnlyWhatItIsToldWasCommitted() {
        table.edit(1);
        GuardedCache<Long, Post> posts = posts();
        try (Change<Post> change = posts.beginChange(1L)) {
            change.committed(table.edit(1));
            assertThatThrownBy(() -> change.committed(null)).isInstanceOf(IllegalStateException.class);
        }
        assertThat(posts.getIfPresent(1L)).contains(new Post(1, 1));

        Change<Post> abandoned = posts.beginChange(1L);
        result(run(abandoned::close));
        assertThat(posts.getIfPresent(1L)).isEmpty();
        posts.get(1L);
        assertThat(posts.getIfPresent(1L)).isPresent();
    }

    @Test
    void aReadInsideAWriteOfItsKeyLoadsPrivately() {
        table.edit(1);
        GuardedCache<Long, Post> posts = posts();
        Gate others = table.holdNextQuery();
        CompletableFuture<Integer> flight = start(() -> version(posts, 1));
        others.awaitReached();

        posts.invalidate(1L, () -> {
            assertThat(posts.get(1L, id -> new Post(id, 99))).contains(new Post(1, 99));
            assertThat(result(start(() -> posts.getIfPresent(1L)))).isEmpty();
        });

        others.open();
        assertThat(result(flight)).isZero();
        assertThat(version(posts, 1)).isZero();
    }

    @Test
    void aWriteInsideAWriteOfItsKeyDoesNotWaitForItself() {
        GuardedCache<Long, Post> posts =
                settings(node()).strictLocking().lockWait(LONG).build(table::find);
        posts.write(1L, () -> {
            Post outer = table.edit(1);
            posts.write(1L, () -> table.edit(1));
            return outer;
        });
        assertThat(version(posts, 1)).isEqualTo(1);
    }

    @Test
    void aPageComesInTheCallersOrderWithoutAbsentKeys() {
        table.insert(1, 4);
        GuardedCache<Long, Post> posts = settings(node()).nearCache(10).build(table::find);
        posts.get(2L);

        assertThat(posts.getAll(List.of(3L, 9L, 1L, 2L, 3L)).keySet()).containsExactly(3L, 1L, 2L);
        assertThat(posts.getAll(List.of())).isEmpty();
        assertThat(table.loadedKeys).containsExactly(2L, 3L, 9L, 1L);
    }

    @Test
    void callsCanBringTheirOwnLoaders() {
        GuardedCache<Long, Post> posts = settings(node()).build();

        assertThat(posts.get(1L, id -> new Post(id, 1))).contains(new Post(1, 1));
        assertThat(result(posts.getAsync(2L, id -> CompletableFuture.supplyAsync(() -> new Post(id, 2)))))
                .contains(new Post(2, 2));
        assertThat(result(posts.getAsync(3L, id -> CompletableFuture.completedFuture(null))))
                .isEmpty();
        assertThat(posts.getAll(List.of(1L, 2L, 3L, 4L), ids -> {
                    assertThat(ids).containsExactly(4L);
                    return Map.of(4L, new Post(4, 4));
                }))
                .containsOnlyKeys(1L, 2L, 4L);
        assertThatThrownBy(() -> posts.get(1L)).hasMessageContaining("has no loader");
    }

    @Test
    void asynchronousReadsShareALoadAndNeverCompleteOnAnIoThread() {
        table.edit(1);
        GuardedCache<Long, Post> posts = posts();
        Gate query = table.holdNextQuery();
        List<CompletableFuture<Optional<Post>>> reads =
                Table.ids(0, 500).stream().map(i -> posts.getAsync(1L)).toList();
        CompletableFuture<String> thread =
                reads.get(0).thenApply(post -> Thread.currentThread().getName());
        until(() -> posts.stats().misses() == 500);

        query.open();

        assertThat(result(thread)).isEqualTo("paddock-cache-callback");
        assertThat(results(reads)).containsOnly(Optional.of(new Post(1, 0)));
        assertThat(table.queries).hasValue(1);
    }

    @Test
    void oneChangeCoversSeveralKeysAndCaches() {
        table.edit(1);
        RebuildCoordinator node = node();
        GuardedCache<Long, Post> posts = posts(node);
        String[] slug = {"old"};
        GuardedCache<String, Post> bySlug = node.cache("by-slug", String.class, Post.class)
                .ttl(LONG)
                .build(asked -> asked.equals(slug[0]) ? table.find(1) : null);
        Runnable readAll = () -> {
            posts.get(1L);
            bySlug.getAll(List.of("old", "new"));
        };
        readAll.run();

        node.changeSet().add(posts, 1L).add(bySlug, "old").add(bySlug, "new").invalidate(() -> {
            result(run(readAll));
            assertThat(result(start(() -> bySlug.getIfPresent("old")))).isEmpty();
            table.edit(1);
            slug[0] = "new";
        });

        assertThat(version(posts, 1)).isEqualTo(1);
        assertThat(bySlug.getAll(List.of("old", "new"))).isEqualTo(Map.of("new", new Post(1, 1)));
    }

    @Test
    void manyKeysAreInvalidatedAtOnce() {
        List<Long> ids = table.insert(0, 2500);
        GuardedCache<Long, Post> reader =
                settings(node()).nearCache(5000).batchLoader(table::findAll).build();
        reader.getAll(ids);
        ids.forEach(table::edit);

        posts().invalidateAll(ids.subList(1, 2500));

        assertThat(reader.getAll(ids).values())
                .filteredOn(post -> post.version() == 0)
                .containsExactly(new Post(0, 0));
    }

    @Test
    void aClosedCoordinatorRefusesCallsAndLeavesItsLocksOpen() throws Exception {
        table.edit(1);
        RebuildCoordinator node = node();
        GuardedCache<Long, Post> posts = settings(node).nearCache(10).build(table::find);
        bringNear(posts, 1L);

        node.close();
        node.close();

        assertThatThrownBy(() -> posts.get(1L)).hasMessageContaining("closed");
        assertThatThrownBy(() -> posts.write(1L, () -> table.edit(1))).hasMessageContaining("closed");
        assertThat(table.rows.get(1L).version()).isZero();
        node.locks().lock(namespace).acquire(PATIENCE).close();
    }
}
