package dev.paddock.cache.binlog;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A row as it was before or after a change. Each getter gives the same value from the binary log, Canal and Debezium,
 * or null for SQL NULL. Column names ignore case.
 *
 * <p>A getter throws {@link IllegalArgumentException} if the column is missing, has another type, or its value is in
 * doubt. {@link ChangeInvalidator} then clears the cache.
 */
public final class Row {
    private static final int MAX_DIGITS = 100;
    private static final int EXACT_DOUBLE_DIGITS = 15;
    private static final Map<Class<?>, BiFunction<Row, String, @Nullable Object>> GETTERS = Map.ofEntries(
            Map.entry(Long.class, Row::getLong),
            Map.entry(Integer.class, Row::getInt),
            Map.entry(BigInteger.class, Row::getBigInteger),
            Map.entry(BigDecimal.class, Row::getDecimal),
            Map.entry(String.class, Row::getString),
            Map.entry(byte[].class, Row::getBytes),
            Map.entry(UUID.class, Row::getUuid),
            Map.entry(LocalDate.class, Row::getDate),
            Map.entry(LocalDateTime.class, Row::getDateTime));

    private final Function<String, @Nullable Object> cells;

    /** Wraps a function from a column's name to its {@link Cell}. */
    Row(Function<String, @Nullable Object> cells) {
        this.cells = cells;
    }

    /** A whole number. A BIGINT UNSIGNED above {@link Long#MAX_VALUE} wraps, as in {@link Long#parseUnsignedLong}. */
    public @Nullable Long getLong(String column) {
        return read(column, "a long", Row::toLong);
    }

    /** A whole number that fits an int. */
    public @Nullable Integer getInt(String column) {
        return read(
                column,
                "an int",
                cell -> cell instanceof Cell.LooseInteger loose
                        ? Math.toIntExact(loose.value())
                        : toNumber(cell).intValueExact());
    }

    /** A whole number of any size. For a BIGINT UNSIGNED use {@link #getUnsigned}. */
    public @Nullable BigInteger getBigInteger(String column) {
        return read(column, "a whole number", cell -> toNumber(cell).toBigIntegerExact());
    }

    /** A BIGINT UNSIGNED, also from a source that lets it overflow. */
    public @Nullable BigInteger getUnsigned(String column) {
        return read(column, "an unsigned number", cell -> new BigInteger(Long.toUnsignedString(toLong(cell))));
    }

    /** A DECIMAL, without zeros at the end of its fraction. */
    public @Nullable BigDecimal getDecimal(String column) {
        return read(column, "a decimal", cell -> {
            BigDecimal number = toNumber(cell).stripTrailingZeros();
            return number.setScale(Math.max(0, number.scale()));
        });
    }

    /** Text, an ENUM's label, or a number as SQL prints it. For a binary column use {@link #getBytes}. */
    public @Nullable String getString(String column) {
        return read(column, "text", Row::toText);
    }

    /** A BINARY, VARBINARY or BLOB. */
    public byte @Nullable [] getBytes(String column) {
        return read(column, "bytes", Row::toBytes);
    }

    /** A UUID that is stored as text, in MariaDB's UUID type, or in 16 bytes with the most significant first. */
    public @Nullable UUID getUuid(String column) {
        return read(column, "a UUID", Row::toUuid);
    }

    /** A DATE. */
    public @Nullable LocalDate getDate(String column) {
        return read(
                column,
                "a date",
                cell -> cell instanceof Cell.LooseInteger days ? LocalDate.ofEpochDay(days.value()) : (LocalDate) cell);
    }

    /** A DATETIME. */
    public @Nullable LocalDateTime getDateTime(String column) {
        return read(column, "a date and time", LocalDateTime.class::cast);
    }

    /** The getter for keys of this class. */
    static <K> Function<Row, @Nullable K> getter(String column, Class<K> type) {
        BiFunction<Row, String, @Nullable Object> getter = GETTERS.get(type);
        if (getter == null) {
            throw new IllegalArgumentException("A column cannot be read as a key of " + type.getTypeName()
                    + ": give a function that builds the key, or use one of "
                    + GETTERS.keySet().stream()
                            .map(Class::getSimpleName)
                            .sorted()
                            .toList());
        }
        return row -> type.cast(getter.apply(row, column));
    }

    /** This row, with the columns that it lacks taken from the other. */
    Row orElse(Row other) {
        return new Row(column -> {
            Object cell = cells.apply(column);
            return Cell.MISSING.equals(cell) ? other.cells.apply(column) : cell;
        });
    }

    /** Whether the column is known to have one value in both rows. */
    boolean agrees(Row other, String column) {
        try {
            Object cell = cells.apply(column);
            return !(cell instanceof Cell.Unusable) && Objects.deepEquals(cell, other.cells.apply(column));
        } catch (RuntimeException unreadable) {
            return false;
        }
    }

    @SuppressWarnings("UnusedException") // Its message may quote the value, which is not for logs.
    private <T> @Nullable T read(String column, String wanted, Function<Object, T> convert) {
        String reason;
        try {
            Object cell = cells.apply(column);
            if (!(cell instanceof Cell.Unusable unusable)) {
                return cell == null ? null : convert.apply(cell);
            }
            reason = unusable.reason();
        } catch (RuntimeException e) {
            reason = "cannot be read as " + wanted + " for certain: use the getter for its type, and send Debezium's"
                    + " messages with their schema";
        }
        throw new IllegalArgumentException("Column '" + column + "' " + reason);
    }

    private static long toLong(Object cell) {
        if (cell instanceof Long number) {
            return number;
        }
        if (cell instanceof Cell.LooseInteger loose) {
            return loose.value();
        }
        BigInteger number = toNumber(cell).toBigIntegerExact();
        return number.signum() > 0 && number.bitLength() == Long.SIZE ? number.longValue() : number.longValueExact();
    }

    private static BigDecimal toNumber(Object cell) {
        if (cell instanceof Long number) {
            return BigDecimal.valueOf(number);
        }
        if (cell instanceof Cell.LooseInteger loose) {
            certain(loose.value() >= 0);
            return BigDecimal.valueOf(loose.value());
        }
        if (cell instanceof Cell.LooseFraction loose) {
            return within(EXACT_DOUBLE_DIGITS, loose.value().stripTrailingZeros());
        }
        return cell instanceof BigDecimal number ? within(MAX_DIGITS, number) : parseNumber(toText(cell));
    }

    static BigDecimal parseNumber(String text) {
        certain(text.length() <= MAX_DIGITS);
        return within(MAX_DIGITS, new BigDecimal(text));
    }

    /** Also keeps an exponent such as 1e999999999 from being written out. */
    private static BigDecimal within(int digits, BigDecimal number) {
        certain(number.precision() - Math.min(0L, number.scale()) <= digits && number.scale() <= MAX_DIGITS);
        return number;
    }

    private static String toText(Object cell) {
        if (cell instanceof Cell.LooseText loose) {
            return loose.text();
        }
        if (cell instanceof Long || cell instanceof BigDecimal || cell instanceof Cell.LooseInteger) {
            return toNumber(cell).toPlainString();
        }
        return (String) cell;
    }

    private static byte[] toBytes(Object cell) {
        if (cell instanceof Cell.LooseText loose) {
            certain(loose.text().length() % 4 == 0);
            return Base64.getDecoder().decode(loose.text());
        }
        return ((byte[]) cell).clone();
    }

    private static UUID toUuid(Object cell) {
        if (!(cell instanceof byte[]) && toText(cell).length() == 36) {
            return UUID.fromString(toText(cell));
        }
        ByteBuffer bytes = ByteBuffer.wrap(toBytes(cell));
        certain(bytes.remaining() == 16);
        return new UUID(bytes.getLong(), bytes.getLong());
    }

    private static void certain(boolean condition) {
        if (!condition) {
            throw new IllegalArgumentException("The value is in doubt");
        }
    }
}
