package dev.paddock.itest.cache;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.paddock.cache.CacheException;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/** What is cached comes back as it went in, and belongs to its caller. */
class ValuesTest extends Fleet {
    enum Colour {
        RED
    }

    record Everything(
            long count,
            Float ratio,
            BigDecimal price,
            Colour colour,
            ZonedDateTime zoned,
            OffsetDateTime offset,
            Instant instant,
            Duration duration,
            Optional<String> note,
            Set<Post> set,
            List<Post> list,
            Map<Long, Post> byId,
            Map<String, Object> untyped) {}

    static Everything everything() {
        return new Everything(
                1,
                0.1f,
                new BigDecimal("12.50"),
                Colour.RED,
                ZonedDateTime.of(2026, 3, 4, 5, 6, 7, 8, ZoneId.of("Asia/Kolkata")),
                OffsetDateTime.of(2026, 3, 4, 5, 6, 7, 8, ZoneOffset.ofHours(-3)),
                Instant.ofEpochSecond(1, 2),
                Duration.ofNanos(3),
                Optional.empty(),
                Set.of(new Post(1, 1), new Post(2, 2)),
                List.of(),
                Map.of(1L, new Post(1, 1)),
                Map.of(
                        "long",
                        1L,
                        "int",
                        1,
                        "float",
                        1.5f,
                        "decimal",
                        new BigDecimal("1.0"),
                        "nested",
                        List.of(Set.of(2L), Map.of("day", LocalDate.of(2026, 1, 2)), "text", true)));
    }

    private <V> GuardedCache<Long, V> cache(RebuildCoordinator node, Class<V> type, Supplier<V> loader) {
        return node.cache("values", Long.class, type).ttl(LONG).nearCache(10).build(id -> loader.get());
    }

    @Test
    void scalarsAndCollectionsAreTheSameFromLoaderMemoryAndRedis() {
        GuardedCache<Long, Everything> first = cache(node(), Everything.class, ValuesTest::everything);
        assertThat(first.get(1L)).contains(everything());
        bringNear(first, 1L);
        assertThat(first.get(1L)).contains(everything());
        assertThat(cache(node(), Everything.class, () -> null).get(1L)).contains(everything());
    }

    @Test
    void aGenericTypeKeepsItsArguments() {
        TypeReference<Map<Long, Set<Post>>> type = new TypeReference<>() {};
        Map<Long, Set<Post>> value = Map.of(1L, Set.of(new Post(1, 2)));
        node().cache("generic", Long.class, type).ttl(LONG).build(id -> value).get(1L);
        assertThat(node().cache("generic", Long.class, type.getType())
                        .ttl(LONG)
                        .build()
                        .getIfPresent(1L))
                .contains(value);
    }

    record Before(String title, Author author) {}

    record Author(String name) {}

    record Added(String title, Author author, Integer likes) {}

    record Removed(String title) {}

    record Retyped(Integer title, Author author) {}

    record Renamed(@JsonProperty("headline") String title, Author author) {}

    record Nested(String title, Removed author) {}

    @ParameterizedTest
    @ValueSource(classes = {Added.class, Removed.class, Retyped.class, Renamed.class, Nested.class})
    void anotherVersionOfTheClassMissesAndStillInvalidates(Class<?> after) {
        AtomicInteger loads = new AtomicInteger();
        GuardedCache<Long, Before> old =
                cache(node(), Before.class, () -> new Before("" + loads.incrementAndGet(), new Author("a")));
        GuardedCache<Long, ?> next = cache(node(), after, () -> null);
        bringNear(old, 1L);

        assertThat(next.getIfPresent(1L)).isEmpty();
        assertThat(next.stats().decodeFailures()).isOne();
        assertThat(next.stats().misses()).isOne();

        next.invalidate(1L);
        assertThat(old.get(1L).orElseThrow().title()).isEqualTo("2");
        bringNear(next, 1L);
        old.invalidate(1L);
        assertThat(next.access().peek(1L).isHit()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"text", "cut", "cut after its format", "payload", "future version", "list"})
    void junkIsACountedMissAndIsReplaced(String junk) {
        table.edit(1);
        GuardedCache<Long, Post> posts = posts();
        posts.get(1L);
        String key = entryKey(1);
        byte[] stored = redis.bytes("GET", key);
        switch (junk) {
            case "text" -> redis.command("SET", key, "hello");
            case "cut" -> redis.command("SET", key, Arrays.copyOf(stored, 40));
            case "cut after its format" -> redis.command("SET", key, Arrays.copyOf(stored, 46));
            case "payload" -> redis.command("SETRANGE", key, stored.length - 5, "]]]]]");
            case "future version" -> redis.command("SETRANGE", key, 0, new byte[] {2});
            default -> {
                evict(key);
                redis.command("RPUSH", key, "x");
            }
        }

        assertThat(posts.get(1L)).contains(new Post(1, 0));
        assertThat(posts.get(1L)).contains(new Post(1, 0));

        assertThat(table.queries).hasValue(2);
        assertThat(posts.stats().misses()).isEqualTo(2);
        assertThat(posts.stats().decodeFailures()).isEqualTo(junk.equals("list") ? 0 : 1);
    }

    @Test
    void noCallerSeesAnothersChangeToAMutableValue() {
        Gate query = new Gate();
        GuardedCache<Long, List<String>> lists = node().cache("lists", Long.class, new TypeReference<List<String>>() {})
                .ttl(LONG)
                .nearCache(10)
                .build(id -> {
                    query.pass();
                    return new ArrayList<>(List.of("a"));
                });
        List<CompletableFuture<List<String>>> herd =
                startMany(5, i -> () -> lists.get(1L).orElseThrow());
        until(() -> lists.stats().misses() == 5);
        query.open();

        results(herd).forEach(list -> assertThat(list.remove(0)).isEqualTo("a"));
        bringNear(lists, 1L);
        lists.get(1L).orElseThrow().clear();
        assertThat(lists.get(1L)).contains(List.of("a"));

        lists.write(1L, () -> new ArrayList<>(List.of("b"))).clear();
        assertThat(lists.get(1L)).contains(List.of("b"));
    }

    record Copying(List<Post> posts) {
        Copying {
            posts = List.copyOf(posts);
        }
    }

    record Exposing(List<Post> posts) {}

    @Test
    void memorySharesOnlyWhatIsProvablyImmutableUnlessAsked() {
        nearLease = LONG;
        List<Post> posts = new ArrayList<>(List.of(new Post(1, 1)));
        RebuildCoordinator node = node();
        assertThat(isShared(cache(node, Copying.class, () -> new Copying(posts))))
                .isTrue();
        assertThat(isShared(cache(node, Exposing.class, () -> new Exposing(posts))))
                .isFalse();
        assertThat(isShared(cache(node, byte[].class, () -> new byte[1]))).isFalse();
        assertThat(isShared(node.cache("shared", Long.class, Exposing.class)
                        .ttl(LONG)
                        .nearCache(10)
                        .shareValues()
                        .build(id -> new Exposing(posts))))
                .isTrue();
    }

    private static boolean isShared(GuardedCache<Long, ?> cache) {
        bringNear(cache, 1L);
        Object first = cache.get(1L).orElseThrow();
        return first == cache.get(1L).orElseThrow();
    }

    @Test
    void aMegabyteIsCachedAndAValueOverTheLimitIsStillReturned() {
        String megabyte = "x".repeat(1 << 20);
        GuardedCache<Long, String> large =
                node().cache("large", Long.class, String.class).ttl(LONG).build(id -> megabyte);
        assertThat(large.getAll(Table.ids(0, 5))).hasSize(5);
        assertThat(large.getIfPresent(4L)).contains(megabyte);

        GuardedCache<Long, String> limited = node().cache("large", Long.class, String.class)
                .ttl(LONG)
                .nearCache(10)
                .maxValueBytes(1000)
                .build(id -> megabyte);
        assertThat(limited.get(9L)).contains(megabyte);
        assertThat(limited.write(4L, () -> megabyte + "y")).endsWith("y");
        assertThat(limited.getIfPresent(9L)).isEmpty();
        assertThat(limited.getIfPresent(4L)).isEmpty();
        assertThat(limited.stats().oversizedValues()).isEqualTo(2);
    }

    static class Animal {
        private String name = "unnamed";

        Animal named(String given) {
            name = given;
            return this;
        }

        @Override
        public String toString() {
            return name;
        }
    }

    static class Dog extends Animal {
        int tricks = 3;
    }

    @Test
    void privateFieldsAreKept() {
        cache(node(), Animal.class, () -> new Animal().named("Rex")).get(1L);
        assertThat(cache(node(), Animal.class, () -> null).get(1L).orElseThrow())
                .hasToString("Rex");
    }

    @Test
    void aValueThatWouldNotComeBackFailsItsReadButNotItsCommit() {
        GuardedCache<Long, Animal> animals = cache(node(), Animal.class, Dog::new);
        assertThatThrownBy(() -> animals.get(1L))
                .isExactlyInstanceOf(CacheException.class)
                .hasMessageContaining("without tricks");
        assertThatThrownBy(
                        () -> cache(node(), Object.class, () -> new Post(1, 1)).get(2L))
                .isExactlyInstanceOf(CacheException.class)
                .hasMessageContaining("declared only as Object");

        animals.write(1L, Animal::new);
        assertThat(animals.write(1L, Dog::new)).isInstanceOf(Dog.class);
        assertThat(animals.getIfPresent(1L)).isEmpty();
    }

    @Test
    void noClassIsLoadedByANameInRedis() {
        GuardedCache<Long, Object> untyped =
                node().cache("posts", Long.class, Object.class).ttl(LONG).build(id -> 7L);
        untyped.get(1L);
        redis.command("SETRANGE", entryKey(1), 49, "[\"java.lang.StringBuilder\",\"x\"]");

        assertThat(untyped.get(1L)).contains(7L);
        assertThat(untyped.stats().decodeFailures()).isOne();
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
    sealed interface Shape {}

    record Square(int sideLength, List<Shape> inner) implements Shape {}

    @Test
    void theApplicationsMapperAndClientAreUsedAndLeftAsTheyWere() {
        JsonMapper mapper = JsonMapper.builder()
                .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .changeDefaultPropertyInclusion(given -> given.withValueInclusion(JsonInclude.Include.NON_EMPTY))
                .build();
        RedisClient client = closing(RedisClient.create());
        RebuildCoordinator node = closing(builder(lockUri())
                .jsonMapper(mapper)
                .redis(client, RedisURI.create(redis.uri()))
                .build());
        Square square = new Square(2, List.of(new Square(1, List.of())));
        GuardedCache<Long, Shape> shapes =
                node.cache("posts", Long.class, Shape.class).ttl(LONG).build(id -> square);

        shapes.get(1L);

        assertThat(shapes.getIfPresent(1L)).contains(square);
        assertThat(new String(redis.bytes("GET", entryKey(1)), ISO_8859_1)).contains("side_length");
        node.close();
        assertThat(client.connect(RedisURI.create(redis.uri())).sync().ping()).isEqualTo("PONG");
    }

    @Test
    void ttlsAreSpreadByDefaultAndNeverLongerThanAsked() {
        List<Long> ids = table.insert(0, 60);
        settings(node()).batchLoader(table::findAll).build().getAll(ids.subList(0, 50));
        settings(node()).ttlJitter(0).batchLoader(table::findAll).build().getAll(ids.subList(50, 60));
        List<Long> ends = ids.stream()
                .map(id -> redis.number("PEXPIRETIME", entryKey(id)))
                .toList();
        List<Long> spread = ends.subList(0, 50);
        List<Long> exact = ends.subList(50, 60);

        assertThat(Collections.max(spread) - Collections.min(spread)).isBetween(20_000L, 61_000L);
        assertThat(Collections.max(exact) - Collections.min(exact)).isLessThan(1000);
        assertThat(Collections.max(spread)).isLessThanOrEqualTo(Collections.max(exact));
    }
}
