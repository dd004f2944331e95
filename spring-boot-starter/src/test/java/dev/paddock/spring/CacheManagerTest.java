package dev.paddock.spring;

import static dev.paddock.spring.Apps.PATIENCE;
import static dev.paddock.spring.Apps.onThread;
import static dev.paddock.spring.Apps.together;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.paddock.cache.GuardedCache;
import dev.paddock.testbed.RedisServer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.SimpleKey;

/** Spring's {@code Cache}, called directly. */
class CacheManagerTest {
    record Post(long id, String title) {}

    private static final Post V1 = new Post(1, "v1");
    private static final Post V2 = new Post(1, "v2");

    private static void onTwoNodes(BiConsumer<Cache, Cache> scenario) {
        var app = Apps.onRedis();
        app.run(a -> app.run(b -> scenario.accept(
                a.getBean(CacheManager.class).getCache("posts"),
                b.getBean(CacheManager.class).getCache("posts"))));
    }

    @Test
    void getPutEvictAndClear() {
        onTwoNodes((a, b) -> {
            assertThat(a.get(1L)).isNull();
            a.put(1L, V1);
            a.put(2L, Map.of(7L, List.of(V2)));
            a.put(3L, null);

            assertThat(a.get(1L).get()).isEqualTo(V1);
            assertThat(a.get(2L).get()).isEqualTo(Map.of(7L, List.of(V2)));
            assertThat(a.get(3L).get()).isNull();
            assertThat(b.get(1L, Post.class)).isEqualTo(V1);
            assertThat(a.retrieve(1L).join()).extracting("value").isEqualTo(V1);
            assertThatThrownBy(() -> a.get(1L, String.class)).isInstanceOf(IllegalStateException.class);

            b.evict(1L);
            assertThat(a.get(1L)).isNull();
            b.clear();
            assertThat(a.get(2L)).isNull();
            assertThat(a.retrieve(3L).join()).isNull();
        });
    }

    @Test
    void aPutAfterAMissIsNoLateFill() {
        onTwoNodes((a, b) -> {
            assertThat(a.get(1L)).isNull();
            onThread(() -> b.putIfAbsent(1L, V2)).join();

            a.put(1L, V1);

            assertThat(b.get(1L)).isNull();
            a.put(1L, V1);
            assertThat(b.putIfAbsent(1L, V2).get()).isEqualTo(V1);
        });
    }

    @Test
    void aLoaderRunsOnceAndIsSharedOnceItsTypeIsKnown() {
        onTwoNodes((a, b) -> {
            assertThat(a.get(1L, () -> V1)).isEqualTo(V1);
            assertThat(a.get(1L, () -> V2)).isEqualTo(V1);
            assertThat(b.retrieve(2L, () -> CompletableFuture.completedFuture(V1))
                            .join())
                    .isEqualTo(V1);
            assertThat(b.retrieve(2L, () -> CompletableFuture.completedFuture(V2))
                            .join())
                    .isEqualTo(V1);

            var guarded = (GuardedCache<?, ?>) a.getNativeCache();
            long before = guarded.stats().misses();
            AtomicInteger loads = new AtomicInteger();
            together(
                    8,
                    i -> (i % 2 == 0 ? a : b).get(3L, () -> {
                        await().atMost(PATIENCE).until(() -> guarded.stats().misses() - before >= 4);
                        return new Post(3, "load " + loads.incrementAndGet());
                    }));
            assertThat(loads).hasValue(1);

            assertThat(a.get(4L, () -> "of another type")).isEqualTo("of another type");
            assertThat(b.retrieve(5L, () -> CompletableFuture.completedFuture(5))
                            .join())
                    .isEqualTo(5);
        });
    }

    @Test
    void failuresFollowSpringsContract() {
        IOException failure = new IOException();
        onTwoNodes((a, b) -> {
            b.put(0L, V1);
            for (Cache cache : List.of(a, b)) {
                assertThatThrownBy(() -> cache.get(1L, () -> {
                            throw failure;
                        }))
                        .isInstanceOf(Cache.ValueRetrievalException.class)
                        .cause()
                        .isSameAs(failure);
            }
            assertThatThrownBy(() -> a.put(2L, List.of(V1, "text"))).hasMessageContaining("cannot be told");
            assertThatThrownBy(() -> a.put(2L, Optional.of(V1))).hasMessageContaining("cannot be told");
        });
    }

    /** Nodes of two releases must agree on it, or their evictions would miss each other. */
    @Test
    void theKeyOfSeveralArgumentsIsPinned() {
        Apps.onRedis().run(context -> {
            context.getBean(CacheManager.class).getCache("pinned").put(new SimpleKey("a, b", 7, null), "value");

            String namespace = context.getEnvironment().getProperty("paddock.cache.namespace");
            assertThat(RedisServer.shared().keys(namespace + "*SimpleKey*"))
                    .singleElement()
                    .asString()
                    .endsWith("<\"org.springframework.cache.interceptor.SimpleKey\"=[[\"a, b\",7,null]]>");
        });
    }
}
