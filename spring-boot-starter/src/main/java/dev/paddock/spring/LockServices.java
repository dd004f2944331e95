package dev.paddock.spring;

import dev.paddock.lock.LockService;
import dev.paddock.lock.redis.RedisLocks;
import dev.paddock.lock.spi.LockSettings;
import dev.paddock.lock.spi.LockUri;
import dev.paddock.lock.zookeeper.ZooKeeperLocks;
import dev.paddock.spring.PaddockProperties.Locks;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.imps.CuratorFrameworkState;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.lang.Contract;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** Opens the lock service that the properties, the beans and the class path point to. */
final class LockServices {
    private static final String URI = "paddock.locks.uri";

    private LockServices() {}

    static LockService open(PaddockProperties properties, ApplicationRedis redis, BeanFactory beans) {
        Locks locks = properties.locks();
        new Setting<>("paddock.locks.lease", locks.lease()).to(LockSettings.DEFAULT::withLease);
        new Setting<>("paddock.locks.timeout", locks.timeout()).to(LockSettings.DEFAULT::withTimeout);
        String uri = locks.uri();
        if (StringUtils.hasText(uri)) {
            return Setting.opening("the locks at " + URI, () -> at(uri, locks, beans));
        }
        if (!Libraries.REDIS_LOCKS) {
            Assert.state(
                    Libraries.ZOOKEEPER_LOCKS && OnCurator.find(beans) != null,
                    URI + " is missing: set it, or add dev.paddock:paddock-lock-redis to use the application's Redis");
            return Setting.opening("the locks on the CuratorFramework bean", () -> at("zookeeper:", locks, beans));
        }
        String cacheUri = properties.cache().redisUri();
        String advice = " (paddock.locks.uri names another store; paddock.locks.accept-eviction allows eviction)";
        if (!redis.isConfigured() && isRedis(cacheUri)) {
            return Setting.opening("the locks at paddock.cache.redis-uri" + advice, () -> at(cacheUri, locks, beans));
        }
        return Setting.opening("the locks at " + RedisTarget.PREFIX + advice, () -> OnRedis.open(redis, locks));
    }

    @Contract("null -> false")
    static boolean isRedis(@Nullable String uri) {
        return StringUtils.startsWithIgnoreCase(uri == null ? null : uri.strip(), "redis");
    }

    private static LockService at(String text, Locks locks, BeanFactory beans) {
        String uri = withOptions(text.strip(), locks);
        LockUri parsed = LockUri.parse(uri);
        LockService shared =
                Libraries.ZOOKEEPER_LOCKS && parsed.scheme().equals("zookeeper") ? OnCurator.open(parsed, beans) : null;
        return shared != null ? shared : LockService.open(uri);
    }

    private static String withOptions(String uri, Locks locks) {
        int end = uri.contains("#") ? uri.indexOf('#') : uri.length();
        StringJoiner options = new StringJoiner("&", uri.contains("?") ? "&" : "?", "").setEmptyValue("");
        if (locks.lease() != null) {
            options.add("lease=" + locks.lease());
        }
        if (locks.timeout() != null) {
            options.add("timeout=" + locks.timeout());
        }
        if (locks.namespace() != null) {
            options.add("namespace="
                    + URLEncoder.encode(locks.namespace(), StandardCharsets.UTF_8)
                            .replace("+", "%20"));
        }
        if (locks.acceptEviction()) {
            options.add("eviction=accept");
        }
        return uri.substring(0, end) + options + uri.substring(end);
    }

    private static final class OnRedis {
        static LockService open(ApplicationRedis redis, Locks locks) {
            RedisLocks.Builder builder = redis.with(RedisLocks::builder, RedisLocks::builder);
            new Setting<>("paddock.locks.lease", locks.lease()).to(builder::lease);
            new Setting<>("paddock.locks.timeout", locks.timeout()).to(builder::timeout);
            new Setting<>("paddock.locks.namespace", locks.namespace()).to(builder::namespace);
            return locks.acceptEviction() ? builder.acceptEviction().build() : builder.build();
        }
    }

    private static final class OnCurator {
        static @Nullable CuratorFramework find(BeanFactory beans) {
            return beans.getBeanProvider(CuratorFramework.class).getIfUnique();
        }

        /** Null if the URI needs a session of its own. */
        static @Nullable LockService open(LockUri uri, BeanFactory beans) {
            CuratorFramework curator = find(beans);
            if (!uri.hosts().isEmpty() && (curator == null || !isSameAs(uri, curator))) {
                return null;
            }
            Assert.isTrue(curator != null, "it names no host, and there is no CuratorFramework bean to use");
            Assert.isTrue(uri.option("lease").isEmpty(), "the CuratorFramework's session timeout sets the lease");
            uri.allowOptions();
            ZooKeeperLocks builder =
                    ZooKeeperLocks.builder(curator).timeout(uri.settings().timeout());
            return uri.path().length() > 1 ? builder.basePath(uri.path()).build() : builder.build();
        }

        /** A chroot or a namespace would move the locks away from those of nodes that use the URI alone. */
        private static boolean isSameAs(LockUri uri, CuratorFramework curator) {
            Set<String> hosts = Arrays.stream(curator.getZookeeperClient()
                            .getCurrentConnectionString()
                            .split(","))
                    .map(String::strip)
                    .collect(Collectors.toSet());
            return curator.getState() == CuratorFrameworkState.STARTED
                    && hosts.equals(Set.copyOf(uri.hosts()))
                    && !StringUtils.hasLength(curator.getNamespace())
                    && uri.userInfo().isEmpty()
                    && uri.option("lease").isEmpty();
        }
    }
}
