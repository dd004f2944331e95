package dev.paddock.cache.binlog;

import static dev.paddock.cache.binlog.Shop.DB;
import static dev.paddock.cache.binlog.Shop.catchUp;
import static dev.paddock.cache.binlog.Shop.warm;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.testbed.ChildJvm;
import dev.paddock.testbed.Ports;
import dev.paddock.testbed.SqlServer;
import dev.paddock.testbed.Tls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The checks at the start, and TLS. */
class StartTest {
    @AutoClose
    private final Shop shop = new Shop();

    private AbstractThrowableAssert<?, ?> refusal(String uri) {
        return assertThatThrownBy(() ->
                        shop.own(BinlogFollower.start(uri, shop.byId(shop.posts).build(), shop.coordinator)))
                .hasMessageNotContaining("secret");
    }

    private String user(String name, String grants) {
        String user = shop.name + name;
        DB.execute("CREATE USER " + user + " IDENTIFIED BY 'sécret:@/+'", "GRANT " + grants.formatted(user));
        return "mysql://" + user + ":sécret:@%2F+@" + DB.address();
    }

    @Test
    void namesTheSettingToChange() {
        for (List<String> setting : List.of(
                List.of("binlog_format", "MIXED", "ROW"),
                List.of("binlog_row_image", "MINIMAL", "FULL"),
                List.of("binlog_row_metadata", "MINIMAL", "FULL"),
                List.of(DB.isMariaDb() ? "log_bin_compress" : "binlog_transaction_compression", "ON", "OFF"))) {
            DB.execute("SET GLOBAL " + setting.get(0) + " = " + setting.get(1));
            try {
                refusal(DB.uri())
                        .isInstanceOf(BinlogException.class)
                        .hasMessageContaining("set " + setting.get(0) + "=" + setting.get(2));
            } finally {
                DB.execute("SET GLOBAL " + setting.get(0) + " = " + setting.get(2));
            }
        }
    }

    @Test
    void refusesAServerThatLeavesChangesOutOfItsLogOrLacksTheTlsAskedFor() {
        try (SqlServer replica = SqlServer.start(
                "--binlog-ignore-db=" + shop.name,
                "--read-only",
                "--log-slave-updates=OFF",
                "--loose-skip-ssl",
                "--loose-tls-version=")) {
            refusal(replica.uri()).hasMessageContainingAll("binlog_ignore_db", "_updates=ON");
            refusal(replica.uri() + "?sslMode=required").hasMessageContaining("offers no TLS");
        }
    }

    @Test
    void refusesAServerThatLogsOtherDatabasesOrNothing() {
        try (SqlServer narrow = SqlServer.start("--binlog-do-db=other");
                SqlServer unlogged = SqlServer.start("--skip-log-bin")) {
            refusal(narrow.uri()).hasMessageContainingAll(shop.name + " is not logged", "binlog_do_db");
            if (!narrow.isMariaDb()) {
                narrow.execute(
                        "SET GLOBAL gtid_mode = ON_PERMISSIVE",
                        "SET GLOBAL binlog_row_value_options = PARTIAL_JSON",
                        "INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'",
                        "SET GLOBAL rpl_semi_sync_source_enabled = ON");
                refusal(narrow.uri()).hasMessageContainingAll("set gtid_mode=ON", "set binlog_row_value_options=''");
            }
            refusal(unlogged.uri()).hasMessageContaining("set log_bin=ON");
        }
    }

    @Test
    void refusesATableThatTheUserCanTellIsMissingOrAView() {
        shop.sql("CREATE VIEW recent AS SELECT id FROM post", "CREATE TABLE `Ünï Tag` (id BIGINT)");
        String uri = user("reader", "SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO %s");
        ChangeInvalidator.Builder right = shop.byId(shop.posts).column(shop.name + ".`ünï TAG`", "id", shop.posts);
        shop.follow(uri, right, shop.coordinator).close();

        ChangeInvalidator.Builder wrong = right.column(shop.name + ".psot", "id", shop.posts)
                .column("shpo.post", "id", shop.posts)
                .cascade(shop.name + ".recent", shop.posts);
        assertThatThrownBy(() -> shop.own(BinlogFollower.start(uri, wrong.build(), shop.coordinator)))
                .isInstanceOf(BinlogException.class)
                .hasMessageContainingAll(
                        "no table " + shop.name + ".psot", "no table shpo.post", shop.name + ".recent is a view")
                .hasMessageNotContaining(shop.table);
        // A user who cannot tell needs no further grant.
        shop.follow(wrong);
        shop.follow(
                user("b", "SHOW DATABASES, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO %s"),
                wrong,
                shop.coordinator);

        String narrow = user("c", "REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO %s");
        DB.execute("GRANT SELECT ON " + shop.name + ".* TO " + shop.name + "c");
        assertThatThrownBy(() -> shop.own(BinlogFollower.start(narrow, wrong.build(), shop.coordinator)))
                .hasMessageContaining("no table " + shop.name + ".psot");
    }

    @Test
    void namesTheMissingGrant() {
        refusal(user("a", "REPLICATION SLAVE ON *.* TO %s")).hasMessageContaining("GRANT REPLICATION CLIENT");
        refusal(user("b", "REPLICATION CLIENT ON *.* TO %s")).hasMessageContaining("GRANT REPLICATION SLAVE");
        refusal(DB.uri().replace("secret", "no-secret")).hasMessageContaining("Access denied");
        refusal("mysql://u:secret@" + Ports.HOST + ":" + Ports.free())
                .isInstanceOf(BinlogException.class)
                .hasMessageContaining("refused");
    }

    @Test
    void followsOverVerifiedTlsAndRefusesAnUntrustedServer() {
        String uri = user("tls", "REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO %s");
        DB.execute("ALTER USER " + shop.name + "tls REQUIRE SSL");
        refusal(uri + "?sslMode=disabled").hasMessageContaining("Access denied");
        refusal(uri + "?sslMode=verify_ca").hasMessageContaining("SSLHandshakeException");

        BinlogFollower follower = shop.follow(
                " " + uri + "/?SSLCA = " + Tls.certificate() + "\r\n", shop.byId(shop.posts), shop.coordinator);
        warm(shop.posts, List.of(1L, 2L, 3L));
        shop.sql("DELETE FROM post WHERE id = 1");
        catchUp(follower);
        assertThat(shop.cached()).containsExactly(2L, 3L);
    }

    /** Connects to each URI, and prints how that went. */
    static final class Connect {
        public static void main(String[] uris) {
            for (String uri : uris) {
                try (Connection connection = new Connection(new Address(uri))) {
                    connection.open();
                    System.out.println("connected");
                } catch (IOException e) {
                    System.out.println(e);
                }
            }
        }
    }

    @Test
    void verifiesTheHostNameUnlessAskedNotTo(@TempDir Path folder) throws IOException {
        Path hosts = Files.writeString(folder.resolve("hosts"), Ports.HOST + " misnamed.test\n");
        String uri = DB.uri().replace(Ports.HOST, "misnamed.test") + "?sslCa=" + Tls.certificate();
        ChildJvm child = shop.own(ChildJvm.start(
                List.of("-Djdk.net.hosts.file=" + hosts), Connect.class, uri, uri + "&sslMode=verify_ca"));
        assertThat(child.expect("")).contains("SSLHandshakeException", "misnamed.test");
        assertThat(child.expect("")).isEqualTo("connected");
    }

    @Test
    void explainsABadUriWithoutItsPassword() {
        for (List<String> bad : List.of(
                List.of("postgres://u:secret@db", "scheme"),
                List.of("jdbc:mysql://u:secret@db", "mysql://user:password@host"),
                List.of("mysql://db:3306", "no user"),
                List.of("mysql://u:secret@a,b", "one host"),
                List.of("mysql://u:secret@db:99999", "port"),
                List.of("mysql://u:se/secret@db", "percent-encode"),
                List.of("mysql://u:secret@db?useSSL=true", "unknown option"),
                List.of("mysql://u:secret@db?sslMode=yes", "verify_identity"),
                List.of("mysql://u:secret@db?sslMode=required&sslCa=ca.pem", "ignores"),
                List.of("mysql://u:secret@db?sslCa=no-such.pem", "PEM"))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> new Address(bad.get(0)))
                    .withMessageContaining(bad.get(1))
                    .withMessageNotContaining("secret");
        }
    }
}
