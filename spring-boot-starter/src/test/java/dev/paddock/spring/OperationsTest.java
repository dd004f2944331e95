package dev.paddock.spring;

import static dev.paddock.spring.Apps.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.binlog.BinlogFollower;
import dev.paddock.lock.LockService;
import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.SqlServer;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.boot.Banner;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.micrometer.metrics.autoconfigure.MetricsAutoConfiguration;
import org.springframework.boot.micrometer.metrics.autoconfigure.export.simple.SimpleMetricsExportAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.EventListener;

class OperationsTest {
    private final ApplicationContextRunner app = Apps.onRedis()
            .withConfiguration(
                    AutoConfigurations.of(MetricsAutoConfiguration.class, SimpleMetricsExportAutoConfiguration.class))
            .withUserConfiguration(CachingOn.class, Titles.class);

    @EnableCaching
    static class CachingOn {}

    static class Titles {
        private Supplier<String> source = () -> "title";

        @Cacheable("titles")
        String find(long id) {
            if (id < 0) {
                throw new IllegalArgumentException("no such id");
            }
            return source.get();
        }

        void readFrom(Supplier<String> source) {
            this.source = source;
        }
    }

    @Test
    void metersAndHealthAreRegistered() {
        app.run(context -> {
            context.getBean(Titles.class).find(1);
            context.getBean(Titles.class).find(1);
            context.getBean(LockService.class).lock("metered").runWithLock(PATIENCE, lease -> {});

            MeterRegistry meters = context.getBean(MeterRegistry.class);
            assertThat(meters.get("paddock.cache.hits")
                            .tags("cache", "titles", "tier", "store")
                            .functionCounter()
                            .count())
                    .isOne();
            assertThat(meters.get("paddock.lock.hold").timer().count()).isOne();
            assertThat(context.getBeansOfType(HealthIndicator.class).values())
                    .hasSize(2)
                    .allMatch(indicator -> indicator.health().getStatus().equals(Status.UP));
        });
        app.withPropertyValues("management.health.paddock.enabled=false")
                .run(context -> assertThat(context).doesNotHaveBean(HealthIndicator.class));
    }

    @ImportAutoConfiguration({PaddockLockAutoConfiguration.class, PaddockCacheAutoConfiguration.class})
    @Import({CachingOn.class, Titles.class})
    static class Warming {
        static final List<Optional<String>> CACHED_WHEN_READY = new CopyOnWriteArrayList<>();

        @Bean
        GuardedCache<Long, String> names(PaddockCacheManager caches) {
            return caches.builder("names", Long.class, String.class).build(id -> "name " + id);
        }

        @Bean
        CacheWarmUp warmNames(GuardedCache<Long, String> names) {
            return CacheWarmUp.of(names, () -> List.of(1L, 2L), 1000);
        }

        @Bean
        CacheWarmUp warmTitles(Titles titles) {
            return CacheWarmUp.calling(titles::find, () -> List.of(1L, -1L, 2L), 1000);
        }

        @EventListener
        void ready(AvailabilityChangeEvent<ReadinessState> event) {
            if (event.getState() == ReadinessState.ACCEPTING_TRAFFIC) {
                var caches = ((ApplicationContext) event.getSource()).getBean(PaddockCacheManager.class);
                for (String name : List.of("names", "titles")) {
                    CACHED_WHEN_READY.add(
                            Optional.ofNullable(caches.getCache(name).get(2L, String.class)));
                }
            }
        }
    }

    @Test
    void cachesAreWarmBeforeTheApplicationIsReady() {
        new SpringApplicationBuilder(Warming.class)
                .bannerMode(Banner.Mode.OFF)
                .properties(Apps.redis(RedisServer.shared()))
                .properties(Apps.isolated())
                .run()
                .close();

        assertThat(Warming.CACHED_WHEN_READY).containsExactly(Optional.of("name 2"), Optional.of("title"));
    }

    @Test
    void aWarmUpKeepsToItsRate() throws Exception {
        long start = System.nanoTime();

        CacheWarmUp.calling(key -> {}, () -> List.of(1, 2, 3, 4, 5, 6), 50).run(null);

        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(75));
    }

    @Test
    void aRowChangedInMariaDbLeavesTheCache() {
        SqlServer sql = SqlServer.shared();
        sql.execute(
                "create database starter",
                "create table starter.post (id bigint primary key, title text)",
                "insert into starter.post values (1, 'v1'), (2, 'v1')");
        ApplicationContextRunner following = app.withPropertyValues(
                "paddock.binlog.uri=" + sql.uri(),
                "paddock.binlog.tables[0].table=starter.post",
                "paddock.binlog.tables[0].column=id",
                "paddock.binlog.tables[0].cache=titles");

        following.run(context -> {
            Titles titles = context.getBean(Titles.class);
            BinlogFollower follower = context.getBean(BinlogFollower.class);
            assertThat(follower.awaitCaughtUp(PATIENCE)).isTrue();
            titles.readFrom(() ->
                    sql.column("select title from starter.post where id = 1").get(0));
            assertThat(List.of(titles.find(1), titles.find(2))).containsOnly("v1");

            sql.execute("update starter.post set title = 'v2' where id = 1");

            assertThat(follower.awaitCaughtUp(PATIENCE)).isTrue();
            assertThat(List.of(titles.find(1), titles.find(2))).containsExactly("v2", "v1");
            assertThat(context.getBean("paddockBinlogHealthIndicator", HealthIndicator.class)
                            .health())
                    .satisfies(health -> assertThat(health.getStatus()).isEqualTo(Status.UP))
                    .satisfies(health -> assertThat(health.getDetails()).containsEntry("leading", true));
            assertThat(context.getBean(MeterRegistry.class)
                            .get("paddock.binlog.rows")
                            .functionCounter()
                            .count())
                    .isOne();
        });
        following
                .withPropertyValues("paddock.binlog.tables[0].cache=titels")
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll("paddock.binlog.tables[0]", "titels", "key-type"));
    }
}
