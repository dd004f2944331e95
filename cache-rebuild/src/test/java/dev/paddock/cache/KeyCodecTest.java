package dev.paddock.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeyCodecTest {
    record Pair(Object first, Object second) {}

    record Other(Object first, Object second) {}

    private final KeyCodec<Object> any = new KeyCodec<>("Cache", Object.class, null);

    @Test
    void theTextOfEachKindOfKeyIsFixed() {
        assertThat(Stream.of(
                                42L,
                                new BigDecimal("12.50"),
                                new BigDecimal("1E+3"),
                                0.5f,
                                true,
                                "slug: ü",
                                "42",
                                "null",
                                "",
                                TimeUnit.DAYS,
                                new UUID(1, 2),
                                LocalDate.of(2026, 1, 2),
                                new byte[] {0, -1},
                                new int[] {1, 2},
                                Arrays.asList("a\"b", null, Optional.empty()),
                                new LinkedHashSet<>(List.of("b", "a")),
                                Map.of("k", 1),
                                new Pair(1, "x"))
                        .map(any::encode))
                .containsExactly(
                        "42",
                        "12.5",
                        "1000",
                        "0.5",
                        "true",
                        "slug: ü",
                        "\"42\"",
                        "\"null\"",
                        "\"\"",
                        "DAYS",
                        "\"00000000-0000-0001-0000-000000000002\"",
                        "\"2026-01-02\"",
                        "#00ff",
                        "[1,2]",
                        "[\"a\"\"b\",null,?null]",
                        "{\"a\",\"b\"}",
                        "<\"k\"=1>",
                        "(dev.paddock.cache.KeyCodecTest$Pair:1,\"x\")");
    }

    @Test
    void equalNumbersAreOneKeyWhateverIsDeclared() {
        assertThat(Stream.of(7, 7L, (short) 7, 7.0, BigInteger.valueOf(7), new BigDecimal("7.00"))
                        .map(any::encode))
                .containsOnly(new KeyCodec<>("Cache", long.class, null).encode(7L));
    }

    @Test
    void keysThatPrintAlikeStayApart() {
        assertThat(Stream.of(
                                List.of("a, b", "c"),
                                List.of("a", "b, c"),
                                List.of("a\",\"b"),
                                List.of("a", "b"),
                                "[\"a\",\"b\"]",
                                Arrays.asList((Object) null),
                                List.of("null"),
                                new Pair(1, 2),
                                Set.of(),
                                Map.of(),
                                new Other(1, 2))
                        .map(any::encode))
                .doesNotHaveDuplicates();
    }

    @Test
    void randomKeysHaveTheSameTextOnlyIfTheyAreEqual() {
        Random random = new Random(11);
        Map<String, Object> seen = new HashMap<>();
        for (int i = 0; i < 50_000; i++) {
            Object key = part(random, 0);
            if (key != null) {
                assertThat(seen.computeIfAbsent(any.encode(key), text -> key)).isEqualTo(key);
            }
        }
        assertThat(new HashSet<>(seen.values())).hasSameSizeAs(seen.values()).hasSizeGreaterThan(10_000);
    }

    private static String text(Random random) {
        List<String> pieces = List.of("a", "1", "\"", ",", "[", "]", "{", "}", "=", "?", "#", "null", "true", "😀");
        return Stream.generate(() -> pieces.get(random.nextInt(pieces.size())))
                .limit(random.nextInt(4))
                .collect(Collectors.joining());
    }

    private static Object part(Random random, int depth) {
        Supplier<Object> inner = () -> part(random, depth + 1);
        return switch (random.nextInt(depth > 2 ? 5 : 10)) {
            case 0 -> null;
            case 1 -> random.nextInt(3) - 1;
            case 2 -> random.nextBoolean();
            case 3, 4 -> text(random);
            case 5 -> Stream.generate(inner).limit(random.nextInt(3)).toList();
            case 6 -> new HashSet<>(Arrays.asList(inner.get(), inner.get()));
            case 7 -> Collections.singletonMap(inner.get(), inner.get());
            case 8 -> Optional.ofNullable(inner.get());
            default -> new Pair(inner.get(), inner.get());
        };
    }

    @Test
    void aTextKeyIsRecoveredFromItsEncoding() {
        KeyCodec<String> texts = new KeyCodec<>("Cache", String.class, null);
        Random random = new Random(12);
        for (int i = 0; i < 5000; i++) {
            String key = text(random);
            assertThat(texts.identityOf(texts.encode(key))).isEqualTo(texts.identity(key));
        }
    }

    @Test
    void keysPastALimitAreRefusedQuickly() {
        List<Object> loop = new ArrayList<>();
        loop.add(loop);
        Map<String, Object> refused = Map.of(
                "nested more than",
                loop,
                "surrogate",
                "a\ud800",
                "finite",
                Double.NaN,
                "longer than",
                new BigDecimal("1e999999999"),
                "4096 bytes",
                Collections.nCopies(Integer.MAX_VALUE, 1));
        refused.forEach((why, key) -> assertThatThrownBy(() -> any.encode(key)).hasMessageContaining(why));
    }

    @Test
    void aTimestampIsItsInstantInEveryTimeZone() {
        KeyCodec<Timestamp> codec = new KeyCodec<>("Cache", Timestamp.class, null);
        assertThat(codec.encode(Timestamp.from(Instant.ofEpochSecond(0, 1))))
                .isEqualTo("\"1970-01-01T00:00:00.000000001Z\"");
    }
}
