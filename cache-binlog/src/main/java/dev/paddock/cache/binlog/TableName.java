package dev.paddock.cache.binlog;

import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A table, in lower case. Whether a server tells {@code Post} from {@code post} depends on its platform; taking them
 * for one table can only invalidate too much.
 */
record TableName(String database, String table) {
    private static final String PART = "\\s*(?:`([^`]+)`|([^`.,*\\s]+))\\s*";
    private static final Pattern SHAPE = Pattern.compile(PART + "\\." + PART);

    TableName {
        database = database.toLowerCase(Locale.ROOT);
        table = table.toLowerCase(Locale.ROOT);
    }

    static TableName parse(String name) {
        Matcher parts = SHAPE.matcher(Objects.requireNonNull(name, "The table name is null"));
        if (!parts.matches()) {
            throw new IllegalArgumentException("'" + name + "' is not a table's full name: write database.table, with"
                    + " backticks around a part that has a dot or a space");
        }
        return new TableName(
                Objects.requireNonNullElse(parts.group(1), parts.group(2)),
                Objects.requireNonNullElse(parts.group(3), parts.group(4)));
    }

    @Override
    public String toString() {
        return database + "." + table;
    }
}
