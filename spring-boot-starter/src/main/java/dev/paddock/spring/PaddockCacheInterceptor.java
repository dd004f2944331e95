package dev.paddock.spring;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.core.MethodClassKey;
import org.springframework.util.StringUtils;

/**
 * Takes the place of Spring's interceptor, with the same key generator, resolver and error handler. A call passes
 *
 * <pre>this interceptor → the method's transaction → {@link #change} → the method</pre>
 *
 * <p>Reads stay outside the transaction, so a hit takes no connection and a load has a fresh view. Changes are inside
 * it, so they are marked before the commit. Caches of other providers are left to Spring.
 */
@SuppressWarnings("serial")
final class PaddockCacheInterceptor extends CacheInterceptor {
    private final CacheInterceptor original;
    private final CacheOperationSource source;
    private final ConfigurableListableBeanFactory beans;
    private final Map<MethodClassKey, CachedMethod> methods = new ConcurrentHashMap<>();
    private volatile boolean started;

    PaddockCacheInterceptor(CacheInterceptor original, ConfigurableListableBeanFactory beans) {
        this.original = original;
        this.beans = beans;
        source = Objects.requireNonNull(original.getCacheOperationSource());
        setCacheOperationSource(source);
        setBeanFactory(beans);
        configure(original::getErrorHandler, original::getKeyGenerator, original::getCacheResolver, null);
    }

    @Override
    public void afterSingletonsInstantiated() {
        original.afterSingletonsInstantiated();
        super.afterSingletonsInstantiated();
        if (getCacheResolver() instanceof SimpleCacheResolver resolver
                && resolver.getCacheManager() instanceof PaddockCacheManager manager) {
            List<Runnable> evictions = new ArrayList<>();
            BeanMethods.visit(
                    beans,
                    PaddockCacheManager.class,
                    source::isCandidateClass,
                    (method, type) -> open(manager, method, type, evictions));
            evictions.forEach(Runnable::run);
        }
        started = true;
    }

    /** Opens a method's caches now, so that a missing setting fails the start and direct reads know the type. */
    private boolean open(PaddockCacheManager manager, Method method, Class<?> type, List<Runnable> untyped) {
        Collection<CacheOperation> operations = operations(method, type);
        for (CacheOperation operation : operations) {
            if (StringUtils.hasText(operation.getCacheResolver())
                    || (StringUtils.hasText(operation.getCacheManager())
                            && !manager.equals(beans.getBean(operation.getCacheManager())))) {
                continue;
            }
            Runnable opening = () -> operation
                    .getCacheNames()
                    .forEach(
                            name -> new CachedMethod(method, type, operations).view(manager.getCache(name), operation));
            if (operation instanceof CacheEvictOperation) {
                untyped.add(opening); // Last, so as to use a cache that a typed method has opened.
            } else {
                opening.run();
            }
        }
        return !operations.isEmpty();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        CachedMethod method = describe(invocation.getMethod(), Objects.requireNonNull(invocation.getThis()));
        return method.publisher != null && method.reads
                ? Publishers.readOnSubscription(method, method.publisher, invocation, super::invoke)
                : super.invoke(invocation);
    }

    @Override
    protected Collection<? extends Cache> getCaches(
            CacheOperationInvocationContext<CacheOperation> context, CacheResolver resolver) {
        CachedMethod method = describe(context.getMethod(), context.getTarget());
        Collection<? extends Cache> resolved = super.getCaches(context, resolver);
        List<Cache> views = new ArrayList<>(resolved.size());
        for (Cache cache : resolved) {
            views.add(method.view(cache, context.getOperation()));
        }
        return views;
    }

    /** The innermost advice: makes the method's puts and evictions around it. */
    @Nullable
    Object change(MethodInvocation invocation) throws Throwable {
        CachedMethod method = describe(invocation.getMethod(), Objects.requireNonNull(invocation.getThis()));
        if (method.changes.isEmpty() || !started) {
            return invocation.proceed();
        }
        if (method.publisher != null) {
            return Publishers.changeOnSubscription(
                    method.publisher, invocation.proceed(), () -> new MethodChanges(this, method, invocation));
        }
        return new MethodChanges(this, method, invocation).around();
    }

    Expressions expressions(CacheOperation operation, MethodInvocation invocation) {
        Object target = Objects.requireNonNull(invocation.getThis());
        return new Expressions(
                getCacheOperationMetadata(operation, invocation.getMethod(), AopProxyUtils.ultimateTargetClass(target)),
                invocation.getArguments(),
                target);
    }

    private CachedMethod describe(Method method, Object target) {
        MethodClassKey key = new MethodClassKey(method, target.getClass());
        CachedMethod known = methods.get(key);
        return known != null
                ? known
                : methods.computeIfAbsent(
                        key,
                        unused -> new CachedMethod(
                                method,
                                target.getClass(),
                                operations(method, AopProxyUtils.ultimateTargetClass(target))));
    }

    private Collection<CacheOperation> operations(Method method, Class<?> type) {
        return Objects.requireNonNullElse(source.getCacheOperations(method, type), List.of());
    }

    /** Spring's own evaluation of one annotation for one call. It remembers the condition's first result. */
    final class Expressions extends CacheOperationContext {
        private Expressions(CacheOperationMetadata metadata, @Nullable Object[] arguments, Object target) {
            super(metadata, arguments, target);
        }

        boolean applies(@Nullable Object result) {
            return isConditionPassing(result);
        }

        boolean mayStore(@Nullable Object result) {
            return canPutToCache(result);
        }

        @Nullable
        Object key(@Nullable Object result) {
            return generateKey(result);
        }

        List<MethodCache> paddockCaches() {
            return getCaches().stream()
                    .filter(MethodCache.class::isInstance)
                    .map(MethodCache.class::cast)
                    .toList();
        }
    }
}
