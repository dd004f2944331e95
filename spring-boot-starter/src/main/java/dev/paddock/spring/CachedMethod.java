package dev.paddock.spring;

import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;

/** What is worked out once for a method with cache annotations. */
final class CachedMethod {
    final Type valueType;
    final boolean reads;
    final boolean onlyReads;

    /** Its puts, then its evictions. Beside a {@code @Cacheable} Spring evicts by itself, since a hit evicts too. */
    final List<CacheOperation> changes;

    /** Set if the method returns something that starts to work when it is subscribed to. */
    final @Nullable ReactiveAdapter publisher;

    private final Map<PaddockCache, TypedCache> caches = new ConcurrentHashMap<>();

    CachedMethod(Method method, Class<?> targetClass, Collection<CacheOperation> operations) {
        valueType = ValueTypes.returnedBy(method, targetClass);
        reads = operations.stream().anyMatch(CacheableOperation.class::isInstance);
        onlyReads = operations.stream().allMatch(CacheableOperation.class::isInstance);
        changes = operations.stream()
                .filter(operation ->
                        operation instanceof CachePutOperation || (operation instanceof CacheEvictOperation && !reads))
                .sorted((a, b) -> Boolean.compare(a instanceof CacheEvictOperation, b instanceof CacheEvictOperation))
                .toList();
        publisher = Libraries.REACTOR && !CompletionStage.class.isAssignableFrom(method.getReturnType())
                ? ReactiveAdapterRegistry.getSharedInstance().getAdapter(method.getReturnType())
                : null;
    }

    /** The cache that Spring is given for one operation of one call. */
    Cache view(Cache cache, CacheOperation operation) {
        if (!(cache instanceof PaddockCache paddock) || (operation instanceof CacheEvictOperation && reads)) {
            return cache;
        }
        if (operation instanceof CacheEvictOperation || valueType == Void.class) {
            return new MethodCache(paddock.any());
        }
        TypedCache typed = caches.get(paddock);
        return new MethodCache(typed != null ? typed : caches.computeIfAbsent(paddock, it -> it.typed(valueType)));
    }
}
