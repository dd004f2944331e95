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
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.core.env.Environment;
import org.springframework.util.Assert;
import org.springframework.util.function.SingletonSupplier;

/**
 * Makes clients with the settings and threads of the application's Redis. They are Paddock's own, because Spring stops
 * its factory's client before it destroys the beans that may still hold locks.
 */
final class ApplicationRedis implements AutoCloseable {
    private final BeanFactory beans;
    private final Environment environment;
    private final List<AbstractRedisClient> clients = new CopyOnWriteArrayList<>();
    private final List<ClientResources> owned = new CopyOnWriteArrayList<>();
    private final SingletonSupplier<ClientResources> ownResources = SingletonSupplier.of(this::newResources);

    ApplicationRedis(BeanFactory beans, Environment environment) {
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
        return ofFactory != null
                ? ofFactory
                : RedisTarget.of(
                        Binder.get(environment),
                        () -> beans.getBean(SslBundles.class),
                        beans.getBeanProvider(ClientResources.class).getIfUnique());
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
