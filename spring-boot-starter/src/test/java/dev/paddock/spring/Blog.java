package dev.paddock.spring;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.Slice;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A service with every form of the cache annotations. */
final class Blog {
    private Blog() {}

    record Post(long id, String title) {}

    record Feed(Slice<Post> posts) {}

    enum Colour {
        RED
    }

    record Mixed(
            Long count,
            float ratio,
            BigDecimal price,
            Colour colour,
            ZonedDateTime zoned,
            Instant instant,
            LocalDate date,
            Duration duration,
            Set<Post> set,
            Map<Long, List<Post>> byId) {}

    static class Finder<T> {
        @Cacheable(cacheNames = "generic", key = "#key")
        public List<? extends T> all(String key, Supplier<List<T>> source) {
            return source.get();
        }
    }

    @CacheConfig(cacheNames = "posts")
    static class Posts extends Finder<Mixed> {
        @Cacheable(key = "#id")
        Post plain(long id, Supplier<Post> source) {
            return source.get();
        }

        @Cacheable(key = "#id", sync = true)
        Post sync(long id, Callable<Post> source) throws Exception {
            return source.call();
        }

        @Cacheable(key = "#id")
        Optional<Post> optional(long id, Supplier<Post> source) {
            return Optional.ofNullable(source.get());
        }

        @Cacheable(key = "#id", sync = true)
        Optional<Post> optionalSync(long id, Supplier<Post> source) {
            return Optional.ofNullable(source.get());
        }

        @Cacheable(key = "#id")
        CompletableFuture<Post> future(long id, Supplier<Post> source) {
            return CompletableFuture.supplyAsync(source);
        }

        @Cacheable(key = "#id", sync = true)
        CompletableFuture<Post> futureSync(long id, Supplier<Post> source) {
            return CompletableFuture.supplyAsync(source);
        }

        @Cacheable(key = "#id")
        CompletableFuture<Optional<Post>> futureOptional(long id, Supplier<Post> source) {
            return CompletableFuture.supplyAsync(() -> Optional.ofNullable(source.get()));
        }

        @Cacheable(key = "#id")
        Mono<Post> mono(long id, Supplier<Post> source) {
            return Mono.fromFuture(() -> CompletableFuture.supplyAsync(source));
        }

        @Cacheable(key = "#id", sync = true)
        Mono<Post> monoSync(long id, Supplier<Post> source) {
            return Mono.fromFuture(() -> CompletableFuture.supplyAsync(source));
        }

        @Cacheable(key = "#id")
        Flux<Post> flux(long id, Supplier<Post> source) {
            return Mono.fromFuture(() -> CompletableFuture.supplyAsync(source)).flux();
        }

        @Cacheable(key = "#id", condition = "#id > 0", unless = "#result.title == 'v1'", cacheManager = "cacheManager")
        Post picky(long id, Supplier<Post> source) {
            return source.get();
        }

        @CachePut(key = "#result.id")
        Post save(Post post, Runnable commit) {
            commit.run();
            return post;
        }

        @CachePut(key = "#result.id")
        Post saveUnderUnknownKey(Supplier<Post> commit) {
            return commit.get();
        }

        @CachePut(key = "#post.id")
        CompletableFuture<Post> saveLater(Post post, CompletableFuture<?> commit) {
            return commit.thenApply(done -> post);
        }

        @CachePut(key = "#post.id")
        Mono<Post> saveMono(Post post, Mono<?> commit) {
            return commit.thenReturn(post);
        }

        @CacheEvict(key = "#id")
        Mono<Void> deleteMono(long id, Runnable commit) {
            return Mono.fromRunnable(commit);
        }

        @CacheEvict(key = "#id")
        void evict(int id) {}

        @CacheEvict(key = "#id", condition = "#result")
        boolean evictIf(long id, boolean really) {
            return really;
        }

        @CacheEvict(allEntries = true)
        void evictAll(Runnable work) {
            work.run();
        }

        @CacheEvict(allEntries = true, beforeInvocation = true)
        void evictAllFirst(Runnable work) {
            work.run();
        }

        @Caching(cacheable = @Cacheable(key = "#id"), evict = @CacheEvict(key = "#id", beforeInvocation = true))
        Post reload(long id, Supplier<Post> source) {
            return source.get();
        }

        @Caching(put = @CachePut(key = "#post.id"), evict = @CacheEvict(cacheNames = "generic", key = "'all'"))
        Post saveAndDropList(Post post) {
            return post;
        }

        @Cacheable(cacheNames = "pages", key = "#key")
        Page<Post> page(int key, Page<Post> source) {
            return source;
        }

        @Cacheable(cacheNames = "pages", key = "#key")
        Page<Feed> pageOfAnotherShape(int key) {
            return Page.empty();
        }

        @Cacheable(cacheNames = "feeds", key = "#key")
        Feed feed(int key, Feed source) {
            return source;
        }

        @CacheEvict(key = "#id")
        void evictByText(String id) {}

        @Cacheable("pairs")
        String pair(Object first, Object second) {
            return "call " + System.nanoTime();
        }

        @Cacheable("pairs")
        String single(Object key) {
            return "call " + System.nanoTime();
        }

        @Cacheable(cacheNames = "text", key = "'k'")
        String text(Supplier<String> source) {
            return source.get();
        }

        @Cacheable(cacheNames = "text", key = "'n'")
        long number(Supplier<Long> source) {
            return source.get();
        }
    }
}
