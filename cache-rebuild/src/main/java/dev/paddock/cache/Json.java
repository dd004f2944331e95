package dev.paddock.cache;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.AnnotationIntrospector;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.cfg.MapperBuilder;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotationIntrospectorPair;
import tools.jackson.databind.jsonFormatVisitors.JsonFormatVisitorWrapper;
import tools.jackson.databind.jsonFormatVisitors.JsonObjectFormatVisitor;
import tools.jackson.databind.module.SimpleModule;

/** Sets Jackson up for round trips, and describes the shape of what it writes. */
final class Json {
    private static final int MAX_SHAPE_DEPTH = 64;

    private Json() {}

    /** A copy of the mapper, without the settings that suit an API but would change a value on its way back. */
    static ObjectMapper lossless(ObjectMapper given) {
        MapperBuilder<?, ?> builder = given.rebuild();
        builder.disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .disable(DeserializationFeature.ACCEPT_EMPTY_STRING_AS_NULL_OBJECT)
                .disable(SerializationFeature.INDENT_OUTPUT)
                .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
                .disable(DateTimeFeature.WRITE_DATES_WITH_CONTEXT_TIME_ZONE)
                .disable(DateTimeFeature.WRITE_DATES_AS_TIMESTAMPS)
                .disable(EnumFeature.WRITE_ENUMS_USING_TO_STRING, EnumFeature.READ_ENUMS_USING_TO_STRING)
                .disable(EnumFeature.WRITE_ENUMS_USING_INDEX, EnumFeature.WRITE_ENUM_KEYS_USING_INDEX)
                .annotationIntrospector(new WithoutPresentation(builder.annotationIntrospector()))
                .enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
                .enable(MapperFeature.ALLOW_FINAL_FIELDS_AS_MUTATORS)
                .defaultDateFormat(tools.jackson.databind.util.StdDateFormat.instance)
                .changeDefaultVisibility(checker -> checker.withFieldVisibility(Visibility.ANY))
                .changeDefaultPropertyInclusion(inclusion ->
                        JsonInclude.Value.construct(JsonInclude.Include.ALWAYS, JsonInclude.Include.ALWAYS))
                .addModule(new SimpleModule("paddock").addAbstractTypeMapping(Set.class, LinkedHashSet.class));
        if (given.serializationConfig().getDefaultTyper(given.constructType(Object.class)) == null) {
            builder.setDefaultTyping(new TypeTags());
        }
        return builder.build();
    }

    /** Passes over the annotations that round a date, omit a null or an empty value, or keep a property from being read. */
    private static final class WithoutPresentation extends AnnotationIntrospectorPair {
        private static final long serialVersionUID = 1L;

        WithoutPresentation(AnnotationIntrospector given) {
            super(given, AnnotationIntrospector.nopInstance());
        }

        @Override
        public JsonFormat.@Nullable Value findFormat(MapperConfig<?> config, Annotated annotated) {
            return null;
        }

        @Override
        public JsonInclude.Value findPropertyInclusion(MapperConfig<?> config, Annotated annotated) {
            return JsonInclude.Value.empty();
        }

        @Override
        public JsonProperty.@Nullable Access findPropertyAccess(MapperConfig<?> config, Annotated annotated) {
            JsonProperty.Access access = super.findPropertyAccess(config, annotated);
            return access == JsonProperty.Access.READ_ONLY ? JsonProperty.Access.AUTO : access;
        }
    }

    /** The names and types of every property that values of this type can have, at any depth. */
    static String shape(ObjectMapper mapper, JavaType type) {
        StringBuilder shape = new StringBuilder();
        describe(mapper, type, new ArrayList<>(), 0, shape);
        return shape.toString();
    }

    private static void describe(ObjectMapper mapper, JavaType type, List<JavaType> seen, int depth, StringBuilder to) {
        Class<?> raw = type.getRawClass();
        if (seen.contains(type) || depth > MAX_SHAPE_DEPTH) {
            to.append('^').append(seen.indexOf(type));
        } else if (type.isContainerType() || type.isReferenceType()) {
            to.append(type.isMapLikeType() ? "map<" : type.isReferenceType() ? "optional<" : "list<");
            if (type.isMapLikeType()) {
                describe(mapper, type.getKeyType(), seen, depth + 1, to);
                to.append(',');
            }
            describe(mapper, type.getContentType(), seen, depth + 1, to);
            to.append('>');
        } else if (raw.isEnum()) {
            to.append("enum");
        } else if (raw.isPrimitive() || raw.getName().startsWith("java.")) {
            to.append(raw.getName());
        } else {
            seen.add(type);
            Map<String, JavaType> parts = parts(mapper, type);
            to.append(parts.isEmpty() ? raw.getSimpleName() : "").append('{');
            parts.forEach((name, part) -> {
                to.append(name).append(':');
                describe(mapper, part, seen, depth + 1, to);
                to.append(';');
            });
            to.append('}');
        }
    }

    /** Properties and known subtypes, by name. */
    private static Map<String, JavaType> parts(ObjectMapper mapper, JavaType type) {
        Map<String, JavaType> parts = new TreeMap<>();
        mapper.acceptJsonFormatVisitor(type, new JsonFormatVisitorWrapper.Base() {
            @Override
            public JsonObjectFormatVisitor expectObjectFormat(JavaType visited) {
                return new JsonObjectFormatVisitor.Base(getContext()) {
                    @Override
                    public void property(BeanProperty property) {
                        parts.put(property.getName(), property.getType());
                    }

                    @Override
                    public void optionalProperty(BeanProperty property) {
                        property(property);
                    }
                };
            }
        });
        Class<?> raw = type.getRawClass();
        Set<Class<?>> subtypes = new HashSet<>(raw.isSealed() ? List.of(raw.getPermittedSubclasses()) : List.of());
        JsonSubTypes listed = raw.getAnnotation(JsonSubTypes.class);
        if (listed != null) {
            List.of(listed.value()).forEach(subtype -> subtypes.add(subtype.value()));
        }
        subtypes.forEach(subtype -> parts.put("<" + subtype.getSimpleName(), mapper.constructType(subtype)));
        return parts;
    }
}
