package dev.paddock.spring;

import dev.paddock.cache.Change;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.InvalidationUnconfirmedException;
import dev.paddock.spring.PaddockCacheInterceptor.Expressions;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.core.ResolvableType;
import org.springframework.expression.ExpressionException;
import org.springframework.util.Assert;
import org.springframework.util.ObjectUtils;

/**
 * The puts and evictions of one call. Each key is marked before the method runs and settled after it, which inside a
 * transaction the cache defers to its end.
 *
 * <p>A key that depends on {@code #result} is guessed, by taking an argument of the result's type for it. If a put's
 * key was not marked ahead and no transaction is still open, another writer may have come in between, so the put only
 * invalidates.
 */
final class MethodChanges {
    private static final Logger LOG = LoggerFactory.getLogger(MethodChanges.class);

    private final PaddockCacheInterceptor aspect;
    private final CachedMethod method;
    private final MethodInvocation invocation;
    private final List<Slot> slots = new ArrayList<>(2);

    /** One key of one cache. With no value it ends invalidated. */
    private static final class Slot {
        final MethodCache cache;
        final Object key;

        @Nullable
        Change<Object> mark;

        @Nullable
        Object value;

        Slot(MethodCache cache, Object key) {
            this.cache = cache;
            this.key = key;
        }
    }

    MethodChanges(PaddockCacheInterceptor aspect, CachedMethod method, MethodInvocation invocation) {
        this.aspect = aspect;
        this.method = method;
        this.invocation = invocation;
    }

    @Nullable
    Object around() throws Throwable {
        begin();
        Object result;
        try {
            result = invocation.proceed();
        } catch (Throwable failure) {
            failed();
            throw failure;
        }
        if (!(result instanceof CompletableFuture<?> future)) {
            succeeded(ObjectUtils.unwrapOptional(result), true);
            return result;
        }
        if (future.isDone()) {
            return future.whenComplete(this::completed);
        }
        if (Callers.inTransaction()) {
            dropMarks(); // The work outlives the transaction, so its keys are invalidated after each.
        }
        // Settling blocks, which the thread that completes the future may not be allowed to.
        return future.whenCompleteAsync(this::completed);
    }

    private void completed(@Nullable Object value, @Nullable Throwable failure) {
        if (failure == null) {
            succeeded(value, true);
        } else {
            failed();
        }
    }

    void begin() {
        try {
            method.changes.forEach(this::mark);
        } catch (RuntimeException e) {
            dropMarks();
            throw e;
        }
    }

    private void mark(CacheOperation operation) {
        Expressions expressions = aspect.expressions(operation, invocation);
        List<MethodCache> caches = expressions.paddockCaches();
        boolean early = isEarly(operation);
        if (caches.isEmpty() || (early ? !expressions.applies(null) : !mayApply(operation, expressions))) {
            return;
        }
        if (isCacheWide(operation)) {
            caches.stream().filter(cache -> early).forEach(this::clear);
            return;
        }
        for (Object key : early ? List.of(key(expressions, null)) : likelyKeys(operation, expressions)) {
            for (MethodCache cache : caches) {
                Slot slot = slot(cache, key);
                if (slot.mark == null) {
                    attempt(() -> slot.mark = cache.typed.guarded.beginChange(key), failure -> {
                        if (operation instanceof CachePutOperation) {
                            aspect.getErrorHandler().handleCachePutError(failure, cache, key, null);
                        } else {
                            aspect.getErrorHandler().handleCacheEvictError(failure, cache, key);
                        }
                    });
                }
            }
        }
    }

    private static boolean mayApply(CacheOperation operation, Expressions expressions) {
        try {
            return operation.getCondition().contains("#result") || expressions.applies(null);
        } catch (ExpressionException e) {
            return true; // The method may yet fill in what the expression reads.
        }
    }

    private List<Object> likelyKeys(CacheOperation operation, Expressions expressions) {
        Object standIn = null;
        if (operation.getKey().contains("#result")) {
            Class<?> resultType = ResolvableType.forType(method.valueType).toClass();
            for (Object argument : invocation.getArguments()) {
                standIn = standIn == null && resultType.isInstance(argument) ? argument : standIn;
            }
            if (standIn == null) {
                return List.of();
            }
        }
        try {
            Object key = expressions.key(standIn);
            return key == null ? List.of() : List.of(key);
        } catch (ExpressionException e) {
            return List.of(); // As above; a real mistake is reported after the method.
        }
    }

    void succeeded(@Nullable Object result, boolean mayStore) {
        try {
            for (CacheOperation operation : method.changes) {
                decide(operation, result, mayStore);
            }
        } catch (RuntimeException e) {
            slots.forEach(slot -> slot.value = null);
            throw e;
        } finally {
            settle();
        }
    }

    private void decide(CacheOperation operation, @Nullable Object result, boolean mayStore) {
        Expressions expressions = aspect.expressions(operation, invocation);
        List<MethodCache> caches = expressions.paddockCaches();
        boolean early = isEarly(operation);
        if (caches.isEmpty() || (early && !isCacheWide(operation)) || !expressions.applies(early ? null : result)) {
            return;
        }
        if (isCacheWide(operation)) {
            // Also if it was cleared before the method: a reader may have filled it since.
            for (MethodCache cache : caches) {
                slots.stream()
                        .filter(slot -> slot.cache.getName().equals(cache.getName()))
                        .forEach(slot -> slot.value = null);
                clear(cache);
            }
        } else if (expressions.mayStore(result)) {
            Object key = key(expressions, result);
            Object value = operation instanceof CachePutOperation && mayStore ? result : null;
            caches.forEach(cache -> slot(cache, key).value = value);
        }
    }

    /** The method failed: whatever it may have committed is invalidated, and its own failure stays the one thrown. */
    void failed() {
        try {
            for (CacheOperation operation : method.changes) {
                if (isEarly(operation)) {
                    decide(operation, null, false);
                }
            }
        } catch (RuntimeException e) {
            LOG.warn("Could not clear a cache after {} failed", invocation.getMethod(), e);
        }
        dropMarks();
    }

    /** Ends the marks by invalidating. Never throws. */
    void dropMarks() {
        try {
            settle();
        } catch (RuntimeException e) {
            LOG.warn("Could not invalidate the keys of {}", invocation.getMethod(), e);
        }
    }

    /** Settles every slot, even if one fails. */
    private void settle() {
        if (slots.isEmpty()) {
            return;
        }
        Slot slot = slots.remove(slots.size() - 1);
        try {
            attempt(() -> settle(slot), failure -> {
                if (slot.value != null) {
                    aspect.getErrorHandler().handleCachePutError(failure, slot.cache, slot.key, slot.value);
                } else {
                    aspect.getErrorHandler().handleCacheEvictError(failure, slot.cache, slot.key);
                }
                // The handler lets the transaction go on. After it, a failed invalidation is kept for retry.
                Callers.afterTransaction(() -> attempt(
                        () -> slot.cache.typed.guarded.invalidate(slot.key),
                        last -> LOG.warn("Could not invalidate a key of {}", invocation.getMethod(), last)));
            });
        } finally {
            settle();
        }
    }

    private static void settle(Slot slot) {
        GuardedCache<Object, Object> cache = slot.cache.typed.guarded;
        if (slot.mark != null) {
            try (Change<Object> change = slot.mark) {
                change.committed(slot.value);
            }
        } else if (slot.value != null && Callers.inTransaction() && !Callers.inReadOnlyTransaction()) {
            cache.write(slot.key, () -> slot.value);
        } else {
            cache.invalidate(slot.key);
        }
    }

    private void clear(MethodCache cache) {
        attempt(cache.typed.guarded::clear, failure -> aspect.getErrorHandler().handleCacheClearError(failure, cache));
    }

    /** An unconfirmed invalidation is retried and counted by the cache. It must not make a commit look failed. */
    private void attempt(Runnable step, Consumer<RuntimeException> errorHandler) {
        try {
            step.run();
        } catch (InvalidationUnconfirmedException e) {
            LOG.warn("{} has run, but its invalidation is unconfirmed and will be retried", invocation.getMethod(), e);
        } catch (RuntimeException e) {
            errorHandler.accept(e);
        }
    }

    private Slot slot(MethodCache cache, Object key) {
        for (Slot slot : slots) {
            if (slot.cache.getName().equals(cache.getName()) && Objects.equals(slot.key, key)) {
                return slot;
            }
        }
        Slot slot = new Slot(cache, key);
        slots.add(slot);
        return slot;
    }

    private Object key(Expressions expressions, @Nullable Object result) {
        Object key = expressions.key(result);
        Assert.isTrue(
                key != null,
                () -> "The cache key of " + invocation.getMethod()
                        + " is null: correct its expression, or compile with -parameters");
        return key;
    }

    private static boolean isEarly(CacheOperation operation) {
        return operation instanceof CacheEvictOperation evict && evict.isBeforeInvocation();
    }

    private static boolean isCacheWide(CacheOperation operation) {
        return operation instanceof CacheEvictOperation evict && evict.isCacheWide();
    }
}
