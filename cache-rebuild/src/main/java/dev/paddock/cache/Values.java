package dev.paddock.cache;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;

/** Encodes and decodes the values of one cache. */
final class Values<V> {
    /** The fingerprint of the layout. An entry with another one is a miss, never a half-filled object. */
    final long format;

    private final String subject;
    private final Encoder<V> encoder;
    private final Decoder<V> decoder;
    private final boolean ownCodec;

    Values(Settings<?, V> settings, Supplier<ObjectMapper> mappers) {
        subject = settings.subject();
        Codec<V> codec = settings.codec;
        ownCodec = codec != null;
        if (codec != null) {
            format = fingerprint("codec " + codec.format());
            encoder = codec::encode;
            decoder = (bytes, from) -> codec.decode(Arrays.copyOfRange(bytes, from, bytes.length));
        } else {
            ObjectMapper mapper = mappers.get();
            JavaType type = mapper.constructType(settings.valueType);
            ObjectWriter writer = mapper.writerFor(type);
            ObjectReader reader = mapper.readerFor(type);
            format = fingerprint("json " + Json.shape(mapper, type));
            encoder = writer::writeValueAsBytes;
            decoder = (bytes, from) -> reader.readValue(bytes, from, bytes.length - from);
        }
    }

    private static long fingerprint(String layout) {
        return ByteBuffer.wrap(Digests.sha256(layout)).getLong();
    }

    /** The body of an entry; null is an absence. JSON is decoded again, so that nothing is cached that would differ. */
    byte[] encode(@Nullable V value, long loadNanos) {
        if (value == null) {
            return Entry.body(format, loadNanos, true, Op.EMPTY);
        }
        try {
            byte[] data = encoder.encode(value);
            if (!ownCodec) {
                RoundTrip.check(value, decode(data, 0));
            }
            return Entry.body(format, loadNanos, false, data);
        } catch (Exception e) {
            throw new CacheException(
                    subject + " cannot cache a " + value.getClass().getName() + ". Declare its exact type, make it a"
                            + " record or annotate it for Jackson, or call codec(...). " + e.getMessage(),
                    e);
        }
    }

    /** A new object for the entry, or null for an absence. */
    @Nullable
    V decode(Entry entry) throws Exception {
        return entry.isAbsence() ? null : decode(entry.bytes, entry.bodyOffset + Entry.DATA_OFFSET);
    }

    private V decode(byte[] bytes, int from) throws Exception {
        return Checks.notNull(decoder.decode(bytes, from), "A decoded value");
    }

    private interface Encoder<V> {
        byte[] encode(V value) throws Exception;
    }

    private interface Decoder<V> {
        V decode(byte[] bytes, int from) throws Exception;
    }
}
