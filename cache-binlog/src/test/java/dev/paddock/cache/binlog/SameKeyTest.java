package dev.paddock.cache.binlog;

import static dev.paddock.cache.binlog.Shop.DB;
import static dev.paddock.cache.binlog.Shop.cached;
import static dev.paddock.cache.binlog.Shop.catchUp;
import static dev.paddock.cache.binlog.Shop.warm;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.paddock.cache.GuardedCache;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** One value gives one key, from a real server's log and from the messages that Canal and Debezium make of it. */
class SameKeyTest {
    private static final String DECIMAL = "'type':'bytes','name':'org.apache.kafka.connect.data.Decimal'";
    private static final BigInteger MAX = new BigInteger("18446744073709551615");
    private static final UUID ID = UUID.fromString("123e4567-e89b-12d3-a456-426614174000");

    /** A column's type, a value in SQL, in Canal's text and in Debezium's JSON with its schema, and the key. */
    private record Case(
            String type,
            String sql,
            String canal,
            String debezium,
            String schema,
            BiFunction<Row, String, ?> getter,
            Object key) {}

    private static final List<Case> CASES = List.of(
            new Case("year", "2024", "2024", "2024", "'name':'io.debezium.time.Year'", Row::getInt, 2024),
            new Case("tinyint unsigned", "255", "255", "255", "'type':'int16'", Row::getLong, 255L),
            new Case("smallint", "-7", "-7", "-7", "'type':'int16'", Row::getString, "-7"),
            new Case("mediumint unsigned", "16777215", "-1", "16777215", "'type':'int32'", Row::getInt, 16777215),
            new Case(
                    "int unsigned",
                    "4294967295",
                    "4294967295",
                    "4294967295",
                    "'type':'int64'",
                    Row::getLong,
                    4294967295L),
            new Case("bigint", "-5", "-5", "-5", "'type':'int64'", Row::getLong, -5L),
            new Case("bigint unsigned", "" + MAX, "" + MAX, "-1", "'type':'int64'", Row::getUnsigned, MAX),
            new Case("bigint unsigned", "" + MAX, "" + MAX, "-1", "'type':'int64'", Row::getLong, -1L),
            new Case(
                    "bigint unsigned",
                    "" + MAX,
                    "" + MAX,
                    "'AP//////////'",
                    DECIMAL + ",'parameters':{'scale':'0'}",
                    Row::getBigInteger,
                    MAX),
            new Case(
                    "decimal(10,2)",
                    "12.5",
                    "12.50",
                    "'BOI='",
                    DECIMAL + ",'parameters':{'scale':'2'}",
                    Row::getString,
                    "12.50"),
            new Case(
                    "decimal(10,2)",
                    "-100",
                    "-100.00",
                    "-100.0",
                    "'type':'double'",
                    Row::getDecimal,
                    new BigDecimal("-100")),
            new Case(
                    "decimal(30,4)",
                    "0.001",
                    "0.0010",
                    "'0.0010'",
                    "'type':'string'",
                    Row::getDecimal,
                    new BigDecimal("0.001")),
            new Case("binary(4)", "x'ff00'", "ÿ\\u0000", "'/wAAAA=='", "'type':'bytes'", Row::getBytes, new byte[] {
                -1, 0, 0, 0
            }),
            new Case(
                    "varbinary(300)",
                    "x'8000'",
                    "\\u0080\\u0000",
                    "'gAA='",
                    "'type':'bytes'",
                    Row::getBytes,
                    new byte[] {-128, 0}),
            new Case("varchar(9)", "'订单😀 '", "订单😀 ", "'订单😀 '", "'type':'string'", Row::getString, "订单😀 "),
            new Case("char(100)", "'é'", "é", "'é'", "'type':'string'", Row::getString, "é"),
            new Case("varchar(9) character set latin1", "'é€'", "é€", "'é€'", "'type':'string'", Row::getString, "é€"),
            new Case("text character set gbk", "'订单'", "订单", "'订单'", "'type':'string'", Row::getString, "订单"),
            new Case("char(3) character set utf16", "'Ā'", "Ā", "'Ā'", "'type':'string'", Row::getString, "Ā"),
            new Case("varchar(9)", "'7'", "7", "'7'", "'type':'string'", Row::getLong, 7L),
            new Case(
                    "enum('a','é''s')",
                    "'é''s'",
                    "2",
                    "'é\\u0027s'",
                    "'name':'io.debezium.data.Enum'",
                    Row::getString,
                    "é's"),
            new Case("char(36)", "'" + ID + "'", "" + ID, "'" + ID + "'", "'type':'string'", Row::getUuid, ID),
            new Case(
                    "date",
                    "'2024-02-29'",
                    "2024-02-29",
                    "19782",
                    "'name':'io.debezium.time.Date'",
                    Row::getDate,
                    LocalDate.of(2024, 2, 29)),
            new Case(
                    "datetime(6)",
                    "'2024-02-29 23:59:58.000001'",
                    "2024-02-29 23:59:58.000001",
                    "1709251198000001",
                    "'name':'io.debezium.time.MicroTimestamp'",
                    Row::getDateTime,
                    LocalDateTime.parse("2024-02-29T23:59:58.000001")),
            new Case(
                    "datetime",
                    "'1969-12-31 23:59:59'",
                    "1969-12-31 23:59:59",
                    "-1000",
                    "'name':'io.debezium.time.Timestamp'",
                    Row::getDateTime,
                    LocalDateTime.parse("1969-12-31T23:59:59")));

    @AutoClose
    private final Shop shop = new Shop();

    /** The rows that the statements insert into the table t. */
    private List<Row> logged(String create, String... inserts) {
        shop.sql(create);
        List<Row> rows = new CopyOnWriteArrayList<>();
        BinlogFollower follower = shop.follow(ChangeInvalidator.builder().table(shop.name + ".t", shop.posts, row -> {
            rows.add(row);
            return null;
        }));
        shop.sql(inserts);
        catchUp(follower);
        return rows;
    }

    @Test
    void allThreeSourcesAgree() {
        // Columns that are no keys come first, since they shift the lists of signs and character sets.
        String columns = IntStream.range(0, CASES.size())
                .mapToObj(i -> "c" + i + " " + CASES.get(i).type)
                .collect(Collectors.joining(", "));
        Row row = logged(
                        "CREATE TABLE t (g POINT, j JSON, b BIT(9), s SET('x') CHARACTER SET latin1, f FLOAT, ts TIMESTAMP(3) NULL, "
                                + columns + ")",
                        "INSERT INTO t VALUES (POINT(1, 2), '{}', 5, 'x', 1.5, NOW(), "
                                + CASES.stream().map(Case::sql).collect(Collectors.joining(", ")) + ")")
                .get(0);
        SoftAssertions softly = new SoftAssertions();
        for (int i = 0; i < CASES.size(); i++) {
            Case one = CASES.get(i);
            softly.assertThat(one.getter.apply(row, "c" + i))
                    .as("log: " + one.type)
                    .isEqualTo(one.key);
            softly.assertThat(one.getter.apply(Messages.canal(one.type, one.canal), "k"))
                    .as("Canal: " + one.type)
                    .isEqualTo(one.key);
            softly.assertThat(one.getter.apply(Messages.debezium(one.schema, one.debezium), "k"))
                    .as("Debezium: " + one.type)
                    .isEqualTo(one.key);
        }
        softly.assertAll();
        for (String noKey : List.of("g", "b", "s", "f", "ts")) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> row.getString(noKey))
                    .withMessageContaining("cannot be a key");
        }
    }

    @Test
    void theTypesOfOneProductAreReadToo() {
        String own = DB.isMariaDb() ? "v INET6, id UUID" : "/*!90000 v VECTOR(2), */ id BINARY(16)";
        String value = DB.isMariaDb() ? "'" + ID + "'" : "UUID_TO_BIN('" + ID + "')";
        String collation = DB.isMariaDb() ? "utf8mb4_uca1400_ai_ci" : "utf8mb4_0900_as_cs";
        Row row = logged(
                        "CREATE TABLE t (" + own + ", name VARCHAR(5) COLLATE " + collation
                                + ", e ENUM('é') CHARACTER SET latin1)",
                        "INSERT INTO t (id, name, e) VALUES (" + value + ", 'é', 'é')")
                .get(0);
        assertThat(row.getUuid("id")).isEqualTo(ID);
        assertThat(row.getString("name")).isEqualTo("é");
        assertThatIllegalArgumentException().isThrownBy(() -> row.getString("id"));
        assertThatIllegalArgumentException().isThrownBy(() -> row.getString("e"));
    }

    @Test
    void aDecimalKeyIsFoundWhateverItsScale() {
        shop.sql("CREATE TABLE t (k DECIMAL(10, 2))");
        GuardedCache<BigDecimal, String> prices = shop.cache("prices", BigDecimal.class);
        BinlogFollower follower = shop.follow(ChangeInvalidator.builder().column(shop.name + ".t", "k", prices));
        List<BigDecimal> keys = List.of(new BigDecimal("12.50"), new BigDecimal("12.5"), BigDecimal.ONE);
        warm(prices, keys);
        shop.sql("INSERT INTO t VALUES (12.5)");
        catchUp(follower);
        assertThat(cached(prices, keys)).containsExactly(BigDecimal.ONE);
    }

    @Test
    void everyCharacterIsDecodedAsTheServerDoesOrNotAtAll() {
        List<String> wrong = new ArrayList<>();
        for (String charset : DB.column("SELECT CHARACTER_SET_NAME FROM information_schema.CHARACTER_SETS")) {
            if (charset.matches("utf.*|ucs2|binary")) {
                continue;
            }
            boolean wide = List.of("gb2312", "gbk", "cp932", "euckr").contains(charset);
            String bytes =
                    wide ? "CHAR(a.i, b.i) AS c FROM n a, n b WHERE a.i > 128 AND b.i > 63 UNION ALL SELECT " : "";
            int decoded = 0;
            for (String pair :
                    DB.column("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 255)"
                            + " SELECT CONCAT(HEX(c), ' ', IFNULL(HEX(CONVERT(CONVERT(c USING " + charset
                            + ") USING utf16)), ''))"
                            + " FROM (SELECT " + bytes + "CHAR(i) AS c FROM n) AS codes")) {
                String[] hex = pair.split(" ", -1);
                String server = new String(HexFormat.of().parseHex(hex[1]), UTF_16BE);
                // What the server turns into "?" is not a character that a client can have stored.
                if (ColumnText.decode(HexFormat.of().parseHex(hex[0]), charset) instanceof String ours
                        && !server.isEmpty()
                        && !server.contains("?")) {
                    decoded++;
                    if (!ours.equals(server)) {
                        wrong.add(charset + " " + pair);
                    }
                }
            }
            assertThat(decoded)
                    .as(charset)
                    .isGreaterThanOrEqualTo(wide ? 7_000 : ColumnText.JAVA_NAMES.containsKey(charset) ? 200 : 0);
        }
        assertThat(wrong).isEmpty();
    }
}
