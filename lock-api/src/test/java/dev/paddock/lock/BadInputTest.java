package dev.paddock.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadInputTest {
    @AutoClose
    final LockService locks = LockService.open("local:bad-input");

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "etcd://127.0.0.1 | Unknown lock scheme 'etcd': start the URI with one of [local, redis,",
                "redis://127.0.0.1:1 | add the dependency dev.paddock:paddock-lock-redis",
                "ZooKeeper://127.0.0.1:1 | add the dependency dev.paddock:paddock-lock-zookeeper",
                "127.0.0.1:6379 | write scheme://host:port",
                "'' | write scheme://host:port",
                "local:?leese=1s | Unknown option 'leese' for local: use [lease, timeout]",
                "local:?lease=10 | give a number and a unit",
                "local:?lease | has no value",
                "local:?lease=1s&LEASE=2s | given twice",
                "local:?lease=1ms | between 100 ms and 24 h",
                "local:#a | takes no #fragment"
            })
    void aBadUriNamesItsCauseAndFix(String uri, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LockService.open(uri))
                .withMessageContaining(message);
    }

    @Test
    void badNamesAreRefused() {
        assertThatNullPointerException().isThrownBy(() -> locks.lock(null)).withMessageContaining("name is null");
        assertThatIllegalArgumentException().isThrownBy(() -> locks.lock("")).withMessageContaining("empty");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> locks.readWriteLock("é".repeat(513)))
                .withMessageContaining("at most 1024 bytes");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> locks.inspect("a" + (char) 0xD800))
                .withMessageContaining("surrogate");
        assertThatIllegalArgumentException().isThrownBy(() -> locks.lockAll(List.of()));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> locks.lockAll(Collections.nCopies(10_001, "a")))
                .withMessageContaining("between 1 and 10000");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> locks.semaphore("a", 0))
                .withMessageContaining("at least 1");
    }

    @Test
    void badDurationsAreRefusedAndEndlessOnesWork() throws Exception {
        DistributedLock lock = locks.lock("a");
        assertThatNullPointerException().isThrownBy(() -> lock.acquire(null)).withMessageContaining("wait is null");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> lock.tryAcquireAsync(Duration.ofMillis(-1)))
                .withMessageContaining("wait is negative");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> lock.withMinHold(Duration.ofSeconds(2)).withMaxHold(Duration.ofSeconds(1)))
                .withMessageContaining("at least the minimum hold");
        try (Lease lease = lock.acquire(ChronoUnit.FOREVER.getDuration())) {
            assertThat(lease.isValid()).isTrue();
        }
    }

    @Test
    void aNameCannotForgeALogLine() throws Exception {
        DistributedLock lock = locks.lock("a\r\nERROR b");
        Lease lease = lock.acquire(Duration.ZERO);
        assertThatThrownBy(() -> lock.acquire(Duration.ZERO))
                .isInstanceOf(LockTimeoutException.class)
                .hasMessageContaining("ERROR b")
                .hasMessageNotContainingAny("\r", "\n");
        lease.close();
    }
}
