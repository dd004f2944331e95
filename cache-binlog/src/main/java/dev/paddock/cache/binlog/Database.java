package dev.paddock.cache.binlog;

import com.github.shyiko.mysql.binlog.network.ServerException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What a follower asks of the server beside its log: the settings, the log's end, and which commits are visible. */
final class Database {
    private static final int UNKNOWN_COLUMN = 1054;
    private static final int SYNTAX = 1064;
    private static final Set<Integer> DENIED = Set.of(1045, 1227);

    private static final Pattern OWNED = Pattern.compile("\\d+#\\d+");
    /** Settings, and the values they need. */
    private static final List<Map.Entry<String, String>> REQUIRED = List.of(
            Map.entry("log_bin", "ON"),
            Map.entry("binlog_format", "ROW"),
            Map.entry("binlog_row_image", "FULL"),
            Map.entry("binlog_row_metadata", "FULL"));

    private static final List<Map.Entry<String, String>> REQUIRED_IF_PRESENT = List.of(
            Map.entry("log_bin_compress", "OFF"),
            Map.entry("binlog_transaction_compression", "OFF"),
            Map.entry("binlog_row_value_options", ""));

    private final Connection connection;
    private final Map<String, String> settings;
    private String statusQuery = "SHOW BINARY LOG STATUS";

    Database(Connection connection) throws IOException {
        this.connection = connection;
        settings = pairs("SHOW GLOBAL VARIABLES");
    }

    boolean isMariaDb() {
        return setting("version").contains("MariaDB");
    }

    /** Differs between a primary and the replica that replaces it. */
    String identity() {
        return settings.getOrDefault("server_uuid", setting("server_id"));
    }

    /** Throws, naming each setting to change, unless the tables' changes will be logged row by row. */
    void checkSettings(Set<TableName> tables) throws IOException {
        List<String> faults = new ArrayList<>();
        for (Map.Entry<String, String> wanted : REQUIRED) {
            if (!settings.containsKey(wanted.getKey())) {
                faults.add("it has no " + wanted.getKey() + ": use MySQL 8.0 or MariaDB 10.5, or later");
            }
        }
        for (List<Map.Entry<String, String>> group : List.of(REQUIRED, REQUIRED_IF_PRESENT)) {
            for (Map.Entry<String, String> wanted : group) {
                String value = settings.getOrDefault(wanted.getKey(), wanted.getValue());
                if (!value.equalsIgnoreCase(wanted.getValue())) {
                    String fix = wanted.getValue().isEmpty() ? "''" : wanted.getValue();
                    faults.add(wanted.getKey() + " is " + value + ": set " + wanted.getKey() + "=" + fix);
                }
            }
        }
        for (String side : List.of("rpl_semi_sync_source", "rpl_semi_sync_master")) {
            if (is(side + "_enabled", "ON")
                    && is(side + "_wait_point", "AFTER_SYNC")
                    && !isMariaDb()
                    && !is("gtid_mode", "ON")) {
                faults.add("semi-synchronous commits become visible at an unknown time: set gtid_mode=ON");
            }
        }
        if (is("log_bin", "ON")) {
            faults.addAll(gaps(tables));
        }
        if (!faults.isEmpty()) {
            throw new IOException(String.join("; ", faults));
        }
    }

    /** The settings that keep changes of the tables out of the log altogether, so that no clear can answer them. */
    List<String> gaps(Set<TableName> tables) throws IOException {
        List<String> faults = new ArrayList<>();
        for (String name : List.of("log_replica_updates", "log_slave_updates")) {
            if ((is("read_only", "ON") || is("wsrep_on", "ON")) && is(name, "OFF")) {
                faults.add("it is a replica that does not log what it receives: set " + name + "=ON");
                break;
            }
        }
        List<String> status = status();
        List<String> only = List.of(status.get(2).toLowerCase(Locale.ROOT).split(","));
        List<String> ignored = List.of(status.get(3).toLowerCase(Locale.ROOT).split(","));
        tables.stream().map(TableName::database).distinct().sorted().forEach(database -> {
            if (status.get(2).isEmpty() ? ignored.contains(database) : !only.contains(database)) {
                faults.add("the database " + database + " is not logged: change "
                        + (status.get(2).isEmpty() ? "binlog_ignore_db" : "binlog_do_db"));
            }
        });
        return faults;
    }

    /** The end of the log, which is between two transactions. */
    Position head() throws IOException {
        List<String> status = status();
        return new Position(status.get(0), 0, Long.parseLong(status.get(1)));
    }

    private List<String> status() throws IOException {
        try {
            List<List<String>> rows = connection.query(statusQuery);
            if (rows.isEmpty()) {
                throw new IOException("The server has no binary log: set log_bin=ON");
            }
            return rows.get(0);
        } catch (ServerException e) {
            if (e.getErrorCode() == SYNTAX && statusQuery.contains("BINARY")) {
                statusQuery = "SHOW MASTER STATUS"; // MariaDB, and MySQL before 8.2
                return status();
            }
            throw explain(e, "REPLICATION CLIENT");
        }
    }

    /** Names the grant that a refused request needs. */
    static IOException explain(ServerException e, String grant) {
        return DENIED.contains(e.getErrorCode())
                ? new IOException("The user lacks a grant: run GRANT " + grant + " ON *.* TO the user", e)
                : e;
    }

    /** Whether a new query sees every transaction up to here. For MariaDB only. */
    boolean sees(Position position) throws IOException {
        Map<String, String> status = pairs("SHOW STATUS LIKE 'binlog_snapshot_%'");
        long offset = Long.parseLong(status.getOrDefault("binlog_snapshot_position", "0"));
        return new Position(status.getOrDefault("binlog_snapshot_file", ""), 0, offset).reaches(position);
    }

    /** Whether a new query sees these transactions, given as hexadecimal UUIDs and numbers. For MySQL only. */
    boolean sees(String gtids) throws IOException {
        return connection
                .query("SELECT GTID_SUBSET('" + gtids + "', @@GLOBAL.gtid_executed)")
                .equals(List.of(List.of("1")));
    }

    /** The transactions that have a GTID and are not yet visible, each as "number#thread". For MySQL only. */
    Set<String> unfinishedCommits() throws IOException {
        String owned = connection.query("SELECT @@GLOBAL.gtid_owned").get(0).get(0);
        return OWNED.matcher(owned).results().map(MatchResult::group).collect(Collectors.toSet());
    }

    /** The name of each collation's character set, by the collation's number. */
    Map<String, String> charsets() throws IOException {
        String select = "SELECT ID, CHARACTER_SET_NAME FROM information_schema.";
        try {
            // Since MariaDB 10.10, only this table has a number for every collation.
            return pairs(select + "COLLATION_CHARACTER_SET_APPLICABILITY");
        } catch (ServerException e) {
            if (e.getErrorCode() != UNKNOWN_COLUMN) {
                throw e;
            }
            return pairs(select + "COLLATIONS");
        }
    }

    private Map<String, String> pairs(String sql) throws IOException {
        Map<String, String> pairs = new HashMap<>();
        connection.query(sql).forEach(row -> pairs.put(row.get(0).toLowerCase(Locale.ROOT), row.get(1)));
        return pairs;
    }

    private String setting(String name) {
        return settings.getOrDefault(name, "");
    }

    private boolean is(String name, String value) {
        return setting(name).equalsIgnoreCase(value);
    }
}
