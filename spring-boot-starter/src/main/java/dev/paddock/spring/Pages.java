package dev.paddock.spring;

import com.fasterxml.jackson.annotation.JsonFormat;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Slice;
import org.springframework.data.domain.SliceImpl;
import org.springframework.data.domain.Sort;
import org.springframework.util.Assert;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsonFormatVisitors.JsonFormatVisitorWrapper;
import tools.jackson.databind.module.SimpleDeserializers;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.module.SimpleSerializers;
import tools.jackson.databind.type.TypeFactory;

/** Lets Spring Data's pages and slices make the round trip, as a {@link Stored} of their declared element type. */
final class Pages {
    private static final Set<Class<?>> TYPES = Set.of(Page.class, PageImpl.class, Slice.class, SliceImpl.class);

    private Pages() {}

    static JsonMapper addTo(JsonMapper mapper) {
        SimpleModule module = new SimpleModule("paddock-pages");
        module.setSerializers(new Writers());
        module.setDeserializers(new Readers());
        // Displaces the mix-in with which Spring Data writes pages for the web.
        module.setMixInAnnotation(PageImpl.class, Pages.class);
        return mapper.rebuild().addModule(module).build();
    }

    private static JavaType stored(JavaType slice, TypeFactory types) {
        return types.constructParametricType(Stored.class, slice.containedTypeOrUnknown(0));
    }

    /** {@code size} is null if unpaged; {@code total} is null for a slice. */
    record Stored<T>(
            List<T> content,
            int number,
            @Nullable Integer size,
            List<Order> sort,
            @Nullable Long total,
            boolean more) {
        static <T> Stored<T> of(Slice<T> slice) {
            Pageable request = slice.getPageable();
            Assert.isTrue(
                    request.isUnpaged() || request.getOffset() == (long) slice.getNumber() * slice.getSize(),
                    "Its offset is no multiple of its size, so it would come back as another page");
            return new Stored<>(
                    slice.getContent(),
                    slice.getNumber(),
                    request.isPaged() ? slice.getSize() : null,
                    slice.getSort().stream()
                            .map(by -> new Order(
                                    by.getDirection(), by.getProperty(), by.isIgnoreCase(), by.getNullHandling()))
                            .toList(),
                    slice instanceof Page<T> page ? page.getTotalElements() : null,
                    slice.hasNext());
        }

        Slice<T> restore() {
            Sort order = Sort.by(sort.stream()
                    .map(by -> new Sort.Order(by.direction, by.property, by.ignoreCase, by.nulls))
                    .toList());
            Pageable request = size == null ? Pageable.unpaged(order) : PageRequest.of(number, size, order);
            return total == null ? new SliceImpl<>(content, request, more) : new PageImpl<>(content, request, total);
        }
    }

    record Order(Sort.Direction direction, String property, boolean ignoreCase, Sort.NullHandling nulls) {}

    @SuppressWarnings("serial")
    private static final class Writers extends SimpleSerializers {
        @Override
        public @Nullable ValueSerializer<?> findSerializer(
                SerializationConfig config, JavaType type, BeanDescription.Supplier bean, JsonFormat.Value format) {
            if (!TYPES.contains(type.getRawClass())) {
                return null;
            }
            JavaType stored = stored(type, config.getTypeFactory());
            return new ValueSerializer<Slice<?>>() {
                @Override
                public void serialize(Slice<?> slice, JsonGenerator json, SerializationContext context) {
                    context.findValueSerializer(stored).serialize(Stored.of(slice), json, context);
                }

                /** Shows the elements' shape, so that an entry written before their class changed is a miss. */
                @Override
                public void acceptJsonFormatVisitor(JsonFormatVisitorWrapper visitor, JavaType declared) {
                    visitor.getContext().findValueSerializer(stored).acceptJsonFormatVisitor(visitor, stored);
                }
            };
        }
    }

    @SuppressWarnings("serial")
    private static final class Readers extends SimpleDeserializers {
        @Override
        public @Nullable ValueDeserializer<?> findBeanDeserializer(
                JavaType type, DeserializationConfig config, BeanDescription.Supplier bean) {
            if (!TYPES.contains(type.getRawClass())) {
                return null;
            }
            JavaType stored = stored(type, config.getTypeFactory());
            return new ValueDeserializer<Slice<?>>() {
                @Override
                public Slice<?> deserialize(JsonParser json, DeserializationContext context) {
                    return context.<Stored<?>>readValue(json, stored).restore();
                }
            };
        }
    }
}
