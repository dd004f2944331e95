package dev.paddock.spring;

import dev.paddock.cache.CacheLoadException;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.spi.Lookup;
import java.lang.reflect.Type;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueRetrievalException;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.cache.support.SimpleValueWrapper;

/**
 * The reads of one cache name and value type, with Spring's failures and futures. Inside a transaction the
 * asynchronous reads block, because on another thread the method would run outside it.
 */
final class TypedCache {
    final Type type;
    final GuardedCache<Object, Object> guarded;

    /** Spring gives an asynchronous caller its result without waiting for the fill, so the next read waits instead. */
    private final Map<Object, CompletableFuture<Boolean>> fills = new ConcurrentHashMap<>();

    TypedCache(Type type, GuardedCache<Object, Object> guarded) {
        this.type = type;
        this.guarded = guarded;
    }

    CompletableFuture<Lookup<Object>> lookUp(Object key) {
        if (Callers.inTransaction()) {
            return CompletableFuture.completedFuture(guarded.access().lookup(key));
        }
        CompletableFuture<Boolean> fill = fills.get(key);
        return fill == null
                ? guarded.access().lookupAsync(key)
                : fill.thenCompose(stored -> guarded.access().lookupAsync(key));
    }

    void fillInBackground(Object key, Lookup<Object> miss, @Nullable Object value) {
        CompletableFuture<Boolean> fill = miss.fill(value);
        fills.put(key, fill);
        fill.whenComplete((stored, failure) -> fills.remove(key, fill));
    }

    @SuppressWarnings("TypeParameterUnusedInFormals")
    <T> @Nullable T load(Object key, Callable<?> loader, Callable<T> shown) {
        try {
            return cast(guarded.get(key, unused -> loader.call()).orElse(null));
        } catch (CacheLoadException e) {
            throw new ValueRetrievalException(key, shown, e.getCause() != null ? e.getCause() : e);
        }
    }

    <T> CompletableFuture<T> loadAsync(Object key, Supplier<CompletableFuture<T>> loader) {
        CompletableFuture<@Nullable Object> loaded;
        if (Callers.inTransaction()) {
            loaded = CompletableFuture.supplyAsync(
                    () -> guarded.get(key, unused -> loader.get().get()).orElse(null), Runnable::run);
        } else {
            loaded = guarded.getAsync(key, unused -> loader.get()).thenApply(value -> value.orElse(null));
        }
        return loaded.<T>thenApply(TypedCache::cast)
                .exceptionallyCompose(failure -> CompletableFuture.failedFuture(thrownByMethod(failure)));
    }

    static Throwable thrownByMethod(Throwable failure) {
        Throwable cause = failure.getCause();
        boolean wrapper = failure instanceof CompletionException
                || failure instanceof ExecutionException
                || failure instanceof CacheLoadException
                || failure instanceof ThrowableWrapper;
        return wrapper && cause != null ? thrownByMethod(cause) : failure;
    }

    static @Nullable ValueWrapper wrap(Lookup<Object> lookup) {
        return lookup.isHit() ? new SimpleValueWrapper(lookup.value()) : null;
    }

    /** Spring's interface leaves the type to the caller. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    static <T> @Nullable T cast(@Nullable Object value) {
        return (T) value;
    }
}
