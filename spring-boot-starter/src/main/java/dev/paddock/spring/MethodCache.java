package dev.paddock.spring;

import dev.paddock.cache.CacheLoadException;
import dev.paddock.cache.spi.Lookup;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;

/**
 * A cache as one annotation sees it during one call. It knows the method's value type, and carries the right to store
 * from the miss to the {@code put}, on whichever thread that comes. Without a miss it stores nothing, and it never
 * evicts: changes are made around the method itself, by {@link MethodChanges}.
 *
 * <p>A method that rolled back a writable transaction may return what it never committed, so its result is not stored.
 */
final class MethodCache implements Cache {
    final TypedCache typed;

    private volatile @Nullable Lookup<Object> miss;
    private volatile boolean asynchronous;
    private int rollbacksAtMiss;

    MethodCache(TypedCache typed) {
        this.typed = typed;
    }

    @Override
    public String getName() {
        return typed.guarded.name();
    }

    @Override
    public Object getNativeCache() {
        return typed.guarded;
    }

    @Override
    public @Nullable ValueWrapper get(Object key) {
        return remember(typed.guarded.access().lookup(key));
    }

    @Override
    public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
        return TypedCache.cast(typed.guarded.getIfPresent(key).orElse(null));
    }

    @Override
    public <T> @Nullable T get(Object key, Callable<T> method) {
        try {
            return typed.load(key, () -> callUnlessRolledBack(method), method);
        } catch (ValueRetrievalException e) {
            if (e.getCause() instanceof PrivateResult result) {
                return result.loader.equals(method) ? TypedCache.cast(result.value) : get(key, method);
            }
            // Spring wraps what a method throws as unchecked, and would report any other cause as undeclared.
            throw e.getCause() instanceof RuntimeException
                    ? e
                    : new ValueRetrievalException(
                            key,
                            method,
                            new CacheLoadException("A load of cache '" + getName() + "' failed", e.getCause()));
        }
    }

    @Override
    public CompletableFuture<?> retrieve(Object key) {
        asynchronous = true;
        return typed.lookUp(key).thenApply(this::remember);
    }

    @Override
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> method) {
        return typed.loadAsync(key, method);
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        Lookup<Object> lookup = miss;
        if (lookup != null && asynchronous) {
            typed.fillInBackground(key, lookup, value);
        } else if (lookup != null && Callers.rollbacks() == rollbacksAtMiss) {
            lookup.fill(value).join();
        }
    }

    @Override
    public void evict(Object key) {}

    @Override
    public void clear() {}

    private static @Nullable Object callUnlessRolledBack(Callable<?> method) throws Exception {
        int before = Callers.rollbacks();
        Object value = method.call();
        if (Callers.rollbacks() != before) {
            throw new PrivateResult(value, method);
        }
        return value;
    }

    private @Nullable ValueWrapper remember(Lookup<Object> lookup) {
        if (!lookup.isHit()) {
            rollbacksAtMiss = Callers.rollbacks();
            miss = lookup;
        }
        return TypedCache.wrap(lookup);
    }
}
