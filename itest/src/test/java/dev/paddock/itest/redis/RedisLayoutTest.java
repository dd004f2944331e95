package dev.paddock.itest.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockStatus;
import dev.paddock.lock.spi.LockSettings;
import dev.paddock.testbed.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Pins format 1, as docs/formats.md describes it. Processes of different releases must exclude each other. */
class RedisLayoutTest extends OnRedis {
    private static final String OWNER = " [0-9a-f-]{36} \\d+ \\d{13} " + Pattern.quote(LockSettings.process());
    private static final String ELDER = "X 00000000-0000-0000-0000-000000000000 7 1700000000000 42@elder";

    private final RedisServer server = RedisServer.shared();

    @Test
    void oneClaimIsAStringAndTheLedgerAHash() throws Exception {
        LockService locks = open(server.uri(), LONG_LEASE, CALM);
        locks.readWriteLock("r").readLock().acquire(PATIENT);
        locks.semaphore("s", 5).acquire(PATIENT);
        Lease lease = hold(locks, "é {a}:b");
        assertThat(server.text("GET", key("r"))).matches("R" + OWNER);
        assertThat(server.text("GET", key("s"))).matches("5" + OWNER);
        assertThat(server.text("GET", key("é {a}:b"))).matches("X" + OWNER);
        assertThat(server.number("PTTL", key("r"))).isBetween(1L, 60_000L);
        assertThat(server.list("HKEYS", ledger()))
                .containsExactlyInAnyOrder("format", "server", "since", "from", "lease", "leaseAt", "last");
        assertThat(server.list("HMGET", ledger(), "format", "from", "lease", "last"))
                .containsExactly("1", "0", "60000", Long.toString(lease.fencingToken() >> 6));
    }

    @Test
    void aSecondClaimWidensTheKeyIntoALine() throws Exception {
        server.command("SET", key("a"), ELDER, "PX", 60_000);
        LockService locks = open(server.uri(), LONG_LEASE, CALM);
        queue(locks, "a", open(server.uri(), CALM));
        List<String> line = server.list("ZRANGE", key("a"), 0, -1, "WITHSCORES");
        assertThat(line).hasSize(8);
        assertThat(line.get(0)).isEqualTo("e" + ELDER);
        assertThat(line.get(2)).matches("eX" + OWNER);
        assertThat(line.get(4)).isEqualTo("p" + ELDER);
        assertThat(Double.parseDouble(line.get(5))).isEqualTo(101_700_000_000_000.0);
        assertThat(line.get(6)).matches("pX" + OWNER);
        assertThat(Double.parseDouble(line.get(7))).isGreaterThan(1e15);
    }

    @Test
    void aStoredLineIsReadAndItsWaiterIsWoken() throws Exception {
        long expiry = Long.parseLong(server.list("TIME").get(0)) * 1000 + 60_000;
        String reader = "R" + ELDER.substring(1);
        server.command("ZADD", key("a"), expiry, "e" + reader, 301_700_000_000_000L, "p" + reader);
        LockService locks = open(server.uri(), CALM);
        assertThat(locks.inspect("a").holders())
                .containsExactly(new LockStatus.Holder("42@elder", Instant.ofEpochMilli(1_700_000_000_000L), false));
        assertThat(locks.lock("a").tryAcquire(Duration.ZERO)).isEmpty();
        locks.readWriteLock("a")
                .readLock()
                .tryAcquire(Duration.ZERO)
                .orElseThrow()
                .close();

        CompletableFuture<Lease> waiter = queue(open(server.uri(), LONG_LEASE, "timeout=60s"), "a", locks);
        String[] owner = server.list("ZRANGE", key("a"), -1, -1).get(0).split(" ", -1);
        eventually(() -> assertThat(
                        server.number("PUBLISH", "paddock:lock:" + namespace + ":" + owner[1], owner[2] + " 1234"))
                .isEqualTo(1));
        assertThat(waiter.get().fencingToken()).isEqualTo(1234 << 6);
    }

    @Test
    void aNamespaceIsEscapedAndALaterFormatIsRefused() {
        server.command("HSET", "paddock:lock:%7Ba%7D%3A%2A" + namespace + ":{10}", "format", "2");
        assertThatThrownBy(() -> LockService.open(server.uri() + "?timeout=10s&namespace={a}:*" + namespace))
                .hasMessageContaining("format 2: upgrade Paddock");
    }
}
