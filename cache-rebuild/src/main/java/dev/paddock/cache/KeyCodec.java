package dev.paddock.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Date;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Turns keys into text that is the same in every process and release, and does not depend on the declared key type.
 * Equal numbers of any class are one key. The grammar is in {@code docs/formats.md}.
 */
final class KeyCodec<K> {
    private static final int MAX_DEPTH = 32;
    private static final Set<String> LITERALS = Set.of("null", "true", "false");

    private final String subject;
    private final Class<?> type;
    private final @Nullable Function<? super K, ?> encoder;

    /** Whether keys are immutable and can be recovered from their text, so that a near hit need not encode. */
    private final boolean ownIdentity;

    KeyCodec(String subject, Class<K> declared, @Nullable Function<? super K, ?> encoder) {
        this.subject = subject;
        this.type = MethodType.methodType(declared).wrap().returnType();
        this.encoder = encoder;
        this.ownIdentity = encoder == null
                && Set.of(Long.class, Integer.class, String.class, UUID.class).contains(type);
    }

    /** What stands for the key in memory: itself, or else its text. */
    Object identity(K key) {
        return ownIdentity && key != null ? key : encode(key);
    }

    /** The text of a key whose {@link #identity} is known. */
    String text(K key, Object identity) {
        return ownIdentity ? encode(key) : (String) identity;
    }

    /** The identity of the key with this text, or null if no key of the declared type has it. */
    @Nullable
    Object identityOf(String text) {
        if (!ownIdentity) {
            return text;
        }
        String plain =
                text.startsWith("\"") ? text.substring(1, text.length() - 1).replace("\"\"", "\"") : text;
        try {
            if (type == Long.class) {
                return Long.valueOf(text);
            }
            if (type == Integer.class) {
                return Integer.valueOf(text);
            }
            return type == UUID.class ? UUID.fromString(plain) : plain;
        } catch (IllegalArgumentException ofAnotherType) {
            return null;
        }
    }

    /** Finds a key in a loader's map also where {@code equals} would not: another array, or 12.50 for 12.5. */
    <V> Function<K, @Nullable V> lookUpIn(Map<K, V> found) {
        if (ownIdentity) {
            return found::get;
        }
        Map<String, V> byText = new HashMap<>();
        found.forEach((key, value) -> byText.put(encode(key), value));
        return key -> byText.getOrDefault(encode(key), found.get(key));
    }

    String encode(K key) {
        if (key == null) {
            throw new NullPointerException(subject + " was given a null key");
        }
        if (!type.isInstance(key)) {
            throw refusal(
                    "its keys are " + type.getName() + ", not " + key.getClass().getName());
        }
        Object identifying = encoder == null ? key : encoder.apply(key);
        if (identifying instanceof Long || identifying instanceof Integer) {
            return identifying.toString();
        }
        String text = write(identifying, 0);
        if (text.codePoints().anyMatch(point -> point >= 0xD800 && point <= 0xDFFF)) {
            throw refusal("it has half of a surrogate pair, so it is not text");
        }
        if (text.length() * 3 > GuardedCache.MAX_KEY_BYTES) {
            checkLength(text.getBytes(UTF_8).length);
        }
        return text;
    }

    private String write(@Nullable Object part, int depth) {
        if (depth > MAX_DEPTH) {
            throw refusal("it is nested more than " + MAX_DEPTH + " deep");
        }
        if (part == null || part instanceof Boolean) {
            return String.valueOf(part);
        }
        if (part instanceof Number number) {
            return number(number);
        }
        String text = asText(part);
        if (text != null) {
            checkLength(text.length());
            boolean bare = depth == 0 && !text.isEmpty() && isAsciiLetter(text.charAt(0)) && !LITERALS.contains(text);
            return bare ? text : '"' + text.replace("\"", "\"\"") + '"';
        }
        if (part instanceof byte[] bytes) {
            checkLength(bytes.length);
            return "#" + HexFormat.of().formatHex(bytes);
        }
        if (part instanceof Optional<?> optional) {
            return "?" + write(optional.orElse(null), depth + 1);
        }
        if (part instanceof Map<?, ?> map) {
            return join("<", map.entrySet(), true, ">", depth);
        }
        if (part instanceof Map.Entry<?, ?> entry) {
            return write(entry.getKey(), depth + 1) + "=" + write(entry.getValue(), depth + 1);
        }
        if (part instanceof Set<?> set) {
            return join("{", set, true, "}", depth);
        }
        if (part instanceof Collection<?> list) {
            return join("[", list, false, "]", depth);
        }
        if (part.getClass().isArray()) {
            return join("[", elements(part), false, "]", depth);
        }
        if (part instanceof Record) {
            return join("(" + part.getClass().getName() + ":", components(part), false, ")", depth);
        }
        throw refusal(part.getClass().getName() + " has no stable encoding: use a record, or call keyEncoder(...)");
    }

    private static boolean isAsciiLetter(char first) {
        return first < 128 && Character.isLetter(first);
    }

    /** Only classes whose text is specified. */
    @SuppressWarnings("JavaUtilDate")
    private static @Nullable String asText(Object part) {
        if (part instanceof Enum<?> constant) {
            return constant.name();
        }
        if (part instanceof Class<?> named) {
            return named.getName();
        }
        if (part.getClass() == Date.class || part.getClass().getName().equals("java.sql.Timestamp")) {
            return ((Date) part).toInstant().toString();
        }
        boolean specified = part instanceof CharSequence
                || part instanceof Character
                || part instanceof UUID
                || part instanceof java.util.Locale
                || part instanceof java.util.Currency
                || part instanceof java.net.URI
                || (part instanceof Date && part.getClass().getPackageName().equals("java.sql"))
                || part.getClass().getPackageName().equals("java.time");
        return specified ? part.toString() : null;
    }

    private String number(Number number) {
        if (number instanceof Long || number instanceof Integer || number instanceof Short || number instanceof Byte) {
            return number.toString();
        }
        BigDecimal exact;
        if (number instanceof BigDecimal decimal) {
            exact = decimal;
        } else if (number instanceof BigInteger integer) {
            exact = new BigDecimal(integer);
        } else if ((number instanceof Double || number instanceof Float) && Double.isFinite(number.doubleValue())) {
            // The exact value, since the shortest decimal form differs between JDKs.
            exact = new BigDecimal(number.doubleValue());
        } else {
            throw refusal("only finite numbers of the JDK's classes can be part of a key");
        }
        checkLength(exact.unscaledValue().bitLength() / 4 + Math.abs((long) exact.scale()));
        return exact.stripTrailingZeros().toPlainString();
    }

    private String join(String open, Collection<?> parts, boolean sorted, String close, int depth) {
        List<String> written = new ArrayList<>();
        long length = 0;
        for (Object part : parts) {
            String text = write(part, depth + 1);
            length += text.length() + 1;
            checkLength(length);
            written.add(text);
        }
        if (sorted) {
            written.sort(null);
        }
        return open + String.join(",", written) + close;
    }

    private List<@Nullable Object> elements(Object array) {
        checkLength(Array.getLength(array));
        List<@Nullable Object> elements = new ArrayList<>();
        for (int i = 0; i < Array.getLength(array); i++) {
            elements.add(Array.get(array, i));
        }
        return elements;
    }

    private List<@Nullable Object> components(Object record) {
        List<@Nullable Object> components = new ArrayList<>();
        for (Method accessor : ACCESSORS.get(record.getClass())) {
            try {
                components.add(accessor.invoke(record));
            } catch (ReflectiveOperationException e) {
                throw new IllegalArgumentException(
                        subject + " cannot read " + accessor + ": open its package, or call keyEncoder(...)", e);
            }
        }
        return components;
    }

    private static final ClassValue<List<Method>> ACCESSORS = new ClassValue<>() {
        @Override
        protected List<Method> computeValue(Class<?> record) {
            List<Method> accessors = Lists.map(List.of(record.getRecordComponents()), RecordComponent::getAccessor);
            accessors.forEach(Method::trySetAccessible);
            return accessors;
        }
    };

    private void checkLength(long bytes) {
        if (bytes > GuardedCache.MAX_KEY_BYTES) {
            throw refusal("it is longer than " + GuardedCache.MAX_KEY_BYTES + " bytes: hash it with keyEncoder(...)");
        }
    }

    private IllegalArgumentException refusal(String why) {
        return new IllegalArgumentException(subject + " refuses a key, because " + why);
    }
}
