package dev.paddock.itest.lock;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.LockService;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AutoClose;

/** Tests that run once per backend. */
abstract class OnStore {
    static final Duration PATIENT = Duration.ofSeconds(30);
    static final Duration SHORT_LEASE = Duration.ofSeconds(2);

    /** Longer than {@link #PATIENT}, so that whatever happens in time did not happen by expiry. */
    static final Duration LONG_LEASE = Duration.ofSeconds(60);

    /** What a busy machine may add to a promised bound. */
    static final Duration SLACK = Duration.ofMillis(1500);

    @AutoClose
    final Store store;

    OnStore(Store store) {
        this.store = store;
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await().pollInterval(Duration.ofMillis(10)).atMost(PATIENT).untilAsserted(assertion);
    }

    static void awaitWaiting(LockService observer, String name, int count) {
        eventually(() -> assertThat(observer.inspect(name).waiting()).isEqualTo(count));
    }

    static Duration since(long start) {
        return Duration.ofNanos(System.nanoTime() - start);
    }

    void awaitNothingLeft() {
        eventually(() -> assertThat(store.leftovers()).isEmpty());
    }
}
