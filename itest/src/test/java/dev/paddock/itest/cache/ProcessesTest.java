package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.testbed.ChildJvm;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Nodes in separate JVMs, which can freeze and die. */
class ProcessesTest extends OnBothLockStores {
    @Test
    void oneLoadServesThreeJvmsAndAFrozenOrKilledLoaderIsTakenOver() {
        String locks = lockUri() + "&lease=2s";
        List<ChildJvm> children = Stream.generate(
                        () -> closing(ChildJvm.start(CacheChild.class, locks, redis.uri(), namespace)))
                .limit(2)
                .toList();
        children.forEach(child -> child.expect("ready"));
        RebuildCoordinator node = node();
        GuardedCache<Long, Post> posts = posts(node);
        table.insert(1, 4);
        assertThat(node.cache("values", Long.class, ValuesTest.Everything.class)
                        .ttl(LONG)
                        .build()
                        .getIfPresent(1L))
                .contains(ValuesTest.everything());

        Gate query = table.holdNextQuery();
        CompletableFuture<Integer> here = start(() -> version(posts, 1));
        query.awaitReached();
        children.forEach(child -> child.send("1"));
        children.forEach(child -> assertThat(child.readLine(PATIENCE)).isEqualTo("missed"));
        query.open();
        children.forEach(child -> assertThat(child.readLine(PATIENCE)).isEqualTo("got [0]"));
        assertThat(result(here)).isZero();

        ChildJvm frozen = children.get(0);
        ChildJvm killed = children.get(1);
        frozen.send("2");
        frozen.expect("loading");
        killed.send("3");
        killed.expect("loading");
        frozen.freeze();
        killed.kill();
        posts.invalidate(2L, () -> table.edit(2));

        assertThat(posts.getAll(List.of(2L, 3L)).values()).containsExactly(new Post(2, 1), new Post(3, 0));
        frozen.thaw();
        frozen.send("0");
        frozen.expect("got");
        assertThat(posts.getIfPresent(2L)).contains(new Post(2, 1));
    }
}
