package dev.paddock.spring;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Turns a key into parts that the cache can encode. An object that defines {@code equals}, such as Spring's
 * {@code SimpleKey} or a {@code PageRequest}, stands for its class's name and its fields, never for its text.
 *
 * <p>As in Spring's Redis cache, a whole number or a boolean and its text are one key, because existing code evicts
 * with the one what it has cached with the other.
 */
final class Keys {
    private static final int MAX_DEPTH = 16;
    private static final Pattern WHOLE_NUMBER = Pattern.compile("0|-?[1-9][0-9]{0,38}");

    /** Empty for a class that is left to the cache, which either encodes it or says that it cannot. */
    private static final ClassValue<Optional<List<Field>>> FIELDS = new ClassValue<>() {
        @Override
        protected Optional<List<Field>> computeValue(Class<?> type) {
            if (type.isRecord()
                    || type.isArray()
                    || ClassUtils.isPrimitiveWrapper(type)
                    || type.getName().startsWith("java.")
                    || ClassUtils.getMethod(type, "equals", Object.class)
                            .getDeclaringClass()
                            .getName()
                            .startsWith("java.")) {
                return Optional.empty();
            }
            List<Field> fields = new ArrayList<>();
            ReflectionUtils.doWithFields(
                    type,
                    fields::add,
                    field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
                            && !field.isSynthetic());
            fields.sort(Comparator.comparing(Field::getName));
            fields.forEach(ReflectionUtils::makeAccessible);
            return Optional.of(fields);
        }
    };

    private Keys() {}

    static @Nullable Object identity(Object key) {
        return identity(key, 0);
    }

    private static @Nullable Object identity(@Nullable Object key, int depth) {
        if (key == null || key instanceof Long || key instanceof Integer) {
            return key;
        }
        if (key instanceof String || key instanceof Character) {
            return spelledBy(key.toString());
        }
        Assert.isTrue(
                depth < MAX_DEPTH,
                () -> "A cache key is nested too deeply, at a " + key.getClass() + ": name its id with key = \"...\"");
        if (key instanceof Object[] array) {
            return identities(Arrays.asList(array), new ArrayList<>(), depth);
        }
        if (key instanceof Collection<?> parts) {
            return identities(parts, parts instanceof Set ? new HashSet<>() : new ArrayList<>(), depth);
        }
        if (key instanceof Map<?, ?> map) {
            Map<@Nullable Object, @Nullable Object> copy = new HashMap<>();
            map.forEach((name, value) -> copy.put(identity(name, depth + 1), identity(value, depth + 1)));
            return copy;
        }
        Optional<List<Field>> fields = FIELDS.get(key.getClass());
        if (fields.isEmpty()) {
            return key;
        }
        List<@Nullable Object> values = new ArrayList<>();
        fields.get().forEach(field -> values.add(identity(ReflectionUtils.getField(field, key), depth + 1)));
        return Map.of(key.getClass().getName(), values);
    }

    /** A BigDecimal equals no Integer or Long, so a set that holds both "1" and 1 keeps both. */
    private static Object spelledBy(String text) {
        if (!text.isEmpty()
                && text.charAt(0) <= '9'
                && WHOLE_NUMBER.matcher(text).matches()) {
            return new BigDecimal(text);
        }
        return text.equals("true") || text.equals("false") ? Boolean.valueOf(text) : text;
    }

    private static Object identities(Collection<?> parts, Collection<@Nullable Object> into, int depth) {
        parts.forEach(part -> into.add(identity(part, depth + 1)));
        return into;
    }
}
