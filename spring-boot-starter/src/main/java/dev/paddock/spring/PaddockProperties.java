package dev.paddock.spring;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/** The {@code paddock.*} properties. One that is left out keeps the default of its builder; an unknown one is refused. */
@ConfigurationProperties(prefix = "paddock", ignoreUnknownFields = false)
public record PaddockProperties(
        @DefaultValue Locks locks,
        @DefaultValue Cache cache,
        @DefaultValue Binlog binlog) {

    /** Leaves out the URIs, which may hold passwords. */
    @Override
    public String toString() {
        return "PaddockProperties";
    }

    /**
     * The lock service.
     *
     * @param uri Where the locks are, such as zookeeper://zk1:2181,zk2:2181/shop. A ZooKeeper URI without hosts uses
     *     the application's CuratorFramework. Default: the application's Redis.
     * @param lease How long a lock outlives a holder that died. Default: 10s.
     * @param timeout How long the store may take to answer. Default: 1s.
     * @param namespace Separates the locks of applications that share a Redis.
     * @param acceptEviction Whether to accept a Redis that may evict a held lock. Only for locks that merely save work.
     */
    public record Locks(
            @Nullable String uri,
            @Nullable Duration lease,
            @Nullable Duration timeout,
            @Nullable String namespace,
            @DefaultValue("false") boolean acceptEviction) {}

    /**
     * The coordinator and its caches.
     *
     * @param enabled Whether to make a coordinator and a cache manager.
     * @param redisUri Where the entries are: a Redis URI, or "local:" for this process alone. Default: the
     *     application's Redis.
     * @param localMaxBytes How much the "local:" store holds. Default: 64MB.
     * @param namespace Separates applications that share a Redis. Default: spring.cache.redis.key-prefix, or "paddock".
     * @param maxConcurrentLoads The most loads that run at once in this process. Default: 32.
     * @param storeTimeout How long Redis may take to answer. Default: 1s.
     * @param nearLease How long a cut-off node serves from memory, and so delays a change. Default: 2s.
     * @param markLease How long a dead writer keeps its key from being cached. Default: 10s.
     * @param maxRetryBacklog How many unconfirmed invalidations a cache keeps before it is cleared. Default: 10000.
     * @param caches Settings by cache name, each in place of its default.
     */
    public record Cache(
            @DefaultValue("true") boolean enabled,
            @Nullable String redisUri,
            @Nullable DataSize localMaxBytes,
            @Nullable String namespace,
            @Nullable Integer maxConcurrentLoads,
            @Nullable Duration storeTimeout,
            @Nullable Duration nearLease,
            @Nullable Duration markLease,
            @Nullable Integer maxRetryBacklog,
            @DefaultValue Settings defaults,
            @DefaultValue Map<String, Settings> caches) {

        /**
         * One cache.
         *
         * @param ttl How long a value is fresh. Required, unless spring.cache.redis.time-to-live is set.
         * @param absentTtl How long a null or empty result is cached; 0 for not at all. Default: 30s.
         * @param ttlJitter The largest fraction by which a TTL is shortened at random. Default: 0.1.
         * @param nearCache How many entries to keep in memory too, never stale; 0 for none.
         * @param eventualNearCache Whether changes go on without waiting for this node's near cache.
         * @param shareValues Whether readers of the near cache share mutable objects.
         * @param maxWait How long a read waits for another caller's load. Default: 10s.
         * @param loadTimeout How long a load may take. Default: 30s.
         * @param maxBatchSize The most keys in one call of a batch loader. Default: 1000.
         * @param staleWhileRefresh How long an expired value is served while one node reloads it.
         * @param staleIfError How long an expired value is served if the loader fails.
         * @param neverExpire Whether values stay until they are invalidated, and are reloaded after their TTL.
         * @param earlyRefresh Whether keys that are being read are reloaded before they expire.
         * @param earlyRefreshEagerness How much earlier than by default an early refresh comes. Default: 1.
         * @param sourceLag How far the loader's source, such as a replica, may be behind.
         * @param lockWait How long a change waits for its key's lock. Default: 500ms.
         * @param strictLocking Whether a change that does not get the lock fails.
         * @param writeDuringOutage Whether changes go on while Redis is down.
         * @param maxValueBytes The largest value that is cached. Default: 8MB.
         */
        public record Settings(
                @Nullable Duration ttl,
                @Nullable Duration absentTtl,
                @Nullable Double ttlJitter,
                @Nullable Long nearCache,
                @Nullable Boolean eventualNearCache,
                @Nullable Boolean shareValues,
                @Nullable Duration maxWait,
                @Nullable Duration loadTimeout,
                @Nullable Integer maxBatchSize,
                @Nullable Duration staleWhileRefresh,
                @Nullable Duration staleIfError,
                @Nullable Boolean neverExpire,
                @Nullable Boolean earlyRefresh,
                @Nullable Double earlyRefreshEagerness,
                @Nullable Duration sourceLag,
                @Nullable Duration lockWait,
                @Nullable Boolean strictLocking,
                @Nullable Boolean writeDuringOutage,
                @Nullable DataSize maxValueBytes) {}
    }

    /**
     * The binlog follower.
     *
     * @param uri The MySQL or MariaDB server to follow, as mysql://user:password@host:3306.
     * @param tables Which column of which table is the key of which cache.
     */
    public record Binlog(@Nullable String uri, @DefaultValue List<Table> tables) {
        /**
         * One table's rows as one cache's keys.
         *
         * @param table The table, as database.table.
         * @param column The column that holds the cache's key.
         * @param cache The cache's name.
         * @param keyType The class of the cache's keys. Default: that of its cached methods' one parameter.
         */
        public record Table(
                @Nullable String table,
                @Nullable String column,
                @Nullable String cache,
                @Nullable Class<?> keyType) {}
    }
}
