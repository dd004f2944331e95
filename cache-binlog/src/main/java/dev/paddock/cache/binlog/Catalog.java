package dev.paddock.cache.binlog;

import com.github.shyiko.mysql.binlog.network.ServerException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds mapped names that will never have rows in the log. The server lists only what the user has a grant on, so a
 * table that is not listed counts as missing only if a query of it says so too. Names are safe between
 * backticks, since {@link TableName#parse} refuses one that contains any.
 */
final class Catalog {
    private static final Logger LOG = LoggerFactory.getLogger(BinlogFollower.class);
    private static final Set<Integer> NO_SUCH_DATABASE_OR_TABLE = Set.of(1049, 1146);

    private final Connection connection;

    Catalog(Connection connection) {
        this.connection = connection;
    }

    /** Throws, naming each table that is missing or a view. */
    void check(Set<TableName> tables) throws IOException {
        Set<String> faults = new TreeSet<>();
        List<TableName> hidden = new ArrayList<>();
        Map<TableName, List<String>> listed = list(tables);
        for (TableName table : tables) {
            List<String> kinds = listed.getOrDefault(table, List.of());
            if (!kinds.isEmpty()) {
                if (kinds.stream().allMatch("VIEW"::equals)) {
                    faults.add(table + " is a view: map the tables behind it");
                }
            } else if (isMissing(table)) {
                faults.add("it has no table " + table + ": correct the mapping, or create the table");
            } else {
                hidden.add(table);
            }
        }
        if (!faults.isEmpty()) {
            throw new IOException(String.join("; ", faults));
        }
        if (!hidden.isEmpty()) {
            LOG.info("The user's grants do not show whether {} exist. A misspelled name invalidates nothing", hidden);
        }
    }

    /** The kinds of table, in any letter case, behind each name in the mapped databases. */
    private Map<TableName, List<String>> list(Set<TableName> tables) throws IOException {
        Map<TableName, List<String>> kinds = new HashMap<>();
        for (List<String> schema : connection.query("SELECT SCHEMA_NAME FROM information_schema.SCHEMATA")) {
            String database = schema.get(0);
            if (tables.stream().anyMatch(table -> table.equals(new TableName(database, table.table())))) {
                try {
                    for (List<String> row : connection.query("SHOW FULL TABLES FROM `" + database + "`")) {
                        kinds.computeIfAbsent(new TableName(database, row.get(0)), any -> new ArrayList<>())
                                .add(row.get(1));
                    }
                } catch (ServerException ignored) {
                    // The user may see the database's name and nothing in it.
                }
            }
        }
        return kinds;
    }

    private boolean isMissing(TableName table) throws IOException {
        try {
            connection.query("SELECT 1 FROM `" + table.database() + "`.`" + table.table() + "` LIMIT 0");
            return false;
        } catch (ServerException e) {
            return NO_SUCH_DATABASE_OR_TABLE.contains(e.getErrorCode());
        }
    }
}
