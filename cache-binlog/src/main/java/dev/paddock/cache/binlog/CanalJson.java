package dev.paddock.cache.binlog;

import static dev.paddock.cache.binlog.JsonMessage.column;
import static dev.paddock.cache.binlog.JsonMessage.isAbsent;
import static dev.paddock.cache.binlog.JsonMessage.optionalText;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.paddock.cache.binlog.ChangeEvent.RowChange;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Parses Canal's flat messages ({@code canal.mq.flatMessage=true}), of up to 16 MiB and 32 levels. */
public final class CanalJson {
    private static final JsonMessage JSON = new JsonMessage("Canal");
    private static final Pattern TYPE = Pattern.compile("([a-z0-9]*)\\s*(?:\\((\\d{1,3})\\))?");
    private static final Pattern LABEL = Pattern.compile("'((?:[^']++|'')*+)'");

    private CanalJson() {}

    /**
     * Parses one message.
     *
     * @throws MalformedMessageException if it is not a Canal message, or is past a limit
     */
    public static ChangeEvent parse(String message) {
        return event(JSON.read(Objects.requireNonNull(message, "The Canal message is null")));
    }

    /** Like {@link #parse(String)}, for a message as it comes off a queue. */
    public static ChangeEvent parse(byte[] message) {
        return event(JSON.read(Objects.requireNonNull(message, "The Canal message is null")));
    }

    private static ChangeEvent event(JsonNode message) {
        if (!message.isObject()) {
            throw JSON.refuse("is not a JSON object: pass one message at a time");
        }
        String type = JSON.text(message, "type").toUpperCase(Locale.ROOT);
        if (!List.of("INSERT", "UPDATE", "DELETE").contains(type)) {
            return ChangeEvent.of(reach(message, type));
        }
        JsonNode data = message.path("data");
        if (isAbsent(data) || (data.isArray() && data.isEmpty())) {
            // Canal labels a statement-format change like this, and its table is only the first one named.
            return ChangeEvent.of(Reach.everything("a Canal change without rows"));
        }
        List<TableName> table = List.of(new TableName(JSON.text(message, "database"), JSON.text(message, "table")));
        requireRows(data, "data");
        JsonNode old = message.path("old");
        if (type.equals("UPDATE")) {
            if (isAbsent(old)) {
                return ChangeEvent.of(Reach.tables(table, "a Canal update without its old values"));
            }
            requireRows(old, "old");
            if (old.size() != data.size()) {
                throw JSON.refuse("has " + data.size() + " rows in \"data\" but " + old.size() + " in \"old\"");
            }
        }
        Map<String, Function<String, Object>> known = new ConcurrentHashMap<>();
        Function<String, Function<String, Object>> readers = name -> known.computeIfAbsent(
                name, any -> reader(column(message.path("mysqlType"), name).asString("")));
        List<RowChange> rows = new ArrayList<>(data.size());
        for (int i = 0; i < data.size(); i++) {
            Row row = row(data.get(i), readers);
            rows.add(
                    switch (type) {
                        case "INSERT" -> new RowChange(null, row);
                        case "DELETE" -> new RowChange(row, null);
                        default -> new RowChange(row(old.get(i), readers).orElse(row), row);
                    });
        }
        return ChangeEvent.of(table, rows);
    }

    private static Reach reach(JsonNode message, String type) {
        String sql = optionalText(message, "sql");
        // "database" is that of the first table named, so the session's own is unknown.
        Reach statement = Reach.statement("", sql);
        TableName table = new TableName(optionalText(message, "database"), optionalText(message, "table"));
        if (sql.isEmpty()
                && type.equals("TRUNCATE")
                && !table.table().isEmpty()
                && !table.database().isEmpty()) {
            return Reach.tables(List.of(table), "TRUNCATE");
        }
        return new Reach(statement.cause(), statement.includes().or(table::equals));
    }

    private static void requireRows(JsonNode rows, String field) {
        if (!rows.isArray() || !rows.valueStream().allMatch(JsonNode::isObject)) {
            throw JSON.refuse("has something other than a list of rows in \"" + field + "\"");
        }
    }

    private static Row row(JsonNode values, Function<String, Function<String, Object>> readers) {
        return new Row(name -> cell(column(values, name), readers.apply(name)));
    }

    private static @Nullable Object cell(JsonNode value, Function<String, Object> reader) {
        if (isAbsent(value)) {
            return value.isNull() ? null : Cell.MISSING;
        }
        return value.isString() || value.isIntegralNumber()
                ? reader.apply(value.asString())
                : new Cell.Unusable("is not a JSON string, as Canal's values are");
    }

    /** How to read the text that Canal gives for a column of this type, such as "int(10) unsigned". */
    private static Function<String, Object> reader(String mysqlType) {
        String type = mysqlType.strip().toLowerCase(Locale.ROOT);
        Matcher parts = TYPE.matcher(type);
        parts.lookingAt();
        String name = parts.group(1);
        int length = parts.group(2) == null ? 0 : Integer.parseInt(parts.group(2));
        boolean unsigned = type.contains("unsigned");
        return switch (name) {
            case "tinyint" -> text -> integer(text, unsigned, 8);
            case "smallint", "year" -> text -> integer(text, unsigned, 16);
            case "mediumint" -> text -> integer(text, unsigned, 24);
            case "int", "integer" -> text -> integer(text, unsigned, 32);
            case "bigint" -> text -> integer(text, unsigned, 64);
            case "decimal", "numeric" -> Row::parseNumber;
            case "", "char", "varchar", "tinytext", "text", "mediumtext", "longtext" -> text -> text;
            case "binary" -> text -> bytes(text, length);
            case "varbinary", "tinyblob", "blob", "mediumblob", "longblob" -> text -> bytes(text, 0);
            case "enum" -> labels(mysqlType);
            case "date" -> LocalDate::parse;
            case "datetime" -> text -> LocalDateTime.parse(text.replace(' ', 'T'));
            default -> text -> Cell.ofType(name);
        };
    }

    private static Object integer(String text, boolean unsigned, int bits) {
        BigDecimal number = Row.parseNumber(text.strip());
        return unsigned && number.signum() < 0 ? Cell.unsigned(number.longValueExact(), bits) : number;
    }

    /** Canal gives a char for each byte, and the log drops the zeros that pad a BINARY. */
    private static Object bytes(String text, int paddedLength) {
        return ISO_8859_1.newEncoder().canEncode(text)
                ? Arrays.copyOf(text.getBytes(ISO_8859_1), Math.max(text.length(), paddedLength))
                : new Cell.Unusable("is binary, but does not hold one character for each byte");
    }

    /** Canal gives an ENUM as its number; other writers of the format give its label. */
    private static Function<String, Object> labels(String mysqlType) {
        Cell doubt = new Cell.Unusable("is an ENUM whose label is in doubt");
        Map<String, Object> labels = new HashMap<>();
        Matcher found = LABEL.matcher(mysqlType);
        for (int number = 1; found.find(); number++) {
            String text = found.group(1).replace("''", "'");
            Object label = text.contains("\\") ? doubt : text;
            for (String spelling : List.of(text, Integer.toString(number))) {
                labels.merge(spelling, label, (one, other) -> one.equals(other) ? one : doubt);
            }
        }
        return text -> labels.getOrDefault(text, doubt);
    }
}
