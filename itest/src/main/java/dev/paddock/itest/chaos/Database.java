package dev.paddock.itest.chaos;

import dev.paddock.testbed.ChildJvm;
import dev.paddock.testbed.Ports;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.h2.tools.Server;

/** The source of truth: a version for each key, in an H2 server of its own. Each thread has its own connection. */
public final class Database {
    /** Read and written all the time. */
    static final List<String> HOT_KEYS = keys("hot-", 8);

    /** Written only by workers that then die, so that no later write hides what they left. */
    static final List<String> COLD_KEYS = keys("cold-", 2);

    private static final String READY = "url ";

    private final ThreadLocal<Connection> connection;

    @SuppressWarnings("ThreadLocalUsage") // A process has one instance.
    Database(String url) {
        connection = ThreadLocal.withInitial(() -> {
            try {
                return DriverManager.getConnection(url);
            } catch (SQLException e) {
                throw new IllegalStateException("The database does not answer", e);
            }
        });
    }

    static ChildJvm startServer() {
        return ChildJvm.start(List.of("-Dh2.bindAddress=127.0.0.1"), Database.class, String.valueOf(Ports.free()));
    }

    static String awaitUrl(ChildJvm server) {
        return server.expect(READY);
    }

    /** Serves on the given port until its input ends. */
    public static void main(String[] args) throws SQLException, IOException {
        String name = "mem:chaos;USER=chaos;PASSWORD=" + UUID.randomUUID() + ";LOCK_TIMEOUT=60000";
        try (Connection owner = DriverManager.getConnection("jdbc:h2:" + name);
                Statement sql = owner.createStatement()) {
            sql.execute("CREATE TABLE item (id VARCHAR PRIMARY KEY, version BIGINT NOT NULL)");
            for (String key :
                    Stream.concat(HOT_KEYS.stream(), COLD_KEYS.stream()).toList()) {
                sql.execute("INSERT INTO item VALUES ('" + key + "', 1)");
            }
            Server.createTcpServer("-tcpPort", args[0], "-tcpDaemon").start();
            System.out.println(READY + "jdbc:h2:tcp://127.0.0.1:" + args[0] + "/" + name);
            System.in.readAllBytes();
        }
    }

    /** Some versions stand for a deleted row, so that absences are cached too. */
    static boolean isDeleted(long version) {
        return version % 7 == 0;
    }

    /** A key that nobody writes is at version 1. */
    long read(String key) throws SQLException {
        return query("SELECT COALESCE(MAX(version), 1) FROM item WHERE id = ?", key);
    }

    /** Commits the next version and returns it. */
    long update(String key) throws SQLException {
        return query("SELECT version FROM FINAL TABLE (UPDATE item SET version = version + 1 WHERE id = ?)", key);
    }

    private long query(String sql, String key) throws SQLException {
        try (PreparedStatement statement = connection.get().prepareStatement(sql)) {
            statement.setString(1, key);
            try (ResultSet row = statement.executeQuery()) {
                row.next();
                return row.getLong(1);
            }
        }
    }

    private static List<String> keys(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
    }
}
