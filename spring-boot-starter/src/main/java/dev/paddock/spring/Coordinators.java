package dev.paddock.spring;

import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.spi.LockUri;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** Gives a coordinator's builder its properties and its store. */
final class Coordinators {
    private static final String KEY_PREFIX = "spring.cache.redis.key-prefix";

    private Coordinators() {}

    static RebuildCoordinator open(
            RebuildCoordinator.Builder builder,
            PaddockProperties properties,
            ApplicationRedis redis,
            Environment environment) {
        PaddockProperties.Cache cache = properties.cache();
        // Applications that kept their entries apart with Spring's prefix must not come to share them.
        String prefix = environment.getProperty(KEY_PREFIX);
        new Setting<>("paddock.cache.namespace", cache.namespace())
                .or(new Setting<>(KEY_PREFIX, StringUtils.hasText(prefix) ? prefix : null))
                .to(namespace -> builder.namespace(namespace.strip()));
        new Setting<>("paddock.cache.max-concurrent-loads", cache.maxConcurrentLoads()).to(builder::maxConcurrentLoads);
        new Setting<>("paddock.cache.store-timeout", cache.storeTimeout()).to(builder::storeTimeout);
        new Setting<>("paddock.cache.near-lease", cache.nearLease()).to(builder::nearLease);
        new Setting<>("paddock.cache.mark-lease", cache.markLease()).to(builder::markLease);
        new Setting<>("paddock.cache.max-retry-backlog", cache.maxRetryBacklog()).to(builder::maxRetryBacklog);
        if (Libraries.TRANSACTIONS) {
            builder.transactions(TransactionHooks.TRANSACTIONS);
        }

        String own = cache.redisUri();
        if (StringUtils.hasText(own)) {
            return Setting.opening("the cache at paddock.cache.redis-uri", () -> at(own, builder, cache));
        }
        String locks = properties.locks().uri();
        if (!redis.isConfigured() && (LockServices.isRedis(locks) || isLocal(locks))) {
            return Setting.opening("the cache at paddock.locks.uri", () -> {
                LockUri uri = LockUri.parse(Objects.requireNonNull(locks));
                return at(
                        isLocal(locks) ? "local:" : uri.without("lease", "timeout", "namespace", "eviction"),
                        builder,
                        cache);
            });
        }
        return Setting.opening(
                "the cache at " + RedisTarget.PREFIX
                        + " (paddock.cache.redis-uri names another Redis; paddock.cache.enabled turns it off)",
                () -> redis.with(builder::redis, builder::redis).build());
    }

    private static RebuildCoordinator at(
            String uri, RebuildCoordinator.Builder builder, PaddockProperties.Cache cache) {
        if (!isLocal(uri)) {
            return builder.redis(uri).build();
        }
        if (cache.localMaxBytes() == null) {
            return builder.localOnly().build();
        }
        new Setting<>("paddock.cache.local-max-bytes", cache.localMaxBytes())
                .to(size -> builder.localOnly(size.toBytes()));
        return builder.build();
    }

    private static boolean isLocal(@Nullable String uri) {
        return uri != null && StringUtils.startsWithIgnoreCase(uri.strip(), "local:");
    }
}
