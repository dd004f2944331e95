package dev.paddock.cache.binlog;

import static dev.paddock.cache.binlog.Messages.after;
import static dev.paddock.cache.binlog.Messages.canal;
import static dev.paddock.cache.binlog.Messages.canalMessage;
import static dev.paddock.cache.binlog.Messages.debezium;
import static dev.paddock.cache.binlog.Messages.debeziumMessage;
import static dev.paddock.cache.binlog.Messages.json;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

class ParsersTest {
    private static final JsonMapper JSON = JsonMapper.shared();
    private static final String CANAL = canalMessage(
            "UPDATE", "'mysqlType':{'k':'varchar(9)','n':'int'},'data':[{'k':'订单','n':'1'}],'old':[{'k':'é'}]");
    private static final String DEBEZIUM = debeziumMessage("u", "{'k':'é','n':1}", "{'k':'订单','n':1}");

    private final Random random = new Random(7);

    private static List<Object> content(ChangeEvent event) {
        ChangeEvent.RowChange change = event.rows.get(0);
        return List.of(
                event.table,
                change.before().getString("k"),
                change.after().getString("k"),
                change.before().getLong("n"));
    }

    private static void refused(ThrowingCallable parse, String cause) {
        assertThatExceptionOfType(MalformedMessageException.class)
                .isThrownBy(parse)
                .withMessageContaining(cause);
    }

    private JsonNode shuffled(JsonNode node) {
        if (node.isArray()) {
            return JSON.createArrayNode()
                    .addAll(node.valueStream().map(this::shuffled).toList());
        }
        if (!node.isObject()) {
            return node;
        }
        List<Map.Entry<String, JsonNode>> fields = new ArrayList<>(node.properties());
        Collections.shuffle(fields, random);
        ObjectNode copy = JSON.createObjectNode();
        fields.forEach(field -> copy.set(field.getKey(), shuffled(field.getValue())));
        return copy;
    }

    private String asSaved(String message) {
        JsonNode tree = shuffled(JSON.readTree(message));
        String text = (random.nextBoolean() ? tree.toPrettyString() : tree.toString()) + "\n";
        return (random.nextBoolean() ? "\uFEFF" : "") + (random.nextBoolean() ? text.replace("\n", "\r\n") : text);
    }

    @Test
    void messagesAsPeopleSaveThemParseTheSame() {
        List<Object> expected = List.of(List.of(new TableName("shop", "post")), "é", "订单", 1L);
        for (int i = 0; i < 200; i++) {
            assertThat(content(CanalJson.parse(asSaved(CANAL)))).isEqualTo(expected);
            assertThat(content(CanalJson.parse(asSaved(CANAL).getBytes(UTF_8)))).isEqualTo(expected);
            assertThat(content(DebeziumJson.parse(asSaved(DEBEZIUM)))).isEqualTo(expected);
            assertThat(content(DebeziumJson.parse(asSaved(DEBEZIUM).getBytes(UTF_8))))
                    .isEqualTo(expected);
        }
        assertThat(content(CanalJson.parse(CANAL.replace("UPDATE", " update ").getBytes(UTF_16))))
                .isEqualTo(expected);
    }

    @Test
    void randomValuesGiveOneKeyFromBothSources() {
        for (int i = 0; i < 500; i++) {
            long number = random.nextLong() >> random.nextInt(64);
            String unsigned = Long.toUnsignedString(number);
            assertThat(List.of(canal("bigint unsigned", unsigned), debezium("", "" + number), debezium("", unsigned)))
                    .allMatch(
                            row -> row.getUnsigned("k").equals(new BigInteger(unsigned)) && row.getLong("k") == number);

            BigDecimal decimal = BigDecimal.valueOf(number, random.nextInt(20));
            String schema =
                    "'name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'" + decimal.scale() + "'}";
            assertThat(canal("decimal(40,20)", decimal.setScale(20).toPlainString())
                            .getDecimal("k"))
                    .isEqualByComparingTo(decimal)
                    .isEqualTo(debezium(schema, base64(decimal.unscaledValue().toByteArray()))
                            .getDecimal("k"))
                    .isEqualTo(debezium("", "'" + decimal.toPlainString() + "'").getDecimal("k"));

            byte[] bytes = new byte[random.nextInt(20)];
            random.nextBytes(bytes);
            assertThat(canal("varbinary(20)", escaped(new String(bytes, ISO_8859_1)))
                            .getBytes("k"))
                    .isEqualTo(bytes)
                    .isEqualTo(debezium("", base64(bytes)).getBytes("k"));

            String text = new String(
                    random.ints(5, 0, 0x20000)
                            .filter(c -> c < 0xD800 || c > 0xDFFF)
                            .toArray(),
                    0,
                    1);
            assertThat(canal("text", escaped(text)).getString("k"))
                    .isEqualTo(text)
                    .isEqualTo(debezium("", "'" + escaped(text) + "'").getString("k"));
        }
    }

    private static String base64(byte[] bytes) {
        return "'" + Base64.getEncoder().encodeToString(bytes) + "'";
    }

    private static String escaped(String text) {
        return text.chars().mapToObj("\\u%04x"::formatted).collect(Collectors.joining());
    }

    @Test
    void aDamagedMessageIsRefusedOrStillChangesSomething() {
        Map<String, Function<byte[], ChangeEvent>> parsers =
                Map.of(CANAL, CanalJson::parse, DEBEZIUM, DebeziumJson::parse);
        for (String message : List.of(CANAL, DEBEZIUM)) {
            for (int i = 0; i < 3_000; i++) {
                byte[] bytes = message.getBytes(UTF_8);
                bytes[random.nextInt(bytes.length)] = (byte) random.nextInt(256);
                try {
                    ChangeEvent event = parsers.get(message).apply(bytes);
                    assertThat(!event.rows.isEmpty() || event.reach.includes().test(new TableName("shop", "post")))
                            .as(new String(bytes, UTF_8))
                            .isTrue();
                } catch (MalformedMessageException refusal) {
                    assertThat(refusal).hasMessageContaining(" message ");
                }
            }
        }
    }

    @Test
    void refusalsNameTheirCause() {
        for (Function<String, ChangeEvent> parser :
                List.<Function<String, ChangeEvent>>of(CanalJson::parse, DebeziumJson::parse)) {
            refused(() -> parser.apply(" \n"), "is empty");
            refused(() -> parser.apply("{\n\"a\": }"), "line 2");
            refused(() -> parser.apply(CANAL + "\n" + CANAL), "not one JSON document");
            refused(() -> parser.apply(json("{'a':1,'a':2}")), "Duplicate");
            refused(() -> parser.apply("[" + CANAL + "]"), "at a time");
            refused(() -> parser.apply("[".repeat(100_000)), "too deep");
            refused(() -> parser.apply(" ".repeat(JsonMessage.MAX_LENGTH + 1)), "too large");
        }
        refused(() -> CanalJson.parse("[" + "0,".repeat(JsonMessage.MAX_TOKENS) + "0]"), "too large");
        refused(() -> CanalJson.parse(DEBEZIUM), "\"type\"");
        refused(() -> CanalJson.parse(canalMessage("INSERT", "'data':[7]")), "\"data\"");
        refused(() -> CanalJson.parse(canalMessage("UPDATE", "'data':[{},{}],'old':[{}]")), "2 rows in \"data\" but 1");
        refused(() -> DebeziumJson.parse(json("{'id':7,'__op':'u'}")), "ExtractNewRecordState");
        refused(() -> DebeziumJson.parse(debeziumMessage("c", "null", "7")), "\"after\"");
    }

    @Test
    void aValueInDoubtIsNeverGuessed() {
        for (ThrowingCallable read : List.<ThrowingCallable>of(
                () -> debezium("", "-1").getString("k"),
                () -> debezium("", "-1").getBigInteger("k"),
                () -> debezium("", "'BOI='").getDecimal("k"),
                () -> debezium("", "1.2345678901234567E19").getDecimal("k"),
                () -> debezium("", "12.5").getString("k"),
                () -> debezium("", "1709251198000").getDateTime("k"),
                () -> debezium("", "'__debezium_unavailable_value'").getString("k"),
                () -> debezium("'type':'string'", "'ff00'").getBytes("k"),
                () -> debezium("'name':'io.debezium.time.Date'", "19782").getString("k"),
                () -> canal("decimal", "1e999999999").getBigInteger("k"),
                () -> canal("decimal(3,1)", "1.5").getLong("k"),
                () -> canal("bigint", "4294967296").getInt("k"),
                () -> canal("bigint unsigned", "18446744073709551615").getInt("k"),
                () -> canal("varbinary(4)", "订").getBytes("k"),
                () -> canal("enum('2','1')", "1").getString("k"),
                () -> canal("int", "1").getLong("other"))) {
            assertThatIllegalArgumentException().isThrownBy(read).withMessageStartingWith("Column '");
        }
        assertThat(debezium("", "null").getLong("K")).isNull();
        assertThat(after(CanalJson.parse(canalMessage("INSERT", "'data':[{'k':null}]")))
                        .getString("k"))
                .isNull();
    }
}
