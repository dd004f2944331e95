package dev.paddock.testbed;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A MariaDB or MySQL server in a local process, with the binary log set up as a follower needs it. The program is
 * {@code PADDOCK_MYSQLD}, or else {@code mariadbd} or {@code mysqld} on the PATH or in {@code /usr/sbin}.
 */
public final class SqlServer extends Server {
    private static final String ADVICE = "Install MariaDB (apt-get install mariadb-server, or brew install mariadb),"
            + " or set PADDOCK_MYSQLD to the path of a mysqld.";
    private static final List<String> SMALL = List.of(
            "--user=" + System.getProperty("user.name"),
            "--innodb-buffer-pool-size=64M",
            "--innodb-flush-log-at-trx-commit=2",
            "--innodb-use-native-aio=0",
            "--innodb-doublewrite=0");
    private static final List<String> FOLLOWABLE = List.of(
            "--server-id=1",
            "--log-bin=binlog",
            "--binlog-format=ROW",
            "--binlog-row-metadata=FULL",
            "--sync-binlog=0",
            "--character-set-server=utf8mb4",
            "--max-allowed-packet=64M");
    private static @Nullable SqlServer sharedServer;

    private SqlServer(Host host, int port) {
        super(host, port);
    }

    /** Returns this JVM's common server. Use a database of your own on it. */
    public static synchronized SqlServer shared() {
        if (sharedServer == null) {
            sharedServer = start();
            sharedServer.share();
        }
        return sharedServer;
    }

    /** Starts a server of your own, with arguments that override the defaults, such as {@code "--sync-binlog=1"}. */
    public static SqlServer start(String... args) {
        int port = Ports.free();
        Path program = program();
        SqlServer server = new SqlServer(new ProcessHost(folder -> command(program, folder, port, args)), port);
        server.launch();
        server.awaitReady();
        server.execute(
                "CREATE USER follower@'%' IDENTIFIED BY 'secret'",
                "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO follower@'%'");
        return server;
    }

    /** Starts a server that also offers TLS, with the certificate of {@link Tls}. */
    public static SqlServer startWithTls(String... args) {
        return start(
                Stream.concat(Stream.of("--ssl-cert=" + Tls.certificate(), "--ssl-key=" + Tls.key()), Stream.of(args))
                        .toArray(String[]::new));
    }

    private static ProcessBuilder command(Path program, Path folder, int port, String... args) throws Exception {
        Path data = folder.resolve("data");
        boolean mariaDb = program.toRealPath().getFileName().toString().startsWith("mariadb");
        List<String> place = List.of("--no-defaults", "--datadir=" + data, "--tmpdir=" + folder);
        List<String> flavour = mariaDb
                ? List.of("--innodb-log-file-size=32M")
                : List.of("--loose-mysqlx=OFF", "--gtid-mode=ON", "--enforce-gtid-consistency=ON");
        if (!Files.exists(data)) {
            Path installer = mariaDb ? installer(program) : program;
            List<String> install = mariaDb
                    ? List.of("--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve")
                    : List.of("--initialize-insecure");
            Processes.run(join(List.of(List.of(installer.toString()), place, install, SMALL, flavour)));
        }
        List<String> network =
                List.of("--bind-address=" + Ports.HOST, "--port=" + port, "--socket=" + folder.resolve("s"));
        return new ProcessBuilder(
                join(List.of(List.of(program.toString()), place, network, SMALL, flavour, FOLLOWABLE, List.of(args))));
    }

    private static List<String> join(List<List<String>> parts) {
        return parts.stream().flatMap(List::stream).toList();
    }

    private static Path program() {
        String chosen = Servers.setting("PADDOCK_MYSQLD", "");
        return !chosen.isEmpty()
                ? Path.of(chosen)
                : find("mariadbd")
                        .or(() -> find("mysqld"))
                        .orElseThrow(() -> new IllegalStateException("No mariadbd or mysqld was found. " + ADVICE));
    }

    private static Path installer(Path program) {
        Path beside = program.resolveSibling("mariadb-install-db");
        return Files.isExecutable(beside) ? beside : Processes.find("mariadb-install-db", ADVICE);
    }

    private static Optional<Path> find(String name) {
        String folders = System.getenv().getOrDefault("PATH", "") + File.pathSeparator + "/usr/sbin";
        return Stream.of(folders.split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder, name).toAbsolutePath())
                .filter(Files::isExecutable)
                .findFirst();
    }

    @Override
    boolean answers() {
        try (Connection connection = DriverManager.getConnection(jdbcUrl(""))) {
            return !connection.isClosed();
        } catch (SQLException notYet) {
            return false;
        }
    }

    /** Returns {@code mysql://user:password@127.0.0.1:port}, for a user with just the grants of a follower. */
    @Override
    public String uri() {
        return "mysql://follower:secret@" + address();
    }

    /** Returns the JDBC URL of a database, or of none if the name is empty. It logs in as root. */
    public String jdbcUrl(String database) {
        return "jdbc:mariadb://" + address() + "/" + database + "?user=root&allowPublicKeyRetrieval=true";
    }

    /** Opens a connection as root. The caller closes it. */
    public Connection connect() {
        return Support.call(() -> DriverManager.getConnection(jdbcUrl("")));
    }

    /** Runs the statements in order, as root, on one new connection. */
    public void execute(String... statements) {
        Support.run(() -> {
            try (Connection connection = connect();
                    Statement statement = connection.createStatement()) {
                for (String sql : statements) {
                    statement.execute(sql);
                }
            }
        });
    }

    /** Returns the first column of a query's rows, as text. */
    public List<String> column(String query) {
        return Support.call(() -> {
            try (Connection connection = connect();
                    Statement statement = connection.createStatement();
                    ResultSet rows = statement.executeQuery(query)) {
                List<String> values = new ArrayList<>();
                while (rows.next()) {
                    values.add(rows.getString(1));
                }
                return values;
            }
        });
    }

    public boolean isMariaDb() {
        return version().startsWith("MariaDB");
    }

    @Override
    public String version() {
        String version = column("SELECT VERSION()").get(0);
        return (version.contains("MariaDB") ? "MariaDB " : "MySQL ") + version.split("-", 2)[0];
    }
}
