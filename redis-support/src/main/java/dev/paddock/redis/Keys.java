package dev.paddock.redis;

import io.lettuce.core.cluster.SlotHash;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

/** The parts of key names. All of this is stored format: none of it may change. */
public final class Keys {
    private static final int TAG_COUNT = 32;
    private static final int SLOTS_PER_TAG = SlotHash.SLOT_COUNT / TAG_COUNT;
    private static final HexFormat HEX = HexFormat.of().withUpperCase();
    private static final String RESERVED = "%:{}*?[]\\";

    /** One hash tag, braces included, for each equal range of slots: the lowest number that falls in it. */
    static final List<String> TAGS =
            IntStream.range(0, TAG_COUNT).mapToObj(Keys::tagOfRange).toList();

    private Keys() {}

    public static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    public static byte[] bytes(long number) {
        return bytes(Long.toString(number));
    }

    /**
     * Makes any text one segment of a key or channel: colons, braces, glob characters, percent signs, spaces and control
     * characters become {@code %XX}, and a lone surrogate {@code %uXXXX}. Distinct texts stay distinct in UTF-8.
     */
    public static String escape(String text) {
        if (text.codePoints().noneMatch(Keys::needsEscape)) {
            return text;
        }
        StringBuilder escaped = new StringBuilder();
        text.codePoints().forEach(point -> {
            if (needsEscape(point)) {
                escaped.append(
                        point > 0xFF ? "%u" + HEX.toHexDigits((char) point) : "%" + HEX.toHexDigits((byte) point));
            } else {
                escaped.appendCodePoint(point);
            }
        });
        return escaped.toString();
    }

    static int tagIndex(byte[] name) {
        CRC32 crc = new CRC32();
        crc.update(name);
        return (int) (crc.getValue() % TAG_COUNT);
    }

    private static boolean needsEscape(int point) {
        return point <= ' ' || point == 0x7F || RESERVED.indexOf(point) >= 0 || (point >= 0xD800 && point <= 0xDFFF);
    }

    private static String tagOfRange(int range) {
        int number = 0;
        while (SlotHash.getSlot(bytes(number)) / SLOTS_PER_TAG != range) {
            number++;
        }
        return "{" + number + "}";
    }
}
