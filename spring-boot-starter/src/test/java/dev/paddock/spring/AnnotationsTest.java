package dev.paddock.spring;

import static dev.paddock.spring.Apps.PATIENCE;
import static dev.paddock.spring.Apps.onThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.paddock.spring.Apps.Pause;
import dev.paddock.spring.Blog.Colour;
import dev.paddock.spring.Blog.Feed;
import dev.paddock.spring.Blog.Mixed;
import dev.paddock.spring.Blog.Post;
import dev.paddock.spring.Blog.Posts;
import dev.paddock.testbed.RedisServer;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.SliceImpl;
import org.springframework.data.domain.Sort;
import org.springframework.data.web.config.EnableSpringDataWebSupport.PageSerializationMode;
import org.springframework.data.web.config.SpringDataJackson3Configuration;
import org.springframework.data.web.config.SpringDataWebSettings;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

/** The annotations on two nodes, with no database: each call brings the source that it loads from. */
class AnnotationsTest {
    private static final Post V1 = new Post(1, "v1");
    private static final Post V2 = new Post(1, "v2");

    private final AtomicInteger loads = new AtomicInteger();
    private final AtomicReference<Post> row = new AtomicReference<>(V1);
    private final Supplier<Post> query = this::load;

    private Post load() {
        loads.incrementAndGet();
        return row.get();
    }

    @EnableCaching
    static class CachingOn {}

    /** Each way that a method can return a cached value. */
    enum Form {
        PLAIN,
        SYNC,
        OPTIONAL,
        OPTIONAL_SYNC,
        FUTURE,
        FUTURE_SYNC,
        FUTURE_OPTIONAL,
        MONO,
        MONO_SYNC,
        FLUX;

        Post read(Posts posts, Supplier<Post> source) throws Exception {
            return switch (this) {
                case PLAIN -> posts.plain(1, source);
                case SYNC -> posts.sync(1, source::get);
                case OPTIONAL -> posts.optional(1, source).orElse(null);
                case OPTIONAL_SYNC -> posts.optionalSync(1, source).orElse(null);
                case FUTURE -> posts.future(1, source).get();
                case FUTURE_SYNC -> posts.futureSync(1, source).get();
                case FUTURE_OPTIONAL -> posts.futureOptional(1, source).get().orElse(null);
                case MONO -> posts.mono(1, source).block();
                case MONO_SYNC -> posts.monoSync(1, source).block();
                case FLUX -> posts.flux(1, source).blockLast();
            };
        }
    }

    interface Scenario {
        void run(Posts a, Posts b) throws Exception;
    }

    private CacheManager managerOfA;

    private void onTwoNodes(Scenario scenario, String... properties) {
        var app = Apps.onRedis().withPropertyValues(properties).withUserConfiguration(CachingOn.class, Posts.class);
        app.run(a -> app.run(b -> {
            managerOfA = a.getBean(CacheManager.class);
            scenario.run(a.getBean(Posts.class), b.getBean(Posts.class));
        }));
    }

    @ParameterizedTest
    @EnumSource
    void anAbsenceIsCachedAFailureIsNotAndALateFillIsRefused(Form form) {
        onTwoNodes((a, b) -> {
            RuntimeException failure = new UnsupportedOperationException("the database is down");
            assertThatThrownBy(() -> form.read(a, () -> {
                        throw failure;
                    }))
                    .satisfies(thrown ->
                            assertThat(Arrays.asList(thrown, thrown.getCause())).contains(failure));

            row.set(null);
            b.evict(1);
            assertThat(form.read(a, query)).isNull();
            assertThat(form.read(a, query)).isNull();
            assertThat(form.read(b, query)).isNull();
            assertThat(loads).hasValue(1);

            b.evict(1);
            Pause loaded = new Pause();
            var late = onThread(() -> form.read(a, () -> {
                loaded.run();
                return V1;
            }));
            loaded.awaitReached();
            row.set(V2);
            b.evict(1);
            loaded.release();
            assertThat(late.join()).isEqualTo(V1);

            assertThat(form.read(a, query)).isEqualTo(V2);
            assertThat(form.read(a, query)).isEqualTo(V2);
            assertThat(form.read(b, query)).isEqualTo(V2);
            assertThat(loads).hasValue(2);
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"FUTURE_SYNC", "MONO_SYNC"})
    void asynchronousSyncCallersShareOneLoad(Form form) {
        onTwoNodes((a, b) -> {
            var stats = ((PaddockCache) managerOfA.getCache("posts")).getNativeCache();
            Supplier<Post> slow = () -> {
                await().atMost(PATIENCE).until(() -> stats.stats().misses() >= 8);
                return query.get();
            };
            List<CompletableFuture<Post>> calls = new ArrayList<>();
            for (int i = 0; i < 16; i++) {
                Posts node = i % 2 == 0 ? a : b;
                calls.add(onThread(() -> form.read(node, slow)));
            }

            assertThat(calls).allMatch(call -> call.join().equals(V1));
            assertThat(loads).hasValue(1);
        });
    }

    @Test
    void aCheckedExceptionPassesThroughSync() {
        IOException failure = new IOException();
        onTwoNodes((a, b) -> assertThatThrownBy(() -> a.sync(1, () -> {
                    throw failure;
                }))
                .isSameAs(failure));
    }

    @Test
    void valuesComeBackEqualOnAnotherNode() {
        List<Mixed> values = List.of(new Mixed(
                1L,
                0.1f,
                new BigDecimal("19.90"),
                Colour.RED,
                ZonedDateTime.parse("2026-03-29T02:30:00.123456789+05:30[Asia/Kolkata]"),
                Instant.ofEpochSecond(1, 1),
                LocalDate.of(2026, 2, 28),
                Duration.ofNanos(1),
                Set.of(V1, V2),
                Map.of(7L, List.of(V1))));
        onTwoNodes(
                (a, b) -> {
                    a.all("all", () -> values);
                    a.text(() -> "");
                    a.number(() -> 1L);

                    for (int read = 0; read < 3; read++) { // From Redis, and then from memory.
                        assertThat(b.all("all", null)).isEqualTo(values);
                        assertThat(b.text(null)).isEmpty();
                        assertThat(b.number(null)).isOne();
                        b.all("all", null).clear();
                    }
                },
                "paddock.cache.defaults.near-cache=10");
    }

    @Test
    void compositeKeysAreDistinctAndTheSameOnEveryNode() {
        Supplier<List<Object[]>> keys = () -> List.of(
                new Object[] {"a, b", "c"},
                new Object[] {"a", "b, c"},
                new Object[] {null, "x"},
                new Object[] {"null", "x"},
                new Object[] {new int[] {1, 2}, 3},
                new Object[] {new int[] {1}, 23},
                new Object[] {1, 2},
                new Object[] {"01", 2},
                new Object[] {"+1", 2},
                new Object[] {"1.0", 2},
                new Object[] {"1,2"},
                new Object[] {"0"},
                new Object[] {"-0"},
                new Object[] {Set.of(1)},
                new Object[] {Set.of(1, "1")},
                new Object[] {V1, 0},
                new Object[] {V2, 0},
                new Object[] {PageRequest.of(0, 10, Sort.by("id")), 0},
                new Object[] {PageRequest.of(0, 10, Sort.by("id").descending()), 0},
                new Object[] {PageRequest.of(1, 10), 0},
                new Object[] {List.of(1, 2)},
                new Object[] {null},
                new Object[] {"null"},
                new Object[] {new String[] {"null"}});
        onTwoNodes((a, b) -> {
            List<List<String>> answers = new ArrayList<>();
            for (Posts node : List.of(a, b)) {
                answers.add(keys.get().stream()
                        .map(key -> key.length == 1 ? node.single(key[0]) : node.pair(key[0], key[1]))
                        .toList());
            }

            assertThat(answers.get(0)).doesNotHaveDuplicates().isEqualTo(answers.get(1));
            assertThatThrownBy(() -> a.single(new AtomicReference<>())).hasMessageContaining("no stable encoding");
        });
    }

    @Test
    void aNumberAndItsTextAreOneKey() {
        onTwoNodes((a, b) -> {
            a.plain(1, query);
            row.set(V2);

            b.evictByText("1");

            assertThat(a.plain(1, query)).isEqualTo(V2);
            assertThat(b.pair("-7", "true")).isEqualTo(a.pair(-7L, true));
            assertThat(b.single('7')).isEqualTo(a.single("7"));
        });
    }

    @Test
    void aDirectCacheSharesTheKeysOfAnnotatedMethods() {
        Apps.onRedis().withUserConfiguration(CachingOn.class, Posts.class).run(context -> {
            context.getBean(Posts.class).plain(1, query);

            var direct = context.getBean(PaddockCacheManager.class)
                    .builder("posts", String.class, Post.class)
                    .build();

            assertThat(direct.getIfPresent("1")).contains(V1);
        });
    }

    @Test
    void pagesAndSlicesComeBackEqual() {
        Sort sort = Sort.by(Sort.Order.desc("title").ignoreCase().nullsLast(), Sort.Order.asc("id"));
        List<Page<Post>> pages = List.of(
                new PageImpl<>(List.of(V1, V2), PageRequest.of(3, 2, sort), 99),
                new PageImpl<>(List.of(V1), Pageable.unpaged(sort), 1),
                Page.empty());
        List<Feed> feeds =
                List.of(new Feed(new SliceImpl<>(List.of(V1), PageRequest.of(0, 1), true)), new Feed(pages.get(0)));
        var webPages = new SpringDataJackson3Configuration.PageModule(
                new SpringDataWebSettings(PageSerializationMode.VIA_DTO));
        var app = Apps.onRedis().withUserConfiguration(CachingOn.class, Posts.class);

        app.run(plain -> app.withBean(
                        JsonMapper.class,
                        () -> JsonMapper.builder().addModule(webPages).build())
                .run(web -> {
                    Posts a = web.getBean(Posts.class);
                    Posts b = plain.getBean(Posts.class);
                    for (int i = 0; i < pages.size(); i++) {
                        a.page(i, pages.get(i));
                        assertThat(b.page(i, null)).isEqualTo(pages.get(i));
                    }
                    for (int i = 0; i < feeds.size(); i++) {
                        a.feed(i, feeds.get(i));
                        assertThat(b.feed(i, null)).isEqualTo(feeds.get(i));
                    }
                    String namespace = web.getEnvironment().getProperty("paddock.cache.namespace");
                    RedisServer redis = RedisServer.shared();
                    assertThat(redis.keys(namespace + "*pages*:1"))
                            .singleElement()
                            .extracting(key -> redis.text("GET", key))
                            .asString()
                            .endsWith("""
                                    {"content":[{"id":1,"title":"v1"}],"number":0,"size":null,"sort":[\
                                    {"direction":"DESC","property":"title","ignoreCase":true,"nulls":"NULLS_LAST"},\
                                    {"direction":"ASC","property":"id","ignoreCase":false,"nulls":"NATIVE"}],\
                                    "total":1,"more":false}""");
                    assertThat(b.pageOfAnotherShape(0)).isEmpty();
                }));
    }

    @Test
    void conditionAndUnlessAreHonoured() {
        onTwoNodes((a, b) -> {
            a.picky(1, query);
            row.set(V2);
            a.picky(0, query);
            a.picky(0, query);
            assertThat(a.picky(1, query)).isEqualTo(V2);
            b.evictIf(2, false);
            assertThat(b.picky(1, query)).isEqualTo(V2);
            assertThat(loads).hasValue(4);

            b.evictIf(1, true);
            a.picky(1, query);
            assertThat(loads).hasValue(5);
        });
    }

    @Test
    void aPutOvertakenByAnotherDoesNotWin() {
        onTwoNodes((a, b) -> {
            a.save(V1, () -> {});
            assertThat(b.plain(1, null)).isEqualTo(V1);

            for (boolean keyKnownAhead : List.of(true, false)) {
                Pause committed = new Pause();
                var slow = onThread(() -> keyKnownAhead
                        ? a.save(V1, committed)
                        : a.saveUnderUnknownKey(() -> {
                            committed.run();
                            return V1;
                        }));
                committed.awaitReached();
                b.save(V2, () -> row.set(V2));
                committed.release();
                slow.join();

                assertThat(b.plain(1, query)).isEqualTo(V2);
            }
        });
    }

    @Test
    void aFailedPutInvalidatesWhatItMayHaveCommitted() {
        onTwoNodes((a, b) -> {
            b.plain(1, query);

            assertThatThrownBy(() -> a.save(V2, () -> {
                        row.set(V2);
                        throw new IllegalStateException("the reply was lost");
                    }))
                    .hasMessage("the reply was lost");

            assertThat(b.plain(1, query)).isEqualTo(V2);
            assertThat(b.plain(1, null)).isEqualTo(V2);
        });
    }

    @Test
    void allEntriesClearsAfterSuccessOrAroundTheMethod() {
        Runnable failing = () -> {
            throw new IllegalStateException();
        };
        onTwoNodes((a, b) -> {
            b.plain(1, query);
            b.text(() -> "kept");
            assertThatThrownBy(() -> a.evictAll(failing)).isInstanceOf(IllegalStateException.class);
            assertThat(b.plain(1, null)).isEqualTo(V1);

            a.evictAll(() -> {});
            b.plain(1, query);
            assertThat(loads).hasValue(2);

            assertThatThrownBy(() -> a.evictAllFirst(() -> {
                        b.plain(1, query);
                        row.set(V2);
                        failing.run();
                    }))
                    .isInstanceOf(IllegalStateException.class);
            assertThat(loads).hasValue(3);
            assertThat(b.plain(1, query)).isEqualTo(V2);
            assertThat(b.text(null)).isEqualTo("kept");
        });
    }

    @Test
    void severalOperationsOnOneMethodAllApply() {
        onTwoNodes((a, b) -> {
            a.plain(1, query);
            assertThat(a.reload(1, () -> V2)).isEqualTo(V2);
            assertThat(b.plain(1, null)).isEqualTo(V2);

            b.all("all", List::of);
            a.saveAndDropList(V1);
            assertThat(b.plain(1, null)).isEqualTo(V1);
            assertThat(b.all("all", () -> null)).isNull();
        });
    }

    @Test
    void anAsynchronousPutIsMarkedWhileItRunsAndFinishedWhenItCompletes() {
        onTwoNodes((a, b) -> {
            for (boolean mono : List.of(false, true)) {
                row.set(V1);
                a.save(V1, () -> {});
                CompletableFuture<Void> commit = new CompletableFuture<>();
                CompletableFuture<Post> saved =
                        mono ? a.saveMono(V2, Mono.fromFuture(commit)).toFuture() : a.saveLater(V2, commit);
                await().atMost(PATIENCE).until(() -> b.plain(1, () -> null) == null);

                commit.complete(null);

                assertThat(saved.join()).isEqualTo(V2);
                assertThat(b.plain(1, null)).isEqualTo(V2);
            }
        });
    }

    @Test
    void aCancelledMonoLeavesNoMark() {
        onTwoNodes(
                (a, b) -> {
                    for (int i = 0; i < 20; i++) {
                        a.saveMono(V2, Mono.never()).subscribe().dispose();
                    }
                    CompletableFuture<Void> running = new CompletableFuture<>();
                    var last = a.saveMono(V2, Mono.never().doOnSubscribe(it -> running.complete(null)))
                            .subscribe();
                    running.join();
                    last.dispose();

                    await().atMost(PATIENCE)
                            .until(() -> V1.equals(b.plain(1, query)) && b.plain(1, () -> null) != null);
                },
                "paddock.cache.mark-lease=5m",
                "paddock.cache.defaults.lock-wait=0");
    }

    @Test
    void aMonoReadsWhenItIsSubscribedTo() {
        onTwoNodes((a, b) -> {
            a.plain(1, query);
            Mono<Post> read = a.mono(1, query);
            assertThat(read.block()).isEqualTo(V1);

            assertThat(a.deleteMono(1, () -> row.set(V2)).then(read).block()).isEqualTo(V2);
        });
    }

    @Test
    void aReactiveTransactionShowsNothingUncommitted() {
        TransactionalOperator transaction = TransactionalOperator.create(new EmptyTransactions());
        onTwoNodes((a, b) -> {
            a.plain(1, query);

            Post ownRead = transaction
                    .execute(status -> {
                        status.setRollbackOnly();
                        return a.saveMono(V2, Mono.empty())
                                .then(a.mono(2, () -> V2))
                                .then(a.mono(1, () -> V2))
                                .doOnNext(own -> assertThat(b.plain(1, query)).isEqualTo(V1));
                    })
                    .blockLast();

            assertThat(ownRead).isEqualTo(V2);
            assertThat(List.of(b.plain(1, query), b.plain(2, query))).containsOnly(V1);
            assertThat(b.plain(1, null)).isEqualTo(V1);
        });
    }

    @SuppressWarnings("serial")
    private static final class EmptyTransactions extends AbstractReactiveTransactionManager {
        @Override
        protected Object doGetTransaction(TransactionSynchronizationManager manager) {
            return new Object();
        }

        @Override
        protected Mono<Void> doBegin(TransactionSynchronizationManager manager, Object it, TransactionDefinition how) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doRollback(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.empty();
        }
    }
}
