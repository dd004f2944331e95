package dev.paddock.spring;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.resource.ClientResources;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.core.env.Environment;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Makes clients with the settings and threads of the application's Redis. They are Paddock's own, because Spring stops
 * its factory's client before it destroys the beans that may still hold locks.
 */
final class ApplicationRedis implements AutoCloseable {
    private static final List<String> CLIENT_TYPES = List.of(
            "org.springframework.data.redis.connection.RedisConnectionFactory",
            "org.redisson.api.RedissonClient",
            "redis.clients.jedis.UnifiedJedis",
            "redis.clients.jedis.util.Pool",
            "io.lettuce.core.AbstractRedisClient");

    private final ListableBeanFactory beans;
    private final Environment environment;
    private final List<AbstractRedisClient> clients = new CopyOnWriteArrayList<>();
    private final List<ClientResources> owned = new CopyOnWriteArrayList<>();
    private final SingletonSupplier<ClientResources> ownResources = SingletonSupplier.of(this::newResources);

    ApplicationRedis(ListableBeanFactory beans, Environment environment) {
        this.beans = beans;
        this.environment = environment;
    }

    static boolean hasPropertiesUnder(String prefix, Environment environment) {
        ConfigurationPropertyName name = ConfigurationPropertyName.of(prefix);
        for (var source : ConfigurationPropertySources.get(environment)) {
            if (source.containsDescendantOf(name) == ConfigurationPropertyState.PRESENT) {
                return true;
            }
        }
        return false;
    }

    /** False if only Boot's default, localhost, would apply. */
    boolean isConfigured() {
        return hasPropertiesUnder(RedisTarget.PREFIX, environment)
                || (Libraries.DATA_REDIS && ConnectionFactories.exists(beans));
    }

    <T> T with(BiFunction<RedisClient, RedisURI, T> single, Function<RedisClusterClient, T> cluster) {
        RedisTarget target = target();
        ClientResources resources = target.resources() != null ? target.resources() : ownResources.obtain();
        if (target.cluster()) {
            RedisClusterClient client = RedisClusterClient.create(resources, target.uris());
            clients.add(client);
            client.setOptions(ClusterClientOptions.builder(target.options()).build());
            return cluster.apply(client);
        }
        RedisClient client = RedisClient.create(resources);
        clients.add(client);
        client.setOptions(target.options());
        return single.apply(client, target.uris().get(0));
    }

    RedisTarget target() {
        Assert.isTrue(
                !hasPropertiesUnder(RedisTarget.PREFIX + ".masterreplica", environment),
                RedisTarget.PREFIX + ".masterreplica does not say which node is the primary: give its URI");
        RedisTarget ofFactory = Libraries.DATA_REDIS ? ConnectionFactories.target(beans) : null;
        if (ofFactory != null) {
            return ofFactory;
        }
        if (!hasAddress()) {
            CLIENT_TYPES.forEach(this::refuseBeansOf);
        }
        return RedisTarget.of(
                Binder.get(environment),
                () -> beans.getBean(SslBundles.class),
                beans.getBeanProvider(ClientResources.class).getIfUnique());
    }

    private boolean hasAddress() {
        return Stream.of(".host", ".url")
                        .anyMatch(name -> StringUtils.hasText(environment.getProperty(RedisTarget.PREFIX + name)))
                || Stream.of(".sentinel", ".cluster")
                        .anyMatch(name -> hasPropertiesUnder(RedisTarget.PREFIX + name, environment));
    }

    /** Such a bean shows that the application has a Redis, which need not be the default one on localhost. */
    private void refuseBeansOf(String type) {
        ClassLoader loader = getClass().getClassLoader();
        if (ClassUtils.isPresent(type, loader)) {
            String[] names = beans.getBeanNamesForType(ClassUtils.resolveClassName(type, loader), true, false);
            Assert.state(
                    names.length == 0,
                    () -> "the address of the Redis behind " + List.of(names) + " cannot be read: set "
                            + RedisTarget.PREFIX + ".host (or url, sentinel or cluster) and its login");
        }
    }

    private ClientResources newResources() {
        ClientResources resources = ClientResources.builder()
                .threadFactoryProvider(pool -> new DefaultThreadFactory("paddock-" + pool, true))
                .build();
        owned.add(resources);
        return resources;
    }

    @Override
    public void close() {
        clients.forEach(client -> client.shutdown(0, 2, TimeUnit.SECONDS));
        owned.forEach(
                resources -> resources.shutdown(0, 2, TimeUnit.SECONDS).awaitUninterruptibly(2, TimeUnit.SECONDS));
    }
}
