package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.cache.CacheLoadException;
import dev.paddock.cache.CacheStats;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Keys that do not exist stay away from the source, and no key that exists is ever taken for one. */
class PenetrationTest extends OnEveryBackend {
    private GuardedCache<Long, Post> filtered(RebuildCoordinator node) throws InterruptedException {
        GuardedCache<Long, Post> posts = settings(node)
                .bloomFilter(1000, 1e-6, () -> table.rows.keySet().stream())
                .batchLoader(table::findAll)
                .build();
        posts.rebuildFilter();
        return posts;
    }

    @Test
    void theValidatorAndTheDenyListComeBeforeEverythingElse() {
        table.insert(-1, 2);
        GuardedCache<Long, Post> posts =
                settings(node()).nearCache(10).keyValidator(id -> id > 0).build(table::find);
        bringNear(posts, 1L);
        CacheStats before = posts.stats();

        posts.deny(1L);
        assertThat(posts.get(1L)).isEmpty();
        assertThat(posts.getAll(List.of(-1L, 0L, 1L))).isEmpty();
        assertThat(result(posts.getAsync(0L))).isEmpty();

        assertThat(posts.stats().filteredKeys()).isEqualTo(5);
        assertThat(posts.stats().misses()).isEqualTo(before.misses());
        posts.allow(1L);
        assertThat(posts.get(1L)).isPresent();
    }

    @Test
    void theFilterBuildsItselfAndStopsAbsentKeys() {
        List<Long> ids = table.insert(0, 500);
        GuardedCache<Long, Post> posts = settings(node())
                .bloomFilter(1000, 1e-6, ids::stream)
                .batchLoader(table::findAll)
                .build();
        AtomicLong absent = new AtomicLong(-1);
        until(() ->
                posts.get(absent.decrementAndGet()).isEmpty() && posts.stats().filteredKeys() > 0);
        table.loadedKeys.clear();

        assertThat(posts.getAll(Table.ids(0, 1500))).isEqualTo(table.rows);
        assertThat(table.loadedKeys).hasSize(500);
        assertThat(posts.access().lookup(2000L).isHit()).isTrue();
    }

    @Test
    void everyKindOfChangeAddsItsKeyEvenFromANodeWithNoFilter() throws Exception {
        GuardedCache<Long, Post> posts = filtered(node());
        GuardedCache<Long, Post> plain = posts();
        assertThat(posts.getAll(Table.ids(1, 6))).isEmpty();

        plain.write(1L, () -> {
            table.edit(1);
            return null;
        });
        plain.invalidate(2L, () -> table.edit(2));
        table.insert(3, 6);
        plain.invalidate(3L);
        result(plain.access().markChanged(List.of(4L), Duration.ofMillis(1)));
        closing(plain.beginChange(5L));

        assertThat(posts.getAll(Table.ids(1, 6))).hasSize(5);
    }

    @Test
    void aRebuildDropsDeletedKeysWhileTheOldFilterServesAndLosesNoInsert() throws Exception {
        table.insert(1, 3);
        AtomicReference<Gate> scanning = new AtomicReference<>();
        GuardedCache<Long, Post> posts = settings(node())
                .bloomFilter(1000, 1e-6, () -> {
                    List<Long> snapshot = List.copyOf(table.rows.keySet());
                    Optional.ofNullable(scanning.getAndSet(null)).ifPresent(Gate::pass);
                    return snapshot.stream();
                })
                .build(table::find);
        posts.rebuildFilter();
        GuardedCache<Long, Post> writer = posts();
        writer.invalidate(2L, () -> table.rows.remove(2L));
        closing(result(start(() -> writer.beginChange(3L))));
        Gate scan = new Gate();
        scanning.set(scan);
        CompletableFuture<Boolean> rebuild = start(() -> {
            posts.rebuildFilter();
            return true;
        });
        scan.awaitReached();

        assertThat(posts.get(9L)).isEmpty();
        writer.invalidate(4L, () -> table.edit(4));
        table.edit(3); // Marked before the rebuild, and never finished.
        scan.open();
        result(rebuild);

        assertThat(posts.getAll(List.of(1L, 2L, 3L, 4L))).containsOnlyKeys(1L, 3L, 4L);
        assertThat(table.loadedKeys).containsExactly(1L, 3L, 4L);
    }

    @Test
    void aClearOpensTheFilterAndOvertakesABuild() throws Exception {
        GuardedCache<Long, Post> posts = filtered(node());
        table.edit(1);
        posts.clear();
        assertThat(posts.get(1L)).isPresent();

        GuardedCache<Long, Post> overtaken = settings(node())
                .bloomFilter(1000, 1e-6, () -> {
                    table.edit(2);
                    posts.clear();
                    return Stream.of(1L);
                })
                .build(table::find);
        assertThatThrownBy(overtaken::rebuildFilter).hasMessageContaining("cleared");
        assertThat(posts.get(2L)).isPresent();
    }

    @Test
    void aHalfBuiltFilterIsNeverUsed() {
        table.insert(1, 4);
        GuardedCache<Long, Post> posts = settings(node())
                .bloomFilter(1000, 1e-6, () -> Stream.of(1L, 0L).map(id -> 1 / id))
                .build(table::find);
        assertThatThrownBy(posts::rebuildFilter).isInstanceOf(CacheLoadException.class);
        assertThat(posts.getAll(List.of(1L, 2L, 3L))).hasSize(3);
    }
}
