package dev.paddock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.testbed.RedisCluster;
import dev.paddock.testbed.RedisSentinel;
import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.Tls;
import dev.paddock.testbed.ZooKeeperServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.resource.ClientResources;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.Advised;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

class WiringTest {
    record Post(String longTitle) {}

    @EnableCaching
    static class CachingOn {}

    private static ApplicationContextRunner app() {
        return Apps.bare().withPropertyValues(Apps.isolated());
    }

    private static ApplicationContextRunner withBootsRedis(ApplicationContextRunner app) {
        return app.withConfiguration(
                AutoConfigurations.of(DataRedisAutoConfiguration.class, CacheAutoConfiguration.class));
    }

    /** Once from the properties alone, and once from the connection factory that Boot makes of them. */
    private static void assertUses(Function<String, List<String>> keysOnServer, String... properties) {
        for (boolean bootsRedis : List.of(false, true)) {
            ApplicationContextRunner app = app().withConfiguration(AutoConfigurations.of(SslAutoConfiguration.class))
                    .withPropertyValues(properties);
            (bootsRedis ? withBootsRedis(app) : app).run(context -> assertUses(keysOnServer, context));
        }
    }

    private static void assertUses(Function<String, List<String>> keysOnServer, ApplicationContext context)
            throws InterruptedException {
        String name = "n" + UUID.randomUUID();
        Cache cache = context.getBean(CacheManager.class).getCache("posts");
        cache.put(name + "entry", "value");
        try (Lease lease =
                context.getBean(LockService.class).lock(name + "lock").acquire(Apps.PATIENCE)) {
            assertThat(lease.isValid()).isTrue();
            assertThat(cache.get(name + "entry", String.class)).isEqualTo("value");
            assertThat(keysOnServer.apply("*" + name + "entry*")).isNotEmpty();
            assertThat(keysOnServer.apply("*" + name + "lock*")).isNotEmpty();
        }
    }

    @Test
    void tlsCredentialsAndDatabase() {
        try (RedisServer redis = RedisServer.startWithTls("--requirepass", "admin")) {
            redis.addUser("shop", "p@ss/word", "~*", "&*", "+@all");
            String tlsAddress = redis.tlsUri().replaceAll(".*[/@]", "");
            String trust = "spring.ssl.bundle.pem.redis.truststore.certificate=file:" + Tls.certificate();

            assertUses(
                    redis::keys,
                    "spring.data.redis.host=127.0.0.1",
                    "spring.data.redis.port=" + tlsAddress.replaceAll(".*:", ""),
                    "spring.data.redis.username=shop",
                    "spring.data.redis.password=p@ss/word",
                    "spring.data.redis.ssl.bundle=redis",
                    trust);
            assertUses(
                    pattern -> redis.info("keyspace").containsKey("db3")
                                    && redis.keys(pattern).isEmpty()
                            ? List.of("in database 3")
                            : List.of(),
                    "spring.data.redis.url=rediss://shop:p%40ss%2Fword@" + tlsAddress + "/3",
                    "spring.data.redis.ssl.bundle=redis",
                    trust);
            app().withPropertyValues(Apps.redis(redis))
                    .withPropertyValues("spring.data.redis.password=wrong-secret")
                    .run(context -> assertThat(context)
                            .getFailure()
                            .hasMessageContaining("spring.data.redis")
                            .satisfies(failure ->
                                    assertThat(SettingsTest.trace(failure)).doesNotContain("wrong-secret")));
        }
    }

    @Test
    void sentinel() {
        try (RedisSentinel sentinel = RedisSentinel.start("--requirepass", "data")) {
            RedisServer primary = sentinel.primary();
            sentinel.sentinel().command("ACL", "SETUSER", "watch", "on", ">guard", "+@all", "&*");
            sentinel.sentinel().command("ACL", "SETUSER", "default", "-sentinel");

            assertUses(
                    primary::keys,
                    "spring.data.redis.password=data",
                    "spring.data.redis.sentinel.master=" + RedisSentinel.NAME,
                    "spring.data.redis.sentinel.username=watch",
                    "spring.data.redis.sentinel.password=guard",
                    "spring.data.redis.sentinel.nodes=" + sentinel.sentinel().address());
        }
    }

    @Test
    void cluster() {
        try (RedisCluster cluster = RedisCluster.start("--requirepass", "data")) {
            assertUses(
                    cluster::keys,
                    "spring.data.redis.password=data",
                    "spring.data.redis.cluster.nodes=" + cluster.nodes().get(0).address() + " , "
                            + cluster.nodes().get(1).address());
        }
    }

    @Test
    void eitherUriAloneServesBoth() {
        RedisServer redis = RedisServer.shared();
        for (String uri : List.of(
                "paddock.locks.uri=" + redis.uri() + "?lease=20s&namespace=alone",
                "paddock.cache.redis-uri=" + redis.uri())) {
            app().withPropertyValues(uri).run(context -> assertUses(redis::keys, context));
        }
    }

    @Test
    void theApplicationsOwnConnectionFactoryIsFollowed() {
        RedisServer redis = RedisServer.shared();
        app().withBean(
                        LettuceConnectionFactory.class,
                        () -> new LettuceConnectionFactory(new RedisStandaloneConfiguration("127.0.0.1", redis.port())))
                .run(context -> assertUses(redis::keys, context));
    }

    /** Opens no store, so that a wrong target is only looked at. */
    private static ApplicationContextRunner unconnected() {
        return app().withPropertyValues("paddock.locks.uri=local:", "paddock.cache.redis-uri=local:");
    }

    static class DeclaredByItsInterface {
        @Bean
        @Lazy
        RedisConnectionFactory factory() {
            return new LettuceConnectionFactory(
                    "127.0.0.1", RedisServer.shared().port());
        }
    }

    @Test
    void aLettuceFactoryThatIsDeclaredByItsInterfaceIsFollowed() {
        unconnected()
                .withUserConfiguration(DeclaredByItsInterface.class)
                .run(context -> assertThat(context.getBean(ApplicationRedis.class)
                                .target()
                                .uris()
                                .get(0)
                                .getPort())
                        .isEqualTo(RedisServer.shared().port()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"another driver", "a bare client", "a socket", "replicas"})
    void aRedisThatCannotBeReadIsNotTakenForLocalhost(String kind) {
        int port = RedisServer.shared().port();
        Object bean = switch (kind) {
            case "a bare client" -> RedisClient.create(RedisServer.shared().uri());
            case "a socket" -> new LettuceConnectionFactory(new RedisSocketConfiguration("target/unused.sock"));
            case "replicas" ->
                new LettuceConnectionFactory(new RedisStaticMasterReplicaConfiguration("127.0.0.1", port));
            default ->
                Proxy.newProxyInstance(
                        getClass().getClassLoader(),
                        new Class<?>[] {RedisConnectionFactory.class},
                        (proxy, method, arguments) -> method.invoke(kind, arguments));
        };
        ApplicationContextRunner app = unconnected()
                .withPropertyValues("spring.data.redis.repositories.enabled=false")
                .withInitializer(context -> context.getBeanFactory().registerSingleton("redis", bean));

        app.run(context -> assertThatThrownBy(context.getBean(ApplicationRedis.class)::target)
                .hasMessageContaining("spring.data.redis.host"));
        app.withPropertyValues(Apps.redis(RedisServer.shared()))
                .run(context -> assertThat(context.getBean(ApplicationRedis.class)
                                .target()
                                .uris()
                                .get(0)
                                .getPort())
                        .isEqualTo(port));
        if (bean instanceof RedisClient client) {
            client.shutdown();
        }
    }

    @Test
    void bootsClientResourcesAreReusedAndItsCacheManagerGivesWay() {
        withBootsRedis(Apps.onRedis()).withUserConfiguration(CachingOn.class).run(context -> {
            assertThat(context).getBean(CacheManager.class).isInstanceOf(PaddockCacheManager.class);
            assertThat(context.getBean(ApplicationRedis.class)
                            .<ClientResources>with((client, uri) -> client.getResources(), null))
                    .isSameAs(context.getBean(ClientResources.class));
        });
    }

    @Test
    void theApplicationsMapperWritesTheValues() {
        Apps.onRedis()
                .withConfiguration(AutoConfigurations.of(JacksonAutoConfiguration.class))
                .withPropertyValues("spring.jackson.property-naming-strategy=SNAKE_CASE")
                .run(context -> {
                    String key = "k" + UUID.randomUUID();
                    context.getBean(CacheManager.class).getCache("posts").put(key, new Post("hello"));

                    RedisServer redis = RedisServer.shared();
                    assertThat(redis.text("GET", redis.keys("*" + key).get(0))).contains("\"long_title\":\"hello\"");
                });
    }

    @Test
    void theLockUriAloneSwitchesToZooKeeperAndNeedsNoRedis() {
        ZooKeeperServer zooKeeper = ZooKeeperServer.shared();
        Apps.bare()
                .withPropertyValues("paddock.locks.uri= " + zooKeeper.uri() + "/alone ", "paddock.locks.timeout=10s")
                .run(context -> {
                    assertThat(context).doesNotHaveBean(RebuildCoordinator.class);
                    try (Lease lease =
                            context.getBean(LockService.class).lock("a").acquire(Apps.PATIENCE)) {
                        assertThat(zooKeeper.ephemerals("/alone")).hasSize(lease.isValid() ? 1 : -1);
                    }
                });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theApplicationsCuratorIsReused(boolean uriNamesItsHosts) throws Exception {
        ZooKeeperServer zooKeeper = ZooKeeperServer.shared();
        try (CuratorFramework curator = CuratorFrameworkFactory.newClient(zooKeeper.address(), new RetryOneTime(1))) {
            curator.start();
            curator.blockUntilConnected();
            long session = curator.getZookeeperClient().getZooKeeper().getSessionId();
            String uri = (uriNamesItsHosts ? zooKeeper.uri() : "zookeeper://") + "/reused";

            Apps.bare()
                    .withPropertyValues("paddock.locks.uri=" + uri, "paddock.locks.timeout=10s")
                    .withBean(CuratorFramework.class, () -> curator)
                    .run(context -> context.getBean(LockService.class)
                            .lock("a")
                            .runWithLock(
                                    Duration.ofSeconds(30),
                                    lease -> assertThat(zooKeeper
                                                    .ephemerals("/reused")
                                                    .values())
                                            .containsExactly(session)));
        }
    }

    @Test
    void itBacksOffFromTheApplicationsBeans() {
        LockService locks = LockService.open("local:");
        RebuildCoordinator coordinator =
                RebuildCoordinator.builder(locks).localOnly().build();
        ApplicationContextRunner own = Apps.onRedis()
                .withUserConfiguration(CachingOn.class)
                .withBean(LockService.class, () -> locks)
                .withBean(RebuildCoordinator.class, () -> coordinator);

        own.run(context -> {
            assertThat(context).getBean(LockService.class).isSameAs(locks);
            context.getBean(CacheManager.class).getCache("posts").put(1, "one");
            assertThat(coordinator.caches()).hasSize(1);
        });
        Apps.onRedis()
                .withUserConfiguration(CachingOn.class)
                .withBean(ConcurrentMapCacheManager.class)
                .run(context -> assertThat(context)
                        .hasSingleBean(CacheManager.class)
                        .doesNotHaveBean(PaddockCacheManager.class)
                        .doesNotHaveBean("paddockChangeAdvisor"));
    }

    @Test
    void itBacksOffFromACacheTypeAndCanBeTurnedOff() {
        for (String property : List.of("spring.cache.type=redis", "paddock.cache.enabled=false")) {
            withBootsRedis(Apps.onRedis())
                    .withUserConfiguration(CachingOn.class)
                    .withPropertyValues(property)
                    .run(context -> assertThat(context)
                            .hasSingleBean(LockService.class)
                            .getBean(CacheManager.class)
                            .isInstanceOf(RedisCacheManager.class));
        }
    }

    @EnableCaching
    static class OwnKeys implements CachingConfigurer {
        @Override
        public KeyGenerator keyGenerator() {
            return (target, method, arguments) -> "always";
        }
    }

    static class Echo {
        @Cacheable("echo")
        String echo(String text) {
            return text;
        }
    }

    @EnableTransactionManagement
    static class TransactionsOn {}

    static class Everything {
        @Locked
        @Cacheable("echo")
        @Transactional
        public void run() {}
    }

    @Test
    void theAdviceKeepsItsOrderWhenTransactionsAreEnabledFirst() {
        Apps.onRedis()
                .withUserConfiguration(TransactionsOn.class, CachingOn.class, Everything.class)
                .run(context -> assertThat(((Advised) context.getBean(Everything.class)).getAdvisors())
                        .extracting(advisor -> advisor.getAdvice().getClass().getSimpleName())
                        .hasSize(4)
                        .startsWith("LockedInterceptor", "PaddockCacheInterceptor", "TransactionInterceptor"));
    }

    @Test
    void aCachingConfigurerStillApplies() {
        Apps.onRedis().withUserConfiguration(OwnKeys.class, Echo.class).run(context -> {
            context.getBean(Echo.class).echo("first");

            assertThat(context.getBean(Echo.class).echo("second")).isEqualTo("first");
            assertThat(context.getBean(CacheManager.class).getCache("echo").get("always", String.class))
                    .isEqualTo("first");
        });
    }
}
