package dev.paddock.spring;

import dev.paddock.cache.CacheBuilder;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import tools.jackson.core.type.TypeReference;

/** Spring's caches on a {@link RebuildCoordinator}. A name that is not known yet gets a cache with the defaults. */
public final class PaddockCacheManager implements CacheManager {
    /** {@link Keys} leaves these as they are, and without an encoder their near hits are quicker. */
    private static final Set<Class<?>> PLAIN_KEYS =
            Set.of(Long.class, long.class, Integer.class, int.class, UUID.class);

    private final RebuildCoordinator coordinator;
    private final CacheSettings settings;
    private final Supplier<Stream<PaddockCacheCustomizer>> customizers;
    private final Map<String, PaddockCache> caches = new ConcurrentHashMap<>();

    PaddockCacheManager(
            RebuildCoordinator coordinator,
            CacheSettings settings,
            Supplier<Stream<PaddockCacheCustomizer>> customizers) {
        this.coordinator = coordinator;
        this.settings = settings;
        this.customizers = customizers;
        // A wrong value fails the start even if its cache is first used much later.
        settings.applyThoseSet("", coordinator.cache("defaults", String.class, String.class));
        settings.names().forEach(name -> builder(name, String.class, String.class));
    }

    @Override
    public Cache getCache(String name) {
        PaddockCache known = caches.get(name);
        return known != null
                ? known
                : caches.computeIfAbsent(name, unused -> new PaddockCache(name, type -> open(name, type)));
    }

    @Override
    public Collection<String> getCacheNames() {
        return List.copyOf(caches.keySet());
    }

    /** Starts a cache for direct use, with the properties of its name and the keys of annotated methods. */
    public <K, V> CacheBuilder<K, V> builder(String name, Class<K> keyType, Class<V> valueType) {
        return configured(name, keyType, coordinator.cache(name, keyType, valueType));
    }

    /** Like {@link #builder(String, Class, Class)}, for a generic value type. */
    public <K, V> CacheBuilder<K, V> builder(String name, Class<K> keyType, TypeReference<V> valueType) {
        return configured(name, keyType, coordinator.cache(name, keyType, valueType));
    }

    private <K, V> CacheBuilder<K, V> configured(String name, Class<K> keyType, CacheBuilder<K, V> builder) {
        settings.apply(name, builder);
        return PLAIN_KEYS.contains(keyType) ? builder : builder.keyEncoder(Keys::identity);
    }

    private GuardedCache<Object, Object> open(String name, Type valueType) {
        CacheBuilder<Object, Object> builder =
                configured(name, Object.class, coordinator.cache(name, Object.class, valueType));
        customizers.get().forEach(customizer -> customizer.customize(name, builder));
        return Setting.opening("cache '" + name + "' of " + valueType.getTypeName(), builder::build);
    }
}
