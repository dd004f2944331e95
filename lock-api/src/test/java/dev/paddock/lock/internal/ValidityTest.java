package dev.paddock.lock.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class ValidityTest {
    static final Duration TERM = Duration.ofMinutes(100);

    static long minutesAgo(int minutes) {
        return System.nanoTime() - Duration.ofMinutes(minutes).toNanos();
    }

    @Test
    void countsFromSendingLessTheDriftMargin() {
        assertThat(new Validity(minutesAgo(94), TERM).isValid()).isTrue();
        assertThat(new Validity(minutesAgo(96), TERM).isValid()).isFalse();
    }

    @Test
    void onlyEverMovesForwardAndNeverRevives() {
        Validity validity = new Validity(minutesAgo(90), TERM);
        assertThat(validity.extend(minutesAgo(10), TERM)).isTrue();
        assertThat(validity.extend(minutesAgo(50), TERM)).isTrue();
        assertThat(Duration.ofNanos(validity.remainingNanos())).isGreaterThan(Duration.ofMinutes(80));

        validity.revoke();
        assertThat(validity.extend(minutesAgo(0), TERM)).isFalse();
        assertThat(new Validity(minutesAgo(96), TERM).extend(minutesAgo(0), TERM))
                .isFalse();
    }
}
