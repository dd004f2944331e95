package dev.paddock.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.CacheBuilder;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.testbed.RedisServer;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ApplicationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class SettingsTest {
    private final ApplicationContextRunner local = Apps.bare().withPropertyValues("paddock.locks.uri=local:");

    @EnableCaching
    static class CachingOn {}

    static class Posts {
        @Cacheable("posts")
        String find(long id) {
            return "post " + id;
        }
    }

    static String trace(Throwable failure) {
        StringWriter text = new StringWriter();
        failure.printStackTrace(new PrintWriter(text));
        return text.toString();
    }

    private static Object settings(ApplicationContext context, String cache) {
        var builder = context.getBean(PaddockCacheManager.class).builder(cache, Long.class, String.class);
        return new DirectFieldAccessor(builder).getPropertyValue("settings");
    }

    @Test
    void everyBuilderSettingThatIsPlainDataHasAProperty() {
        assertThat(plainSettings(CacheBuilder.class))
                .isNotEmpty()
                .isSubsetOf(names(PaddockProperties.Cache.Settings.class));
        assertThat(plainSettings(RebuildCoordinator.Builder.class).filter(name -> !name.matches("redis|localOnly")))
                .isNotEmpty()
                .isSubsetOf(names(PaddockProperties.Cache.class));
    }

    private static Stream<String> plainSettings(Class<?> builder) {
        return Arrays.stream(builder.getMethods())
                .filter(method -> method.getReturnType() == builder)
                .filter(method -> Arrays.stream(method.getParameterTypes())
                        .allMatch(type -> type.isPrimitive() || type == Duration.class || type == String.class))
                .map(Method::getName);
    }

    private static List<String> names(Class<?> record) {
        return Arrays.stream(record.getRecordComponents())
                .map(RecordComponent::getName)
                .toList();
    }

    @Test
    void eachPropertyReachesTheBuilderAndACachesOwnWins() {
        String[] defaults = Stream.of(
                        "ttl=1h",
                        "absent-ttl=2s",
                        "ttl-jitter=0.3",
                        "near-cache=4",
                        "eventual-near-cache=true",
                        "share-values=true",
                        "max-wait=5s",
                        "load-timeout=6s",
                        "max-batch-size=7",
                        "stale-while-refresh=8s",
                        "stale-if-error=9s",
                        "never-expire=true",
                        "early-refresh=true",
                        "early-refresh-eagerness=10",
                        "source-lag=11s",
                        "lock-wait=12s",
                        "strict-locking=true",
                        "write-during-outage=true",
                        "max-value-bytes=13KB")
                .map("paddock.cache.defaults."::concat)
                .toArray(String[]::new);
        assertThat(defaults).hasSameSizeAs(names(PaddockProperties.Cache.Settings.class));

        local.withPropertyValues(defaults)
                .withPropertyValues(
                        "paddock.cache.caches.user-profiles.ttl=5m",
                        "paddock.cache.caches.user-profiles.near-cache=0",
                        "paddock.cache.caches.user-profiles.strict-locking=false")
                .run(context -> {
                    assertThat(settings(context, "other"))
                            .hasFieldOrPropertyWithValue("ttl", Duration.ofHours(1))
                            .hasFieldOrPropertyWithValue("absentTtl", Duration.ofSeconds(2))
                            .hasFieldOrPropertyWithValue("jitter", 0.3)
                            .hasFieldOrPropertyWithValue("nearEntries", 4L)
                            .hasFieldOrPropertyWithValue("nearEventual", true)
                            .hasFieldOrPropertyWithValue("shareValues", true)
                            .hasFieldOrPropertyWithValue("maxWait", Duration.ofSeconds(5))
                            .hasFieldOrPropertyWithValue("loadTimeout", Duration.ofSeconds(6))
                            .hasFieldOrPropertyWithValue("maxBatchSize", 7)
                            .hasFieldOrPropertyWithValue("staleWhileRefresh", Duration.ofSeconds(8))
                            .hasFieldOrPropertyWithValue("staleIfError", Duration.ofSeconds(9))
                            .hasFieldOrPropertyWithValue("eagerness", 10.0)
                            .hasFieldOrPropertyWithValue("sourceLag", Duration.ofSeconds(11))
                            .hasFieldOrPropertyWithValue("lockWait", Duration.ofSeconds(12))
                            .hasFieldOrPropertyWithValue("strictLocking", true)
                            .hasFieldOrPropertyWithValue("writeDuringOutage", true)
                            .hasFieldOrPropertyWithValue("maxValueBytes", 13 * 1024)
                            .extracting("neverExpire")
                            .isNotNull();
                    assertThat(settings(context, "userProfiles"))
                            .hasFieldOrPropertyWithValue("ttl", Duration.ofMinutes(5))
                            .hasFieldOrPropertyWithValue("absentTtl", Duration.ofSeconds(2))
                            .hasFieldOrPropertyWithValue("nearEntries", 0L)
                            .hasFieldOrPropertyWithValue("strictLocking", false);
                });
    }

    @Test
    void thePropertiesOfSpringsRedisCacheCarryOver() {
        local.withUserConfiguration(CachingOn.class, Posts.class)
                .withPropertyValues(
                        "spring.cache.redis.time-to-live=7m",
                        "spring.cache.redis.cache-null-values=false",
                        "spring.cache.redis.key-prefix=shop::",
                        "spring.cache.cache-names=users,orders")
                .run(context -> {
                    assertThat(settings(context, "posts"))
                            .hasFieldOrPropertyWithValue("ttl", Duration.ofMinutes(7))
                            .hasFieldOrPropertyWithValue("absentTtl", Duration.ZERO);
                    assertThat(context.getBean(RebuildCoordinator.class).namespace())
                            .isEqualTo("shop::");
                    assertThat(context.getBean(CacheManager.class).getCacheNames())
                            .containsOnly("posts", "users", "orders");
                });
    }

    @Test
    void aCustomizerReachesAnnotatedCaches() {
        local.withUserConfiguration(CachingOn.class, Posts.class)
                .withPropertyValues("paddock.cache.caches.posts.ttl=1m")
                .withBean(
                        PaddockCacheCustomizer.class,
                        () -> (name, builder) -> builder.keyValidator(id -> (Long) id > 0))
                .run(context -> {
                    assertThat(context.getBean(Posts.class).find(1)).isEqualTo("post 1");
                    assertThat(context.getBean(Posts.class).find(-1)).isNull();
                });
    }

    @Test
    void aMissingTtlFailsTheStart() {
        local.withUserConfiguration(CachingOn.class, Posts.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll("paddock.cache.defaults.ttl", "paddock.cache.caches.posts.ttl"));
    }

    @ParameterizedTest
    @CsvSource({
        "paddock.cache.defaults.ttl=0s,",
        "paddock.cache.defaults.ttl=soon,",
        "paddock.cache.defaults.tll=1m,",
        "paddock.cache.defaults.max-value-bytes=5GB,",
        "paddock.cache.caches.later.ttl-jitter=2,",
        "paddock.cache.caches.later.near-cache=-1,",
        "paddock.cache.caches.later.nearcash=1,",
        "paddock.cache.namespace=a b,",
        "paddock.cache.max-concurrent-loads=0,",
        "paddock.cache.store-timeout=0,",
        "paddock.cache.near-lease=1ms,",
        "paddock.cache.mark-lease=1ms,",
        "paddock.cache.max-retry-backlog=0,",
        "paddock.cache.local-max-bytes=0,",
        "paddock.cache.redis-uri=http://:secret@127.0.0.1,",
        "paddock.locks.uri=zookeper://user:secret@127.0.0.1,",
        "paddock.locks.uri=zookeeper:///shop,",
        "paddock.locks.lease=1ms,",
        "paddock.binlog.tables[0].table=shop.post, paddock.binlog.uri",
        "paddock.binlog.uri=mysql://user:secret@127.0.0.1, paddock.binlog.tables"
    })
    void aWrongSettingFailsTheStartWithItsName(String property, String named) {
        local.withPropertyValues("paddock.cache.defaults.ttl=1m", property).run(context -> {
            assertThat(context).hasFailed();
            assertThat(trace(context.getStartupFailure()))
                    .contains(named != null ? named : property.substring(0, property.indexOf('=')))
                    .doesNotContain("secret");
        });
    }

    @ParameterizedTest
    @CsvSource({
        "url=redis://:secret pass@127.0.0.1, url",
        "sentinel.master=main, sentinel.nodes",
        "cluster.nodes=127.0.0.1, cluster.nodes",
        "masterreplica.nodes=127.0.0.1:1, masterreplica"
    })
    void aWrongRedisSettingFailsTheStartWithItsName(String property, String named) {
        Apps.onRedis()
                .withPropertyValues("spring.data.redis." + property)
                .run(context -> assertThat(trace(context.getStartupFailure()))
                        .contains("spring.data.redis." + named)
                        .doesNotContain("secret"));
    }

    @Test
    void aRedisThatEvictsNeedsConsent() {
        try (RedisServer redis = RedisServer.start("--maxmemory", "64mb", "--maxmemory-policy", "allkeys-lru")) {
            var app = Apps.onRedis().withPropertyValues(Apps.redis(redis));

            app.run(context -> assertThat(context).getFailure().hasMessageContaining("paddock.locks.accept-eviction"));
            app.withPropertyValues("paddock.locks.accept-eviction=true")
                    .run(context -> assertThat(context).hasNotFailed());
            app.withPropertyValues("paddock.locks.accept-eviction=true", "paddock.locks.uri=" + redis.uri())
                    .run(context -> assertThat(context).hasNotFailed());
        }
    }

    @Test
    void idesGetADescriptionOfEveryProperty() throws Exception {
        Map<String, String> descriptions;
        var classes =
                PaddockProperties.class.getProtectionDomain().getCodeSource().getLocation();
        try (InputStream json = classes.toURI()
                .resolve("META-INF/spring-configuration-metadata.json")
                .toURL()
                .openStream()) {
            JsonNode properties = JsonMapper.shared().readTree(json).get("properties");
            descriptions = properties
                    .valueStream()
                    .collect(Collectors.toMap(
                            it -> it.get("name").asString(),
                            it -> it.path("description").asString("")));
        }

        assertThat(descriptions)
                .containsKeys("paddock.locks.uri", "paddock.cache.caches", "paddock.binlog.tables")
                .doesNotContainValue("");
        assertThat(descriptions.keySet())
                .filteredOn(name -> name.startsWith("paddock.cache.defaults."))
                .hasSameSizeAs(names(PaddockProperties.Cache.Settings.class));
    }
}
