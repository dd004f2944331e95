package dev.paddock.spring;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Reads Spring Data's Lettuce factory, which has the last word: customizers and service connections shape it too. */
final class ConnectionFactories {
    private ConnectionFactories() {}

    static boolean isDefined(ListableBeanFactory beans) {
        return CacheConditions.has(beans, LettuceConnectionFactory.class);
    }

    static boolean exists(BeanFactory beans) {
        return find(beans) != null;
    }

    static @Nullable RedisTarget target(BeanFactory beans) {
        LettuceConnectionFactory factory = find(beans);
        if (factory == null) {
            return null;
        }
        LettuceClientConfiguration client = factory.getClientConfiguration();
        RedisSentinelConfiguration sentinel = factory.getSentinelConfiguration();
        RedisClusterConfiguration cluster = factory.getClusterConfiguration();
        List<RedisURI> uris;
        if (sentinel != null) {
            List<RedisURI> sentinels = nodes(sentinel.getSentinels()).stream()
                    .map(node -> login(node, sentinel.getSentinelUsername(), sentinel.getSentinelPassword()))
                    .map(RedisURI.Builder::build)
                    .toList();
            client.getRedisCredentialsProviderFactory()
                    .map(logins -> logins.createSentinelCredentialsProvider(sentinel))
                    .ifPresent(login -> sentinels.forEach(uri -> uri.setCredentialsProvider(login)));
            String master = Objects.requireNonNull(sentinel.getMaster()).getName();
            uris = List.of(RedisTarget.behind(sentinels, Objects.requireNonNull(master), server(factory, sentinel)));
        } else if (cluster != null) {
            RedisURI template = server(factory, cluster);
            uris = nodes(cluster.getClusterNodes()).stream()
                    .map(node -> RedisTarget.like(template, node).build())
                    .toList();
        } else {
            uris = List.of(server(factory, factory.getStandaloneConfiguration()));
        }
        return new RedisTarget(
                uris,
                cluster != null,
                client.getClientOptions().orElseGet(ClientOptions::create),
                client.getClientResources().orElse(null));
    }

    /** Null for a socket or a list of replicas too: such a factory gives localhost as its host. */
    private static @Nullable LettuceConnectionFactory find(BeanFactory beans) {
        // By the interface, which is all that a @Bean method may declare.
        return beans.getBeanProvider(RedisConnectionFactory.class).getIfUnique()
                                instanceof LettuceConnectionFactory factory
                        && factory.getSocketConfiguration() == null
                        && !(new DirectFieldAccessor(factory).getPropertyValue("configuration")
                                instanceof RedisStaticMasterReplicaConfiguration)
                ? factory
                : null;
    }

    private static <C extends RedisConfiguration & RedisConfiguration.WithAuthentication> RedisURI server(
            LettuceConnectionFactory factory, C configuration) {
        LettuceClientConfiguration client = factory.getClientConfiguration();
        RedisURI.Builder uri = RedisURI.Builder.redis(factory.getHostName(), factory.getPort())
                .withDatabase(factory.getDatabase())
                .withSsl(client.isUseSsl())
                .withVerifyPeer(client.getVerifyMode())
                .withStartTls(client.isStartTls());
        client.getClientName().ifPresent(uri::withClientName);
        client.getRedisCredentialsProviderFactory()
                .map(logins -> logins.createCredentialsProvider(configuration))
                .ifPresentOrElse(
                        uri::withAuthentication,
                        () -> login(uri, configuration.getUsername(), configuration.getPassword()));
        return uri.build();
    }

    private static RedisURI.Builder login(RedisURI.Builder uri, @Nullable String user, RedisPassword password) {
        return RedisTarget.login(uri, user, password.map(String::new).orElse(null));
    }

    private static List<RedisURI.Builder> nodes(Collection<RedisNode> nodes) {
        return nodes.stream()
                .map(node -> RedisURI.Builder.redis(node.getRequiredHost(), node.getRequiredPort()))
                .toList();
    }
}
