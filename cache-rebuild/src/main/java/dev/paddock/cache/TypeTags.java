package dev.paddock.cache;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.DatabindContext;
import tools.jackson.databind.DefaultTyping;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.jsontype.BasicPolymorphicTypeValidator;
import tools.jackson.databind.jsontype.NamedType;
import tools.jackson.databind.jsontype.PolymorphicTypeValidator;
import tools.jackson.databind.jsontype.TypeIdResolver;
import tools.jackson.databind.jsontype.impl.DefaultTypeResolverBuilder;
import tools.jackson.databind.jsontype.impl.TypeIdResolverBase;

/**
 * Keeps the class of what is declared only as {@code Object} or {@code Number}, so that {@code 1L} does not come back
 * as an {@code Integer}. The tags come from a fixed list: no class is ever loaded by a name from the store.
 */
final class TypeTags extends DefaultTypeResolverBuilder {
    private static final long serialVersionUID = 1L;

    private static final List<Class<?>> TAGGED = List.of(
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
            byte[].class,
            UUID.class,
            Instant.class,
            Duration.class,
            LocalDate.class,
            LocalTime.class,
            LocalDateTime.class,
            OffsetDateTime.class,
            ZonedDateTime.class,
            List.class,
            Set.class,
            Map.class);

    TypeTags() {
        super(
                BasicPolymorphicTypeValidator.builder().build(),
                DefaultTyping.JAVA_LANG_OBJECT,
                JsonTypeInfo.As.WRAPPER_ARRAY);
    }

    @Override
    public TypeTags withDefaultImpl(Class<?> ignored) {
        return this;
    }

    @Override
    public boolean useForType(JavaType type) {
        return type.isJavaLangObject() || type.hasRawClass(Number.class);
    }

    @Override
    protected TypeIdResolver idResolver(
            DatabindContext context,
            JavaType base,
            PolymorphicTypeValidator validator,
            Collection<NamedType> subtypes,
            boolean forWriting,
            boolean forReading) {
        return new Resolver(base);
    }

    private static final class Resolver extends TypeIdResolverBase {
        private static final long serialVersionUID = 1L;

        Resolver(JavaType base) {
            super(base);
        }

        @Override
        public String idFromValue(DatabindContext context, Object value) {
            return idFromValueAndType(context, value, value.getClass());
        }

        @Override
        public String idFromValueAndType(DatabindContext context, @Nullable Object value, Class<?> type) {
            boolean keysAreText =
                    !(value instanceof Map<?, ?> map) || map.keySet().stream().allMatch(String.class::isInstance);
            for (Class<?> tagged : TAGGED) {
                if (keysAreText && tagged.isAssignableFrom(type)) {
                    return tagged.getSimpleName();
                }
            }
            throw new IllegalArgumentException("a " + type.getName() + " is declared only as "
                    + _baseType.getRawClass().getSimpleName() + ", so its class would be lost");
        }

        @Override
        public JavaType typeFromId(DatabindContext context, String tag) {
            for (Class<?> tagged : TAGGED) {
                if (tagged.getSimpleName().equals(tag)) {
                    return context.constructType(tagged);
                }
            }
            throw new IllegalArgumentException("Unknown type tag " + Checks.quote(tag));
        }

        @Override
        public JsonTypeInfo.Id getMechanism() {
            return JsonTypeInfo.Id.CUSTOM;
        }
    }
}
