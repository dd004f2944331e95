package dev.paddock.cache.binlog;

import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The tables that an event without usable rows may have changed.
 *
 * @param cause names the event for the log, and never quotes a statement
 */
record Reach(String cause, Predicate<TableName> includes) {
    static final Reach NONE = new Reach("no change", table -> false);

    /** Blanks and comments. The server runs what is in a comment that opens with "!", so only its opening counts. */
    private static final Pattern LEAD =
            Pattern.compile("\\G(?:\\s++|/\\*m?!\\d*+|/\\*.*?\\*/|(?:#|--\\s)[^\\n]*+)", Pattern.DOTALL);

    private static final Pattern HARMLESS = Pattern.compile("(?:begin(?=\\s*$)|commit|rollback|savepoint|release|grant"
            + "|revoke|flush|optimize|analyze\\s+table|set\\s+(?:password|default\\s+role)"
            + "|(?:create|alter|drop|rename)\\s+(?:user|role)|xa\\s+(?:start|end|prepare|rollback))\\b");
    private static final Pattern DDL = Pattern.compile("(?:create|alter|drop|rename|truncate|repair)\\b");
    private static final Pattern PLAIN_NAME = Pattern.compile("[\\w$ .-]+");

    static Reach everything(String cause) {
        return new Reach(cause, table -> true);
    }

    static Reach tables(List<TableName> tables, String cause) {
        return new Reach(cause, tables::contains);
    }

    /**
     * The reach of a logged statement. DDL reaches the tables whose names occur in it, which takes no SQL parser and
     * errs towards too many. Other statements reach every table, through views, triggers and stored functions.
     *
     * @param database the session's current database, or empty if it is unknown
     */
    static Reach statement(String database, String statement) {
        String sql = statement.toLowerCase(Locale.ROOT);
        int start = 0;
        for (Matcher lead = LEAD.matcher(sql); lead.find(); ) {
            start = lead.end();
        }
        if (HARMLESS.matcher(sql).region(start, sql.length()).lookingAt()) {
            return NONE;
        }
        if (!DDL.matcher(sql).region(start, sql.length()).lookingAt()) {
            return everything("a change that was logged as a statement");
        }
        if (sql.startsWith("create", start) && mentions(sql, "table") && mentions(sql, "select")) {
            return everything("a CREATE TABLE ... SELECT that was logged as a statement");
        }
        boolean wholeDatabase = mentions(sql, "database") || mentions(sql, "schema");
        return new Reach("DDL", name -> {
            boolean named = mentions(sql, name.database());
            boolean current = database.isEmpty() || database.equalsIgnoreCase(name.database());
            return (wholeDatabase && named) || ((named || current) && mentions(sql, name.table()));
        });
    }

    private static boolean mentions(String sql, String name) {
        // Another name may be spelled with escapes, or in the client's character set.
        return !PLAIN_NAME.matcher(name).matches()
                || Pattern.compile("(?<![a-z_$])" + Pattern.quote(name) + "(?![\\w$])")
                        .matcher(sql)
                        .find();
    }
}
