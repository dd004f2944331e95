package dev.paddock.cache.binlog;

import static dev.paddock.cache.binlog.JsonMessage.column;
import static dev.paddock.cache.binlog.JsonMessage.isAbsent;
import static dev.paddock.cache.binlog.JsonMessage.optionalText;

import dev.paddock.cache.binlog.ChangeEvent.RowChange;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** Parses the values of Debezium's change events, with or without their schema, of up to 16 MiB and 32 levels. */
public final class DebeziumJson {
    private static final JsonMessage JSON = new JsonMessage("Debezium");
    private static final LocalDateTime EPOCH = LocalDate.EPOCH.atStartOfDay();

    private DebeziumJson() {}

    /**
     * Parses one message. A tombstone (null), a heartbeat and a transaction marker change nothing.
     *
     * @throws MalformedMessageException if it is not a Debezium message, or is past a limit
     */
    public static ChangeEvent parse(@Nullable String message) {
        return message == null ? ChangeEvent.NOTHING : event(JSON.read(message));
    }

    /** Like {@link #parse(String)}, for a message as it comes off a queue. */
    public static ChangeEvent parse(byte @Nullable [] message) {
        return message == null ? ChangeEvent.NOTHING : event(JSON.read(message));
    }

    private static ChangeEvent event(JsonNode message) {
        boolean wrapped = message.has("payload") && message.size() == (message.has("schema") ? 2 : 1);
        JsonNode event = wrapped ? message.path("payload") : message;
        if (event.isNull() || isHeartbeat(event) || isTransactionMarker(event)) {
            return ChangeEvent.NOTHING;
        }
        if (!event.path("source").isObject()) {
            throw JSON.refuse("is not an object with a \"source\": pass one event's value at a time, and do not flatten"
                    + " it with ExtractNewRecordState");
        }
        if (!event.has("op") && event.has("ddl")) {
            return ChangeEvent.of(Reach.statement("", optionalText(event, "ddl")));
        }
        String op = JSON.text(event, "op").toLowerCase(Locale.ROOT);
        if (op.equals("m")) {
            return ChangeEvent.NOTHING;
        }
        List<TableName> table = table(event.path("source"));
        Row before = row(event, "before", message.path("schema"));
        Row after = row(event, "after", message.path("schema"));
        boolean complete = switch (op) {
            case "c", "r" -> after != null;
            case "u" -> before != null && after != null;
            case "d" -> before != null;
            default -> false;
        };
        if (!complete) {
            return ChangeEvent.of(
                    Reach.tables(table, op.equals("t") ? "TRUNCATE" : "a Debezium event without its rows"));
        }
        return ChangeEvent.of(
                table, List.of(new RowChange(before, before == null || after == null ? after : after.orElse(before))));
    }

    private static boolean isHeartbeat(JsonNode event) {
        return event.size() == 1 && event.has("ts_ms");
    }

    private static boolean isTransactionMarker(JsonNode event) {
        return event.has("event_count") && List.of("BEGIN", "END").contains(optionalText(event, "status"));
    }

    /** Where a database has schemas, a table goes by either. */
    private static List<TableName> table(JsonNode source) {
        String table = JSON.text(source, "table");
        return Stream.of(JSON.text(source, "db"), optionalText(source, "schema"))
                .filter(owner -> !owner.isEmpty())
                .map(owner -> new TableName(owner, table))
                .distinct()
                .toList();
    }

    private static @Nullable Row row(JsonNode event, String image, JsonNode schema) {
        JsonNode values = event.path(image);
        if (isAbsent(values)) {
            return null;
        }
        if (!values.isObject()) {
            throw JSON.refuse("has something other than a row in \"" + image + "\"");
        }
        // Unless its replica identity is FULL, PostgreSQL gives null for the old value of a column outside the key.
        boolean nullMayHide = image.equals("before")
                && optionalText(event.path("source"), "connector").equalsIgnoreCase("postgresql");
        JsonNode types = field(schema, image);
        return new Row(name -> {
            JsonNode value = column(values, name);
            if (isAbsent(value)) {
                return value.isNull() && !nullMayHide ? null : Cell.MISSING;
            }
            JsonNode type = field(types, name);
            return value.isString() && isPlaceholder(value.stringValue())
                    ? Cell.MISSING
                    : type.isMissingNode() ? loose(value) : typed(value, type);
        });
    }

    /** What stands for a large value that the database did not log: as text, and in Base64. */
    private static boolean isPlaceholder(String text) {
        return text.equals("__debezium_unavailable_value") || text.equals("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==");
    }

    private static JsonNode field(JsonNode struct, String name) {
        return struct.path("fields")
                .valueStream()
                .filter(field -> optionalText(field, "field").equalsIgnoreCase(name))
                .findFirst()
                .orElse(MissingNode.getInstance());
    }

    private static Object loose(JsonNode value) {
        if (value.isString()) {
            return new Cell.LooseText(value.stringValue());
        }
        if (value.isIntegralNumber()) {
            return value.canConvertToLong() ? new Cell.LooseInteger(value.longValue()) : value.decimalValue();
        }
        return value.isNumber()
                ? new Cell.LooseFraction(value.decimalValue())
                : Cell.ofType(value.getNodeType().name().toLowerCase(Locale.ROOT));
    }

    private static Object typed(JsonNode value, JsonNode type) {
        String meaning = optionalText(type, "name");
        return switch (meaning) {
            case "" ->
                switch (optionalText(type, "type")) {
                    case "string" -> value.stringValue();
                    case "bytes" -> bytes(value);
                    case "int8", "int16", "int32" -> value.longValue();
                    default -> loose(value);
                };
            case "org.apache.kafka.connect.data.Decimal" ->
                decimal(
                        value,
                        Integer.parseInt(type.path("parameters").path("scale").asString()));
            case "io.debezium.data.VariableScaleDecimal" ->
                decimal(value.path("value"), value.path("scale").intValue());
            case "io.debezium.data.Enum", "io.debezium.data.Uuid" -> value.stringValue();
            case "io.debezium.time.Year" -> value.longValue();
            case "io.debezium.time.Date", "org.apache.kafka.connect.data.Date" ->
                LocalDate.ofEpochDay(value.longValue());
            case "io.debezium.time.Timestamp" -> EPOCH.plus(value.longValue(), ChronoUnit.MILLIS);
            case "io.debezium.time.MicroTimestamp" -> EPOCH.plus(value.longValue(), ChronoUnit.MICROS);
            default -> Cell.ofType(meaning.replaceAll("[^\\w.]", "?"));
        };
    }

    private static BigDecimal decimal(JsonNode value, int scale) {
        BigDecimal number =
                value.isNumber() ? value.decimalValue() : new BigDecimal(new BigInteger(bytes(value)), scale);
        if (Math.abs((long) scale) > 100 || Math.abs((long) number.scale()) > 100) {
            throw new IllegalArgumentException("The scale is out of range");
        }
        return number.setScale(scale);
    }

    private static byte[] bytes(JsonNode value) {
        return Base64.getDecoder().decode(value.stringValue());
    }
}
