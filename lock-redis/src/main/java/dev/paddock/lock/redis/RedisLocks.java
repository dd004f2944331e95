package dev.paddock.lock.redis;

import dev.paddock.lock.LockService;
import dev.paddock.lock.spi.LockSettings;
import dev.paddock.redis.Redis;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Function;

/**
 * Locks over the application's own Lettuce client. They use its threads, credentials and TLS settings on connections of
 * their own. The client is not changed, and stays open when the service is closed.
 */
public final class RedisLocks {
    private static final String NO_CLIENT = "The Redis client is null: give one, or use LockService.open(uri)";

    private RedisLocks() {}

    /** For a client that was created with its URI. Connecting is then bounded only by the client's own timeouts. */
    public static Builder builder(RedisClient client) {
        Objects.requireNonNull(client, NO_CLIENT);
        return new Builder(timeout -> Redis.over(client, null, timeout));
    }

    /** For the standalone server or the Sentinels that {@code uri} names. */
    public static Builder builder(RedisClient client, RedisURI uri) {
        Objects.requireNonNull(client, NO_CLIENT);
        Objects.requireNonNull(uri, "The RedisURI is null: give one, or use builder(client)");
        return new Builder(timeout -> Redis.over(client, uri, timeout));
    }

    /** For a Cluster. */
    public static Builder builder(RedisClusterClient client) {
        Objects.requireNonNull(client, NO_CLIENT);
        return new Builder(timeout -> Redis.over(client, timeout));
    }

    /** The settings that a URI would give as options. */
    public static final class Builder {
        private final Function<Duration, Redis> connection;
        private LockSettings settings = StoreOptions.DEFAULT.settings();
        private String namespace = StoreOptions.DEFAULT.namespace();
        private boolean acceptEviction;

        private Builder(Function<Duration, Redis> connection) {
            this.connection = connection;
        }

        /** How long a lock outlives a holder that has died or is cut off. The default is 10 s. */
        public Builder lease(Duration lease) {
            settings = settings.withLease(lease);
            return this;
        }

        /** How long Redis may take to answer. The default is 1 s. */
        public Builder timeout(Duration timeout) {
            settings = settings.withTimeout(timeout);
            return this;
        }

        /** Keeps these locks apart from those of other namespaces. The default is {@code default}. */
        public Builder namespace(String namespace) {
            this.namespace = namespace;
            return this;
        }

        /** Allows a server that may evict keys, and so a held lock. Only for locks that merely save work. */
        public Builder acceptEviction() {
            acceptEviction = true;
            return this;
        }

        /**
         * Connects.
         *
         * @throws dev.paddock.lock.LockUnavailableException if Redis does not answer
         * @throws dev.paddock.lock.LockException if it refuses the login or a command, or may evict keys
         */
        public LockService build() {
            StoreOptions options = new StoreOptions(settings, namespace, acceptEviction);
            return LockService.of(RedisStore.open(() -> connection.apply(settings.timeout()), options));
        }
    }
}
