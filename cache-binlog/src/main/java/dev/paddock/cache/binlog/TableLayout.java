package dev.paddock.cache.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.TableMapEventMetadata;
import com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import dev.paddock.cache.binlog.ChangeEvent.RowChange;
import java.io.IOException;
import java.io.Serializable;
import java.math.BigInteger;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.PrimitiveIterator;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A table's columns as the log described them just before its rows, so a later ALTER cannot shift them. It decodes
 * those rows, and converts a value only when a key asks for it.
 */
final class TableLayout {
    private final Map<String, Column> columns = new HashMap<>();
    private final Cells cells;

    private record Column(int index, UnaryOperator<Object> convert) {}

    enum Operation {
        INSERT,
        UPDATE,
        DELETE
    }

    /** Throws if the table's rows cannot be read for certain. */
    TableLayout(TableMapEventData table, Map<String, String> charsets, boolean mariaDb) throws IOException {
        TableMapEventMetadata metadata = table.getEventMetadata();
        if (metadata == null || metadata.getColumnNames() == null) {
            throw new IOException("it has no column names: set binlog_row_metadata=FULL");
        }
        cells = new Cells(table);
        Supplier<String> textCharsets =
                charsetsInOrder(metadata.getDefaultCharset(), metadata.getColumnCharsets(), charsets);
        Supplier<String> labelCharsets = charsetsInOrder(
                metadata.getEnumAndSetDefaultCharset(), metadata.getEnumAndSetColumnCharsets(), charsets);
        int enums = 0;
        for (int i = 0; i < table.getColumnTypes().length; i++) {
            int meta = table.getColumnMetadata()[i];
            ColumnType type = ColumnType.byCode(table.getColumnTypes()[i] & 0xFF);
            if (type == ColumnType.STRING) {
                type = ColumnType.byCode(meta >> 8 | 0x30); // CHAR, ENUM and SET share one code.
            }
            if (mariaDb
                    && List.of(ColumnType.TIME, ColumnType.DATETIME, ColumnType.TIMESTAMP)
                            .contains(type)) {
                throw new IOException(
                        "its time columns have the old format, of unknown width: run ALTER TABLE ... FORCE");
            }
            boolean unsigned =
                    metadata.getSignedness() != null && metadata.getSignedness().get(i);
            String charset = switch (type) {
                case STRING, VARCHAR, VAR_STRING, BLOB, VECTOR -> textCharsets.get();
                case GEOMETRY -> mariaDb ? textCharsets.get() : "";
                case ENUM, SET -> labelCharsets.get();
                default -> "";
            };
            Cell unusable = Cell.ofType(type.name());
            UnaryOperator<Object> convert = switch (type) {
                case TINY -> integer(unsigned, 8);
                case SHORT -> integer(unsigned, 16);
                case INT24 -> integer(unsigned, 24);
                case LONG -> integer(unsigned, 32);
                case LONGLONG -> integer(unsigned, 64);
                case YEAR -> year -> year.equals(1900) ? 0L : ((Number) year).longValue();
                case NEWDECIMAL -> value -> value;
                case DATE -> packed -> date((Integer) packed);
                case DATETIME_V2 -> packed -> dateTime((byte[]) packed);
                case ENUM -> label(metadata.getEnumStrValues().get(enums++), charset);
                case STRING -> text(charset, meta & 0xFF);
                case VARCHAR, VAR_STRING, BLOB -> text(charset, 0);
                default -> value -> unusable;
            };
            columns.put(metadata.getColumnNames().get(i).toLowerCase(Locale.ROOT), new Column(i, convert));
        }
    }

    /** Reads the rest of a rows event, from its count of columns on. */
    List<RowChange> read(ByteArrayInputStream in, Operation operation) throws IOException {
        int width = in.readPackedInteger();
        BitSet first = in.readBitSet(width, true);
        BitSet second = operation == Operation.UPDATE ? in.readBitSet(width, true) : first;
        if (first.isEmpty()) {
            throw new IOException("it has no columns: set binlog_row_image=FULL");
        }
        List<RowChange> rows = new ArrayList<>();
        while (in.available() > 0) {
            Row row = row(in, first);
            rows.add(
                    switch (operation) {
                        case INSERT -> new RowChange(null, row);
                        case DELETE -> new RowChange(row, null);
                        // A minimal image leaves out what did not change.
                        case UPDATE -> new RowChange(row, row(in, second).orElse(row));
                    });
        }
        return rows;
    }

    private Row row(ByteArrayInputStream in, BitSet included) throws IOException {
        Serializable[] values = cells.row(included, in);
        return new Row(name -> cell(name, included, values));
    }

    private @Nullable Object cell(String name, BitSet included, Serializable[] values) {
        Column column = columns.get(name.toLowerCase(Locale.ROOT));
        if (column == null || !included.get(column.index)) {
            return Cell.MISSING;
        }
        boolean full = values.length == columns.size();
        Object value =
                values[full ? column.index : included.get(0, column.index).cardinality()];
        return value == null ? null : column.convert.apply(value);
    }

    private static UnaryOperator<Object> integer(boolean unsigned, int bits) {
        return unsigned
                ? value -> Cell.unsigned(((Number) value).longValue(), bits)
                : value -> ((Number) value).longValue();
    }

    /** Character sets are listed for the columns that have one: either all, or the usual one and the exceptions. */
    private static Supplier<String> charsetsInOrder(
            TableMapEventMetadata.@Nullable DefaultCharset usual, List<Integer> each, Map<String, String> names) {
        PrimitiveIterator.OfInt indexes = IntStream.iterate(0, i -> i + 1).iterator();
        return () -> {
            int index = indexes.nextInt();
            int collation = usual == null
                    ? each.get(index)
                    : Objects.requireNonNullElse(usual.getCharsetCollations(), Map.<Integer, Integer>of())
                            .getOrDefault(index, usual.getDefaultCharsetCollation());
            return names.getOrDefault(Integer.toString(collation), "");
        };
    }

    /** The log drops the zeros that pad a BINARY, which a query returns. */
    private static UnaryOperator<Object> text(String charset, int paddedLength) {
        return charset.equals("binary")
                ? value -> Arrays.copyOf((byte[]) value, Math.max(((byte[]) value).length, paddedLength))
                : value -> ColumnText.decode((byte[]) value, charset);
    }

    /** The connector reads labels as UTF-8, whatever the column's character set. */
    private static UnaryOperator<Object> label(String[] labels, String charset) {
        return value -> {
            String label = value.equals(0) ? "" : labels[(Integer) value - 1];
            return charset.startsWith("utf8") || label.equals(ColumnText.decode(label.getBytes(UTF_8), charset))
                    ? label
                    : new Cell.Unusable("is an ENUM whose labels are not UTF-8: convert the column to utf8mb4");
        };
    }

    private static LocalDate date(int packed) {
        return LocalDate.of(packed >> 9, packed >> 5 & 15, packed & 31);
    }

    /** Forty bits of sign, year * 13 + month, day, hour, minute and second; then two digits of fraction a byte. */
    private static Object dateTime(byte[] bytes) {
        long packed = new BigInteger(1, bytes, 0, 5).longValue();
        int months = (int) (packed >> 22 & 0x1FFFF);
        int fraction = new BigInteger(1, bytes, 5, bytes.length - 5).intValue();
        return LocalDate.of(months / 13, months % 13, (int) (packed >> 17 & 31))
                .atTime((int) (packed >> 12 & 31), (int) (packed >> 6 & 63), (int) (packed & 63))
                .plusNanos(fraction * (long) Math.pow(10, 9 - 2 * (bytes.length - 5)));
    }

    /** The connector's row reader, told to leave alone what it would decode with loss: text and dates. */
    private static final class Cells extends AbstractRowsEventDataDeserializer<EventData> {
        Cells(TableMapEventData table) {
            super(Map.of(0L, table));
        }

        Serializable[] row(BitSet included, ByteArrayInputStream in) throws IOException {
            return deserializeRow(0, included, in);
        }

        @Override
        public EventData deserialize(ByteArrayInputStream in) {
            throw new UnsupportedOperationException("Rows are read one by one");
        }

        @Override
        protected Serializable deserializeString(int maxLength, ByteArrayInputStream in) throws IOException {
            return in.read(in.readInteger(maxLength < 256 ? 1 : 2));
        }

        @Override
        protected Serializable deserializeVarString(int maxLength, ByteArrayInputStream in) throws IOException {
            return deserializeString(maxLength, in);
        }

        @Override
        protected Serializable deserializeDate(ByteArrayInputStream in) throws IOException {
            return in.readInteger(3);
        }

        @Override
        protected Serializable deserializeDatetimeV2(int digits, ByteArrayInputStream in) throws IOException {
            return in.read(5 + (digits + 1) / 2);
        }
    }
}
