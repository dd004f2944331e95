package dev.paddock.cache.binlog;

import java.math.BigDecimal;

/**
 * What a source puts in a {@link Row}. A known value is null, a Long, a BigDecimal, a String, a byte[], a LocalDate or
 * a LocalDateTime. Anything less certain is one of these.
 */
sealed interface Cell {
    Unusable MISSING = new Unusable("is not in the row: check its name, and that the source logs full row images");

    /** A value that no key may be made of. The reason continues "Column 'x' ...". */
    record Unusable(String reason) implements Cell {}

    /** A JSON string without a schema: text, a number, or bytes in Base64. */
    record LooseText(String text) implements Cell {}

    /** A JSON integer: it may be days since 1970 or, if negative, a BIGINT UNSIGNED that overflowed. */
    record LooseInteger(long value) implements Cell {}

    /** A JSON fraction, which may have lost digits and scale by passing through a double. */
    record LooseFraction(BigDecimal value) implements Cell {}

    static Unusable ofType(String type) {
        return new Unusable("has the type " + type + ", which cannot be a key");
    }

    /** Reads the low bits as an unsigned number. */
    static Object unsigned(long value, int bits) {
        if (bits < Long.SIZE) {
            return value & ((1L << bits) - 1);
        }
        return value >= 0 ? (Object) value : new BigDecimal(Long.toUnsignedString(value));
    }
}
