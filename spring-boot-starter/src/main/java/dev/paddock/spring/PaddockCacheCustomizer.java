package dev.paddock.spring;

import dev.paddock.cache.CacheBuilder;

/** A bean that gives annotated caches the settings that need code, such as a key validator or a Bloom filter. */
@FunctionalInterface
public interface PaddockCacheCustomizer {
    /** Called after the properties have been applied, once for each value type that the cache's name is used with. */
    void customize(String name, CacheBuilder<Object, Object> builder);
}
