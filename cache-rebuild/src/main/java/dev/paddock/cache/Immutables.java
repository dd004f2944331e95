package dev.paddock.cache;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Proves that nothing reachable from an object can be changed. What it cannot prove counts as mutable. */
final class Immutables {
    private static final int MAX_DEPTH = 32;
    private static final Set<Class<?>> SCALARS = Set.of(
            String.class,
            Boolean.class,
            Character.class,
            Byte.class,
            Short.class,
            Integer.class,
            Long.class,
            Float.class,
            Double.class,
            BigInteger.class,
            BigDecimal.class,
            UUID.class,
            java.util.Currency.class,
            java.util.Locale.class,
            java.net.URI.class);

    /** The instance fields of a class, if all are final and readable. */
    private static final ClassValue<Optional<List<Field>>> FINAL_FIELDS = new ClassValue<>() {
        @Override
        protected Optional<List<Field>> computeValue(Class<?> type) {
            List<Field> fields = instanceFields(type);
            boolean fixed = !type.isArray()
                    && !type.getName().startsWith("java.")
                    && fields.stream()
                            .allMatch(field -> Modifier.isFinal(field.getModifiers()) && field.trySetAccessible());
            return fixed ? Optional.of(fields) : Optional.empty();
        }
    };

    private Immutables() {}

    static boolean isImmutable(@Nullable Object value) {
        return isImmutable(value, 0);
    }

    /** The fields that a class declares or inherits, other than static ones. */
    static List<Field> instanceFields(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        for (Class<?> level = type; level != null; level = level.getSuperclass()) {
            fields.addAll(List.of(level.getDeclaredFields()));
        }
        return Lists.filter(fields, field -> !Modifier.isStatic(field.getModifiers()));
    }

    static boolean isScalar(Object value) {
        return SCALARS.contains(value.getClass())
                || value instanceof Enum<?>
                || value.getClass().getPackageName().equals("java.time");
    }

    private static boolean isImmutable(@Nullable Object value, int depth) {
        if (value == null || isScalar(value)) {
            return true;
        }
        if (depth > MAX_DEPTH) {
            return false;
        }
        if (value instanceof Optional<?> optional) {
            return isImmutable(optional.orElse(null), depth + 1);
        }
        if (value.getClass().getName().startsWith("java.util.ImmutableCollections$")) {
            return value instanceof Map<?, ?> map
                    ? allImmutable(map.keySet(), depth) && allImmutable(map.values(), depth)
                    : value instanceof Collection<?> elements && allImmutable(elements, depth);
        }
        Optional<List<Field>> fields = FINAL_FIELDS.get(value.getClass());
        try {
            for (Field field : fields.orElse(List.of())) {
                if (!field.getType().isPrimitive() && !isImmutable(field.get(value), depth + 1)) {
                    return false;
                }
            }
        } catch (IllegalAccessException unreadable) {
            return false;
        }
        return fields.isPresent();
    }

    private static boolean allImmutable(Collection<?> elements, int depth) {
        return elements.stream().allMatch(element -> isImmutable(element, depth + 1));
    }
}
