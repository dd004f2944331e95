package dev.paddock.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.alicp.jetcache.Cache;
import com.alicp.jetcache.CacheBuilder;
import com.alicp.jetcache.SimpleCacheManager;
import com.alicp.jetcache.anno.CacheConsts;
import com.alicp.jetcache.anno.CacheType;
import com.alicp.jetcache.embedded.CaffeineCacheBuilder;
import com.alicp.jetcache.redis.lettuce.JetCacheCodec;
import com.alicp.jetcache.redis.lettuce.RedisLettuceCacheBuilder;
import com.alicp.jetcache.support.Fastjson2KeyConvertor;
import com.alicp.jetcache.support.Kryo5ValueDecoder;
import com.alicp.jetcache.support.Kryo5ValueEncoder;
import com.alicp.jetcache.template.CacheBuilderTemplate;
import com.alicp.jetcache.template.NotifyMonitorInstaller;
import com.alicp.jetcache.template.QuickConfig;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.paddock.bench.CacheClient.Spec;
import dev.paddock.bench.Contender.Role;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.LockService;
import io.lettuce.core.RedisClient;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RBucket;
import org.redisson.api.RLock;
import org.redisson.api.RMap;
import org.redisson.api.RedissonClient;
import org.redisson.api.options.LocalCachedMapOptions;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.serializer.JacksonJsonRedisSerializer;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import tools.jackson.databind.json.JsonMapper;

/** The contenders of the cache scenarios. Peers use a fast codec that their docs offer, never Java serialization. */
public enum CacheLibrary {
    PADDOCK("Paddock", Role.PADDOCK),
    SPRING("Spring", Role.PEER),
    JETCACHE("JetCache", Role.PEER),
    /** A bucket per key, with a lock and a second read around a load; as a near cache, its local cached map. */
    REDISSON("Redisson", Role.PEER),
    BARE_REDIS("floor: bare Lettuce", Role.REFERENCE),
    CAFFEINE("floor: bare Caffeine", Role.REFERENCE);

    static final Duration TTL = Duration.ofMinutes(30);

    final String label;
    final Role role;

    CacheLibrary(String label, Role role) {
        this.label = label;
        this.role = role;
    }

    <V> CacheClient<V> open(Spec<V> spec, Store store, Scope scope) {
        return switch (this) {
            case PADDOCK -> paddock(spec, coordinator(store, scope));
            case SPRING -> spring(spec, store, scope);
            case JETCACHE -> jetCache(spec, Clients.lettuce(store, scope), scope);
            case REDISSON -> redisson(spec, Clients.redisson(store, scope));
            case BARE_REDIS ->
                new Bare<>(
                        spec,
                        Clients.lettuce(store, scope)
                                .connect(ByteArrayCodec.INSTANCE)
                                .sync());
            case CAFFEINE ->
                Caffeine.newBuilder().maximumSize(spec.nearEntries()).<Long, V>build(spec.loader()::apply)::get;
        };
    }

    static RebuildCoordinator coordinator(Store store, Scope scope) {
        LockService locks = scope.own(LockService.open(store.uri()));
        return scope.own(RebuildCoordinator.builder(locks).redis(store.uri()).build());
    }

    static RedisCacheConfiguration springJson(Class<?> type) {
        return RedisCacheConfiguration.defaultCacheConfig()
                .entryTtl(TTL)
                .serializeValuesWith(SerializationPair.fromSerializer(new JacksonJsonRedisSerializer<>(type)));
    }

    private static <V> CacheClient<V> paddock(Spec<V> spec, RebuildCoordinator coordinator) {
        var builder = coordinator.cache(spec.name(), Long.class, spec.type()).ttl(TTL);
        if (spec.nearEntries() > 0) {
            builder.nearCache(spec.nearEntries());
        }
        return new Guarded<>(builder.build(spec.loader()::apply));
    }

    private static <V> CacheClient<V> spring(Spec<V> spec, Store store, Scope scope) {
        RedisCacheWriter writer =
                RedisCacheWriter.create(Clients.spring(store, scope), options -> options.immediateWrites());
        var cache = RedisCacheManager.builder(writer)
                .cacheDefaults(springJson(spec.type()))
                .build()
                .getCache(spec.name());
        return new Spring<>(spec, Objects.requireNonNull(cache));
    }

    @SuppressWarnings("unchecked")
    private static <V> CacheClient<V> jetCache(Spec<V> spec, RedisClient client, Scope scope) {
        CacheBuilder local =
                CaffeineCacheBuilder.createCaffeineCacheBuilder().keyConvertor(Fastjson2KeyConvertor.INSTANCE);
        CacheBuilder remote = RedisLettuceCacheBuilder.createRedisLettuceCacheBuilder()
                .keyConvertor(Fastjson2KeyConvertor.INSTANCE)
                .valueEncoder(Kryo5ValueEncoder.INSTANCE)
                .valueDecoder(Kryo5ValueDecoder.INSTANCE)
                .broadcastChannel(spec.name())
                .redisClient(client)
                .pubSubConnection(client.connectPubSub(new JetCacheCodec()));
        String area = CacheConsts.DEFAULT_AREA;
        CacheBuilderTemplate template = new CacheBuilderTemplate(false, Map.of(area, local), Map.of(area, remote));
        template.getCacheMonitorInstallers().add(new NotifyMonitorInstaller(any -> remote));
        SimpleCacheManager manager = scope.own(new SimpleCacheManager());
        manager.setCacheBuilderTemplate(template);
        QuickConfig.Builder config =
                QuickConfig.newBuilder(spec.name()).expire(TTL).cacheType(CacheType.REMOTE);
        if (spec.nearEntries() > 0) {
            config.cacheType(CacheType.BOTH).localLimit(spec.nearEntries()).syncLocal(true);
        }
        return new Jet<>(spec, manager.getOrCreateCache(config.build()));
    }

    private static <V> CacheClient<V> redisson(Spec<V> spec, RedissonClient client) {
        if (spec.nearEntries() == 0) {
            return new Buckets<>(spec, client);
        }
        LocalCachedMapOptions<Long, V> options = LocalCachedMapOptions.<Long, V>name(spec.name())
                .cacheProvider(LocalCachedMapOptions.CacheProvider.CAFFEINE)
                .cacheSize(spec.nearEntries());
        return new LocalMap<>(spec, client.getLocalCachedMap(options));
    }

    private record Guarded<V>(GuardedCache<Long, V> cache) implements CacheClient<V> {
        @Override
        public @Nullable V get(Long key) {
            return cache.get(key).orElse(null);
        }

        @Override
        public Collection<V> getAll(List<Long> keys) {
            return cache.getAll(keys).values();
        }

        @Override
        public void write(Long key, Supplier<V> commit) {
            cache.write(key, commit::get);
        }
    }

    private record Spring<V>(Spec<V> spec, org.springframework.cache.Cache cache) implements CacheClient<V> {
        @Override
        public @Nullable V get(Long key) {
            return cache.get(key, () -> spec.loader().apply(key));
        }

        @Override
        public void write(Long key, Supplier<V> commit) {
            cache.put(key, commit.get());
        }
    }

    private record Jet<V>(Spec<V> spec, Cache<Long, V> cache) implements CacheClient<V> {
        @Override
        public V get(Long key) {
            return cache.computeIfAbsent(key, spec.loader());
        }

        @Override
        public Collection<V> getAll(List<Long> keys) {
            return cache.getAll(new HashSet<>(keys)).values();
        }

        @Override
        public void write(Long key, Supplier<V> commit) {
            Workload.verify(cache.PUT(key, commit.get()).isSuccess(), "the write failed");
        }
    }

    private record Buckets<V>(Spec<V> spec, RedissonClient client) implements CacheClient<V> {
        @Override
        public V get(Long key) {
            RBucket<V> bucket = client.getBucket(name(key));
            V value = bucket.get();
            if (value != null) {
                return value;
            }
            RLock lock = client.getLock("lock:" + name(key));
            lock.lock();
            try {
                value = bucket.get();
                if (value == null) {
                    value = spec.loader().apply(key);
                    bucket.set(value, TTL);
                }
                return value;
            } finally {
                lock.unlock();
            }
        }

        @Override
        public Collection<V> getAll(List<Long> keys) {
            return client.getBuckets()
                    .<V>get(keys.stream().map(this::name).toArray(String[]::new))
                    .values();
        }

        private String name(Long key) {
            return spec.name() + ":" + key;
        }
    }

    private record LocalMap<V>(Spec<V> spec, RMap<Long, V> map) implements CacheClient<V> {
        @Override
        public V get(Long key) {
            V value = map.get(key);
            if (value == null) {
                value = spec.loader().apply(key);
                map.fastPutIfAbsent(key, value);
            }
            return value;
        }

        @Override
        public void write(Long key, Supplier<V> commit) {
            map.fastPut(key, commit.get());
        }
    }

    private record Bare<V>(Spec<V> spec, RedisCommands<byte[], byte[]> redis) implements CacheClient<V> {
        @Override
        public V get(Long key) {
            byte[] json = redis.get(name(key));
            if (json != null) {
                return decode(json);
            }
            V value = spec.loader().apply(key);
            write(key, () -> value);
            return value;
        }

        @Override
        public Collection<V> getAll(List<Long> keys) {
            return redis.mget(keys.stream().map(this::name).toArray(byte[][]::new)).stream()
                    .map(entry -> decode(entry.getValue()))
                    .toList();
        }

        @Override
        public void write(Long key, Supplier<V> commit) {
            redis.set(name(key), JsonMapper.shared().writeValueAsBytes(commit.get()), SetArgs.Builder.px(TTL));
        }

        private V decode(byte[] json) {
            return JsonMapper.shared().readValue(json, spec.type());
        }

        private byte[] name(Long key) {
            return (spec.name() + ":" + key).getBytes(UTF_8);
        }
    }
}
