package dev.paddock.cache;

import static dev.paddock.cache.Checks.notNull;
import static dev.paddock.cache.Checks.positive;
import static dev.paddock.cache.Checks.require;

import dev.paddock.cache.spi.Checkpoint;
import dev.paddock.cache.spi.Transactions;
import dev.paddock.lock.LockService;
import dev.paddock.redis.Redis;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.json.JsonMapper;

/**
 * Makes caches that share one Redis, one lock service and one cap on loads. Build one per process: it is thread-safe,
 * and its threads and connections are bounded in number.
 */
public final class RebuildCoordinator implements AutoCloseable {
    private final Node node;

    private RebuildCoordinator(Node node) {
        this.node = node;
    }

    /** Starts a coordinator that takes its locks from this service, and leaves the service open on close. */
    public static Builder builder(LockService locks) {
        return new Builder(notNull(locks, "The lock service"));
    }

    /**
     * Starts a cache. Its name is any text of 1 to 128 characters. Caches of one name share their entries and
     * invalidations, in this process and in others; an entry of another value type is a miss.
     */
    public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, Class<V> valueType) {
        return new CacheBuilder<>(node, name, keyType, valueType);
    }

    /** Starts a cache of a generic type, such as {@code new TypeReference<List<Post>>() {}}. */
    public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, TypeReference<V> valueType) {
        return new CacheBuilder<>(
                node, name, keyType, notNull(valueType, "The value type").getType());
    }

    /** Starts a cache of a type that is known only at run time. */
    public <K> CacheBuilder<K, Object> cache(String name, Class<K> keyType, Type valueType) {
        return new CacheBuilder<>(node, name, keyType, valueType);
    }

    /** Starts to describe one change that touches several keys, in any of this coordinator's caches. */
    public ChangeSet changeSet() {
        return new ChangeSet(node);
    }

    /** The caches built so far. */
    public List<GuardedCache<?, ?>> caches() {
        return node.caches();
    }

    /** Shows the listener every cache built so far, and each later one as it is built. */
    public void onCache(Consumer<GuardedCache<?, ?>> listener) {
        node.onCache(notNull(listener, "The listener"));
    }

    /** The coordinator's state now, without any I/O. */
    public CacheHealth health() {
        return node.health();
    }

    /** The lock service that the coordinator was built on. */
    public LockService locks() {
        return node.locks.service();
    }

    /** The prefix of this coordinator's Redis keys, channels and lock names. */
    public String namespace() {
        return node.namespace;
    }

    /** The checkpoint of this name, kept beside the caches. */
    public Checkpoint checkpoint(String name) {
        return node.store.checkpoint(Checks.name(name));
    }

    /** Tries outstanding invalidations once more, gives up the near-cache leases and ends the threads. Idempotent. */
    @Override
    public void close() {
        node.close();
    }

    /** The settings of a coordinator. Either {@code redis} or {@code localOnly} is required. */
    public static final class Builder {
        final LockService locks;
        String namespace = "paddock";
        Duration storeTimeout = Duration.ofSeconds(1);
        Duration nearLease = Duration.ofSeconds(2);
        Duration markLease = Duration.ofSeconds(10);
        int maxConcurrentLoads = 32;
        int maxRetryBacklog = 10_000;
        ObjectMapper mapper = JsonMapper.shared();

        @Nullable
        Transactions transactions;

        private @Nullable Function<Node, Store> store;

        private Builder(LockService locks) {
            this.locks = locks;
        }

        /** Keeps entries at a {@code redis}, {@code redis-sentinel} or {@code redis-cluster} URI; {@code rediss} is TLS. */
        public Builder redis(String uri) {
            notNull(uri, "The Redis URI");
            return store(node -> new RedisStore(node, () -> Redis.open(uri, node.storeTimeout)));
        }

        /** Keeps entries in Redis through the application's client, which stays open on close. */
        public Builder redis(RedisClient client, RedisURI uri) {
            notNull(client, "The Redis client");
            notNull(uri, "The Redis URI");
            return store(node -> new RedisStore(node, () -> Redis.over(client, uri, node.storeTimeout)));
        }

        /** Keeps entries in Redis Cluster through the application's client, which stays open on close. */
        public Builder redis(RedisClusterClient client) {
            notNull(client, "The Redis client");
            return store(node -> new RedisStore(node, () -> Redis.over(client, node.storeTimeout)));
        }

        /** Keeps up to 64 MiB of entries in this process. No other process sees them, or its invalidations. */
        public Builder localOnly() {
            return localOnly(64 << 20);
        }

        /** Like {@link #localOnly()}, with another bound on the size of all entries. */
        public Builder localOnly(long maxBytes) {
            require(maxBytes > 0, "localOnly needs a positive number of bytes, but got " + maxBytes);
            return store(node -> new LocalStore(maxBytes));
        }

        /** Separates applications that share a Redis: letters, digits and {@code _.:-}. Default: {@code paddock}. */
        public Builder namespace(String namespace) {
            require(
                    notNull(namespace, "namespace").matches("[\\w.:-]{1,64}"),
                    "namespace must be 1 to 64 letters, digits or _.:- but is '" + namespace + "'");
            this.namespace = namespace;
            return this;
        }

        /** The most loaders that run at once, over all caches. Default: 32. */
        public Builder maxConcurrentLoads(int loads) {
            require(loads > 0, "maxConcurrentLoads must be positive, but is " + loads);
            this.maxConcurrentLoads = loads;
            return this;
        }

        /** How long Redis has to answer. Default: 1 s. */
        public Builder storeTimeout(Duration timeout) {
            this.storeTimeout = positive(timeout, "storeTimeout");
            return this;
        }

        /** How long a cut-off node serves from memory, and so delays a change. The same on all nodes. Default: 2 s. */
        public Builder nearLease(Duration lease) {
            this.nearLease = lease(lease, "nearLease");
            return this;
        }

        /** How long a dead writer keeps its key from being cached. Default: 10 s. */
        public Builder markLease(Duration lease) {
            this.markLease = lease(lease, "markLease");
            return this;
        }

        /** How many unconfirmed invalidations a cache keeps for retry; with more it is cleared. Default: 10,000. */
        public Builder maxRetryBacklog(int keys) {
            require(keys > 0, "maxRetryBacklog must be positive, but is " + keys);
            this.maxRetryBacklog = keys;
            return this;
        }

        /** Writes values with a copy of the application's mapper, so that its modules and mix-ins apply. */
        public Builder jsonMapper(ObjectMapper mapper) {
            this.mapper = notNull(mapper, "jsonMapper");
            return this;
        }

        /** Makes reads and changes follow the calling thread's transaction. */
        public Builder transactions(Transactions transactions) {
            this.transactions = notNull(transactions, "transactions");
            return this;
        }

        /**
         * Connects.
         *
         * @throws CacheUnavailableException if Redis does not answer, or refuses
         */
        public RebuildCoordinator build() {
            if (store == null) {
                throw new IllegalStateException("The coordinator has no store: call redis(...) or localOnly()");
            }
            return new RebuildCoordinator(new Node(this, store));
        }

        private Builder store(Function<Node, Store> chosen) {
            if (store != null) {
                throw new IllegalStateException("The coordinator has a store: call redis(...) or localOnly() once");
            }
            store = chosen;
            return this;
        }

        private static Duration lease(Duration lease, String setting) {
            require(positive(lease, setting).toMillis() >= 100, setting + " must be at least 100 ms, but is " + lease);
            return lease;
        }
    }
}
