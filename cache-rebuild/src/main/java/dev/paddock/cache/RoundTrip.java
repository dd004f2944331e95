package dev.paddock.cache;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Compares a value with what its JSON decodes to, field by field, since most classes have no {@code equals} that would
 * tell. It objects to a scalar that is lost or changed, and to an object that loses its class's fields. An object or
 * collection that annotations leave out as a whole passes: that is how cycles and lazy associations are cut.
 */
final class RoundTrip {
    private static final ClassValue<List<Field>> DATA_FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            return Lists.filter(
                    Immutables.instanceFields(type),
                    field -> !Modifier.isTransient(field.getModifiers())
                            && !field.getName().contains("$")
                            && !field.getDeclaringClass().getName().matches("(java|tools\\.jackson)\\..*")
                            && Arrays.stream(field.getAnnotations())
                                    .noneMatch(mark -> mark.annotationType()
                                            .getSimpleName()
                                            .equals("Transient"))
                            && field.trySetAccessible());
        }
    };

    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>(4));

    private RoundTrip() {}

    /** Throws {@link IllegalArgumentException}, naming the field but never its content, if something differs. */
    static void check(Object value, Object back) throws IllegalAccessException {
        new RoundTrip().compare(value, back, "value");
    }

    private void compare(@Nullable Object value, @Nullable Object back, String name) throws IllegalAccessException {
        if (value == null) {
            return;
        }
        if (Immutables.isScalar(value)) {
            if (!value.equals(back)) {
                throw new IllegalArgumentException("Its " + name + " would come back "
                        + (back == null ? "null" : "changed") + ". If that does no harm, make the field transient");
            }
        } else if (value instanceof Optional<?> optional && back instanceof Optional<?> other) {
            compare(optional.orElse(null), other.orElse(null), name);
        } else if (value instanceof Map<?, ?> map && back instanceof Map<?, ?> other) {
            for (Map.Entry<?, ?> entry : other.entrySet()) {
                compare(map.get(entry.getKey()), entry.getValue(), name);
            }
        } else if (value instanceof Collection<?> elements && back instanceof Collection<?> other) {
            compareElements(elements, other, name);
        } else if (value instanceof Object[] elements && back instanceof Object[] other) {
            compareElements(Arrays.asList(elements), Arrays.asList(other), name);
        } else if (back != null && seen.add(back)) {
            compareFields(value, back);
        }
    }

    /** Asks the copy first, so that a lazy collection that was left out stays unloaded. */
    private void compareElements(Collection<?> elements, Collection<?> back, String name)
            throws IllegalAccessException {
        if (back.isEmpty()) {
            return;
        }
        if (elements instanceof List<?> && back instanceof List<?>) {
            Iterator<?> given = elements.iterator();
            for (Object other : back) {
                compare(given.hasNext() ? given.next() : null, other, name);
            }
            return;
        }
        // Without an order, elements cannot be paired. One whose class is gone is held against any other.
        Set<Class<?>> kept = new HashSet<>();
        back.stream().filter(Objects::nonNull).forEach(other -> kept.add(other.getClass()));
        for (Object element : elements) {
            boolean container = element instanceof Collection<?> || element instanceof Map<?, ?>;
            if (element != null && !container && !kept.isEmpty() && !kept.contains(element.getClass())) {
                for (Field field : DATA_FIELDS.get(element.getClass())) {
                    if (kept.stream().noneMatch(field.getDeclaringClass()::isAssignableFrom)) {
                        throw lost(field, kept.iterator().next());
                    }
                }
            }
        }
    }

    /** A proxy may come back as its superclass. Its own fields then say nothing. */
    private void compareFields(Object value, Object back) throws IllegalAccessException {
        for (Field field : DATA_FIELDS.get(value.getClass())) {
            if (!field.getDeclaringClass().isInstance(back)) {
                throw lost(field, back.getClass());
            }
            if (value.getClass() == back.getClass()) {
                compare(field.get(value), field.get(back), field.getName());
            }
        }
    }

    private static IllegalArgumentException lost(Field field, Class<?> back) {
        return new IllegalArgumentException("A " + field.getDeclaringClass().getName() + " would come back as a "
                + back.getName() + ", without " + field.getName());
    }
}
