package dev.paddock.spring;

import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** The type that a value is stored as. It never comes from Redis. */
final class ValueTypes {
    private static final int MAX_DEPTH = 8;

    private ValueTypes() {}

    /** What Spring caches of the method's result: the content of an Optional, a future or a publisher. */
    static Type returnedBy(Method method, Class<?> targetClass) {
        ResolvableType type = ResolvableType.forMethodReturnType(method, targetClass);
        ReactiveAdapter adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(method.getReturnType());
        if (adapter != null && adapter.isMultiValue()) {
            return ResolvableType.forClassWithGenerics(List.class, concrete(type.getGeneric(), 1))
                    .getType();
        }
        boolean wrapped = adapter != null || method.getReturnType() == Optional.class;
        return concrete(wrapped ? type.getGeneric() : type, 0).getType();
    }

    /** The type of a value that no method declares, as far as the value shows it. */
    static Type of(Object value) {
        return shownBy(List.of(value), 0).getType();
    }

    static boolean fits(Object value, Type type) {
        return fits(value, ResolvableType.forType(type));
    }

    private static boolean fits(Object value, ResolvableType type) {
        if (!type.toClass().isInstance(value)) {
            return false;
        }
        if (value instanceof Map<?, ?> map) {
            return allFit(map.keySet(), type.asMap().getGeneric(0))
                    && allFit(map.values(), type.asMap().getGeneric(1));
        }
        return !(value instanceof Collection<?> values)
                || allFit(values, type.asCollection().getGeneric());
    }

    private static boolean allFit(Collection<?> values, ResolvableType type) {
        return values.stream().allMatch(value -> value == null || fits(value, type));
    }

    /** Without variables and wildcards, so that it means the same in every class. */
    private static ResolvableType concrete(ResolvableType type, int depth) {
        Class<?> raw = ClassUtils.resolvePrimitiveIfNecessary(type.toClass());
        if (raw.getTypeParameters().length == 0 || depth == MAX_DEPTH) {
            return ResolvableType.forClass(raw);
        }
        return ResolvableType.forClassWithGenerics(
                raw,
                Arrays.stream(type.getGenerics())
                        .map(argument -> concrete(argument, depth + 1))
                        .toArray(ResolvableType[]::new));
    }

    private static ResolvableType shownBy(List<?> all, int depth) {
        List<?> values = all.stream().filter(Objects::nonNull).toList();
        List<Class<?>> kinds =
                values.stream().<Class<?>>map(ValueTypes::kind).distinct().toList();
        // With no element to go by, any type gives back an equal value.
        Class<?> kind = kinds.isEmpty() ? String.class : kinds.get(0);
        boolean container = kind == Map.class || kind == Set.class || kind == List.class;
        Assert.isTrue(
                kinds.size() <= 1 && depth < MAX_DEPTH && (container || kind.getTypeParameters().length == 0),
                () -> "The type of a value that holds " + kinds + " cannot be told from it: cache it through an"
                        + " annotated method, or through PaddockCacheManager.builder");
        if (kind == Map.class) {
            List<Map<?, ?>> maps =
                    values.stream().<Map<?, ?>>map(map -> (Map<?, ?>) map).toList();
            return ResolvableType.forClassWithGenerics(
                    kind,
                    shownBy(elements(maps.stream().map(Map::keySet).toList()), depth + 1),
                    shownBy(elements(maps.stream().map(Map::values).toList()), depth + 1));
        }
        return container
                ? ResolvableType.forClassWithGenerics(kind, shownBy(elements(values), depth + 1))
                : ResolvableType.forClass(kind);
    }

    private static List<?> elements(List<?> collections) {
        return collections.stream()
                .flatMap(collection -> ((Collection<?>) collection).stream())
                .toList();
    }

    private static Class<?> kind(Object value) {
        for (Class<?> container : List.of(Map.class, Set.class, List.class)) {
            if (container.isInstance(value)) {
                return container;
            }
        }
        return value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass();
    }
}
