package dev.paddock.lock;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class LockMetricsTest {
    @Test
    void countsWaitsHoldsTimeoutsAndLossesWithNoMeterPerName() throws Exception {
        MeterRegistry registry = new SimpleMeterRegistry();
        try (LockService locks = LockService.open("local:metrics")) {
            new LockMetrics(locks).bindTo(registry);
            int meters = registry.getMeters().size();

            Lease lease = locks.lock("a").acquire(Duration.ZERO);
            assertThat(locks.lock("a").tryAcquire(Duration.ofMillis(1))).isEmpty();
            lease.close();
            locks.lock("b")
                    .withMaxHold(Duration.ofMillis(1))
                    .acquire(Duration.ZERO)
                    .lost()
                    .toCompletableFuture()
                    .join();

            assertThat(registry.timer("paddock.lock.wait", "outcome", "acquired")
                            .count())
                    .isEqualTo(2);
            assertThat(registry.timer("paddock.lock.wait", "outcome", "busy").count())
                    .isOne();
            assertThat(registry.timer("paddock.lock.hold").count()).isEqualTo(2);
            assertThat(registry.counter("paddock.lock.lost").count()).isOne();
            assertThat(registry.getMeters()).hasSize(meters);
        }
    }
}
