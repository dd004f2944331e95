package dev.paddock.spring;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.spi.Lookup;
import java.lang.reflect.Type;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/**
 * One cache name, as code that calls the {@code CacheManager} sees it. Spring's interface has no value type, so a read
 * tries each type that this process has declared or stored under the name.
 *
 * <p>Nor can the interface tell a fill from a write. A thread's last misses are remembered: a {@code put} after one is
 * stored only if the key has not changed since, and otherwise invalidates, which is right for both.
 */
final class PaddockCache implements Cache {
    private static final int REMEMBERED_MISSES = 1024;
    private static final ThreadLocal<Deque<Miss>> MISSES = ThreadLocal.withInitial(ArrayDeque::new);

    private final String name;
    private final Function<Type, GuardedCache<Object, Object>> opener;
    private final Map<Type, TypedCache> opened = new ConcurrentHashMap<>();
    private final CopyOnWriteArrayList<TypedCache> known = new CopyOnWriteArrayList<>();

    private record Miss(PaddockCache cache, Object key, Lookup<Object> lookup) {}

    PaddockCache(String name, Function<Type, GuardedCache<Object, Object>> opener) {
        this.name = name;
        this.opener = opener;
    }

    /** This name's cache for one value type. Direct reads try it from now on. */
    TypedCache typed(Type type) {
        TypedCache cache = open(type);
        known.addIfAbsent(cache);
        return cache;
    }

    /** Any of this name's caches: they share their invalidations. */
    TypedCache any() {
        return known.isEmpty() ? open(String.class) : known.get(0);
    }

    private TypedCache open(Type type) {
        return opened.computeIfAbsent(type, unused -> new TypedCache(type, opener.apply(type)));
    }

    @Override
    public String getName() {
        return name;
    }

    @Override
    public GuardedCache<Object, Object> getNativeCache() {
        return any().guarded;
    }

    @Override
    public @Nullable ValueWrapper get(Object key) {
        return TypedCache.wrap(remember(key, lookUp(key)));
    }

    @Override
    public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
        if (type != null && type != Object.class && !type.isInterface() && type.getTypeParameters().length == 0) {
            typed(ClassUtils.resolvePrimitiveIfNecessary(type));
        }
        Object value = remember(key, lookUp(key)).value();
        Assert.state(
                value == null || type == null || ClassUtils.isAssignableValue(type, value),
                () -> "The value in cache '" + name + "' is no " + type);
        return TypedCache.cast(value);
    }

    /** Loads are shared once the name is known to hold one type, since a load is begun for a type. */
    @Override
    public <T> @Nullable T get(Object key, Callable<T> loader) {
        if (known.size() == 1) {
            TypedCache only = any();
            try {
                return only.load(key, () -> fitting(loader.call(), only, loader), loader);
            } catch (ValueRetrievalException e) {
                if (!(e.getCause() instanceof PrivateResult other)) {
                    throw e;
                }
                return other.loader.equals(loader) ? TypedCache.cast(other.value) : get(key, loader);
            }
        }
        Lookup<Object> lookup = lookUp(key);
        if (lookup.isHit()) {
            return TypedCache.cast(lookup.value());
        }
        T value;
        try {
            value = loader.call();
        } catch (Exception e) {
            throw new ValueRetrievalException(key, loader, e);
        }
        fill(lookup, value).join();
        return value;
    }

    @Override
    public CompletableFuture<?> retrieve(Object key) {
        return lookUpAsync(key).thenApply(TypedCache::wrap);
    }

    @Override
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
        if (known.size() == 1) {
            TypedCache only = any();
            return only.<T>loadAsync(key, () -> loader.get().thenApply(value -> fitting(value, only, loader)))
                    .exceptionallyCompose(failure -> {
                        if (!(TypedCache.thrownByMethod(failure) instanceof PrivateResult other)) {
                            return CompletableFuture.failedFuture(failure);
                        }
                        return other.loader.equals(loader)
                                ? CompletableFuture.completedFuture(TypedCache.cast(other.value))
                                : retrieve(key, loader);
                    });
        }
        return lookUpAsync(key)
                .thenCompose(lookup -> lookup.isHit()
                        ? CompletableFuture.completedFuture(TypedCache.<T>cast(lookup.value()))
                        : loader.get().thenCompose(value -> fill(lookup, value).thenApply(stored -> value)));
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        Lookup<Object> miss = forget(key);
        if (miss == null && value != null) {
            typeFor(value).guarded.write(key, () -> value);
        } else if (miss == null) {
            evict(key); // An absence can only be loaded, not written.
            any().guarded.get(key, unused -> null);
        } else if (!fill(miss, value).join() && !Callers.inReadOnlyTransaction()) {
            evict(key);
        }
    }

    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        boolean[] absent = {false};
        Callable<@Nullable Object> offer = () -> {
            absent[0] = true;
            return value;
        };
        Object present = typeFor(value).load(key, offer, offer);
        return absent[0] ? null : () -> present;
    }

    @Override
    public void evict(Object key) {
        forget(key);
        any().guarded.invalidate(key);
    }

    @Override
    public void clear() {
        MISSES.get().removeIf(miss -> miss.cache.equals(this));
        any().guarded.clear();
    }

    /** Only the last read takes the right to store, which would drop an entry of another type. */
    private Lookup<Object> lookUp(Object key) {
        for (TypedCache cache : known.size() > 1 ? known : List.<TypedCache>of()) {
            Lookup<Object> lookup = cache.guarded.access().peek(key);
            if (lookup.isHit()) {
                return lookup;
            }
        }
        return any().guarded.access().lookup(key);
    }

    private CompletableFuture<Lookup<Object>> lookUpAsync(Object key) {
        if (Callers.inTransaction()) {
            return CompletableFuture.completedFuture(lookUp(key));
        }
        return known.size() > 1 ? CompletableFuture.supplyAsync(() -> lookUp(key)) : any().lookUp(key);
    }

    private CompletableFuture<Boolean> fill(Lookup<Object> miss, @Nullable Object value) {
        return typeFor(value).guarded.access().fill(miss, value);
    }

    private TypedCache typeFor(@Nullable Object value) {
        if (value == null) {
            return any();
        }
        return known.stream()
                .filter(cache -> ValueTypes.fits(value, cache.type))
                .findFirst()
                .orElseGet(() -> typed(ValueTypes.of(value)));
    }

    /** A value of another type than its load was begun for cannot be shared. */
    private <T> T fitting(T value, TypedCache expected, Object loader) {
        if (value != null && !typeFor(value).equals(expected)) {
            throw new PrivateResult(value, loader);
        }
        return value;
    }

    private Lookup<Object> remember(Object key, Lookup<Object> lookup) {
        if (!lookup.isHit()) {
            forget(key);
            Deque<Miss> misses = MISSES.get();
            misses.addFirst(new Miss(this, key, lookup));
            if (misses.size() > REMEMBERED_MISSES) {
                misses.removeLast();
            }
        }
        return lookup;
    }

    private @Nullable Lookup<Object> forget(Object key) {
        for (var misses = MISSES.get().iterator(); misses.hasNext(); ) {
            Miss miss = misses.next();
            if (miss.cache.equals(this) && miss.key.equals(key)) {
                misses.remove();
                return miss.lookup;
            }
        }
        return null;
    }
}
