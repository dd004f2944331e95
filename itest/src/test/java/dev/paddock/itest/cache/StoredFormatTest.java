package dev.paddock.itest.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Pins what is stored in Redis, as docs/formats.md describes it. Later releases must still read these bytes. */
class StoredFormatTest extends Fleet {
    private static final HexFormat HEX = HexFormat.of();
    private static final String POST_FORMAT = "cb8acffbb7477e83";

    private String hex(String key) {
        return HEX.formatHex(redis.bytes("GET", key));
    }

    private static String hexOf(String text) {
        return HEX.formatHex(text.getBytes(UTF_8));
    }

    private String server() {
        return hexOf(redis.info("server").get("run_id").substring(0, 16));
    }

    @Test
    void whatIsWritten() throws Exception {
        table.edit(1);
        RebuildCoordinator node = node();
        GuardedCache<Long, Post> posts = settings(node)
                .nearCache(10)
                .bloomFilter(10, 0.01, () -> Stream.of(1L, 2L))
                .build(table::find);
        posts.rebuildFilter();
        posts.getAll(List.of(1L, 2L));
        closing(posts.beginChange(3L));
        node.checkpoint("a feed").write(258, "at");

        String generation = hex(redisKey("posts:generation"));
        assertThat(generation).matches("01.{16}" + server());
        String start = "0100" + generation.substring(2, 18);
        String noTicket = "0".repeat(32);
        String time = "427.{13}";
        String valueStart = start + noTicket + time + "0000" + POST_FORMAT + ".{8}";
        assertThat(hex(entryKey(1))).matches(valueStart + "01" + hexOf("{\"id\":1,\"version\":0}"));
        assertThat(hex(entryKey(2))).matches(valueStart + "00");
        assertThat(hex(entryKey(3))).matches(start + "(.{16})" + time + "0{16}" + "0001\\1" + time);
        assertThat(redis.list("ZRANGE", redisKey("posts:marked"), 0, -1)).containsExactly(entryKey(3));
        assertThat(hex(redisKey("posts:filter")))
                .matches("01" + generation.substring(2, 18) + ".{16}" + "4090000000000000" + "07" + "0{12}" + ".{256}");
        assertThat(HEX.formatHex(redis.bytes("HGET", redisKey("leases"), "term")))
                .matches("01" + time + server());
        eventually(() -> assertThat(HEX.formatHex(redis.bytes("HGET", redisKey("leases"), redisKey("posts:changes"))))
                .matches("3ff0000000000000" + ".{16}" + time));
        assertThat(hex(namespace + ":checkpoint:{10}:a%20feed")).isEqualTo("018000000000000102" + hexOf("at"));
    }

    @Test
    void whatIsRead() {
        String generation = "1122334455667788";
        String year2200 = "429a674ccc000000";
        redis.command("SET", redisKey("posts:generation"), HEX.parseHex("01" + generation + server()));
        redis.command(
                "SET",
                entryKey(1),
                HEX.parseHex("0100" + generation + "0".repeat(32) + year2200 + "0000" + POST_FORMAT + "000003e8" + "01"
                        + hexOf("{\"id\":1,\"version\":5}")));

        assertThat(version(posts(), 1)).isEqualTo(5);
    }
}
