package dev.paddock.bench;

import static dev.paddock.bench.CacheWork.hits;
import static dev.paddock.bench.CacheWork.misses;

import dev.paddock.bench.Contender.Role;
import java.util.List;
import java.util.function.Function;
import org.springframework.boot.Banner;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;

/** One Spring Boot application's {@code @Cacheable} methods, on Paddock's starter and on Spring's own Redis cache. */
final class SpringScenarios {
    @EnableCaching
    @EnableAutoConfiguration
    static class Application {}

    static class Posts {
        private final Function<Long, Post> loader;

        Posts(Function<Long, Post> loader) {
            this.loader = loader;
        }

        @Cacheable("posts")
        public Post find(long id) {
            return loader.apply(id);
        }

        @Cacheable(cacheNames = "posts", sync = true)
        public Post findOnce(long id) {
            return loader.apply(id);
        }
    }

    private SpringScenarios() {}

    static List<Scenario> all() {
        return List.of(
                of("spring-hit-single", "@Cacheable hit, 1 thread", hits(1, 1000, Post.USUAL_BODY), false)
                        .goal(1),
                of("spring-hit-many", "@Cacheable hit, 64 threads", hits(64, 1000, Post.USUAL_BODY), false)
                        .goal(1),
                of("spring-miss-single", "@Cacheable miss, 1 thread", misses(1), false),
                of("spring-miss-many", "@Cacheable(sync = true) miss, 64 threads", misses(64), true));
    }

    private static Scenario of(String id, String title, CacheWork work, boolean sync) {
        return Scenario.of(
                id,
                title,
                Store.Kind.REDIS,
                List.of(contender("Paddock", Role.PADDOCK, work, sync), contender("Spring", Role.PEER, work, sync)));
    }

    private static Contender contender(String name, Role role, CacheWork work, boolean sync) {
        return Contender.timed(name, role, (store, scope) -> {
            CacheWork.Opener opener = (near, loader) -> {
                Posts posts = start(role == Role.PADDOCK, loader, store, scope);
                return sync ? posts::findOnce : posts::find;
            };
            return work.build(opener, role == Role.PADDOCK, scope);
        });
    }

    private static Posts start(boolean paddock, Function<Long, Post> loader, Store store, Scope scope) {
        var context = scope.own(new SpringApplicationBuilder(Application.class)
                .bannerMode(Banner.Mode.OFF)
                .registerShutdownHook(false)
                .properties("spring.data.redis.url=" + store.redisUri(), "logging.level.root=error")
                .properties(paddock ? "paddock.cache.defaults.ttl=30m" : "spring.cache.type=redis")
                .initializers((GenericApplicationContext beans) -> {
                    beans.registerBean(Posts.class, () -> new Posts(loader));
                    beans.registerBean(RedisCacheConfiguration.class, () -> CacheLibrary.springJson(Post.class));
                })
                .run());
        boolean springsOwn = context.getBean(CacheManager.class) instanceof RedisCacheManager;
        Workload.verify(springsOwn != paddock, "the application uses the other cache manager");
        return context.getBean(Posts.class);
    }
}
