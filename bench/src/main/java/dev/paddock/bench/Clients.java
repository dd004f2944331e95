package dev.paddock.bench;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.lettuce.core.RedisClient;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.ExponentialBackoffRetry;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** The peers' connections, with default settings. Each stands for one process. */
final class Clients {
    private Clients() {}

    static RedissonClient redisson(Store store, Scope scope) {
        Config config = new Config();
        if (store.isCluster()) {
            config.useClusterServers().addNodeAddress(store.redisUri());
        } else {
            config.useSingleServer().setAddress(store.redisUri());
        }
        RedissonClient client = Redisson.create(config);
        scope.onClose(() -> client.shutdown(0, 2, SECONDS));
        return client;
    }

    static LettuceConnectionFactory spring(Store store, Scope scope) {
        LettuceConnectionFactory factory = store.isCluster()
                ? new LettuceConnectionFactory(new RedisClusterConfiguration(List.of(store.address())))
                : new LettuceConnectionFactory(LettuceConnectionFactory.createRedisConfiguration(store.redisUri()));
        factory.afterPropertiesSet();
        scope.onClose(factory::destroy);
        return factory;
    }

    static RedisClient lettuce(Store store, Scope scope) {
        return scope.own(RedisClient.create(store.redisUri()));
    }

    static CuratorFramework curator(Store store, Scope scope) throws InterruptedException {
        CuratorFramework client =
                scope.own(CuratorFrameworkFactory.newClient(store.address(), new ExponentialBackoffRetry(1000, 3)));
        client.start();
        Workload.verify(client.blockUntilConnected(30, SECONDS), "ZooKeeper does not answer");
        return client;
    }
}
