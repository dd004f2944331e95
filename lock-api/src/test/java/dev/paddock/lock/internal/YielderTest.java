package dev.paddock.lock.internal;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** On a clock that only the test moves. */
class YielderTest {
    private static final long MICROSECOND = 1_000;
    private static final long MILLISECOND = 1_000_000;

    private long now = Long.MAX_VALUE - 20 * MILLISECOND;
    private long yieldTakes = MICROSECOND;
    private long timeYielding;
    private final Yielder yielder = new Yielder(() -> now, () -> {
        now += yieldTakes;
        timeYielding += yieldTakes;
    });

    @Test
    void aQuietClientNeverYields() {
        for (int i = 0; i < 100; i++) {
            assertThat(sleeps(1, 50 * MICROSECOND)).isOne();
            now += 2 * MILLISECOND;
        }
        assertThat(timeYielding).isZero();
    }

    @Test
    void aBusyCallerOfANearStoreSleepsOnlyOnce() {
        assertThat(sleeps(10_000, 50 * MICROSECOND)).isOne();
    }

    @Test
    void aFarStoreStopsTheYieldingUntilItIsNearAgain() {
        long start = now;
        assertThat(sleeps(100_000, 300 * MICROSECOND)).isEqualTo(100_000);
        assertThat(timeYielding).isPositive().isLessThan((now - start) / 100);

        sleeps(40_000, 50 * MICROSECOND);
        assertThat(sleeps(1_000, 50 * MICROSECOND)).isZero();
    }

    @Test
    void threadsThatKeepTheCoreStopTheYieldingUntilTheyAreGone() {
        yieldTakes = 3 * MILLISECOND;
        long start = now;
        sleeps(100_000, 100 * MICROSECOND);
        assertThat(timeYielding).isPositive().isLessThan((now - start) / 20);

        yieldTakes = MICROSECOND;
        sleeps(40_000, 50 * MICROSECOND);
        assertThat(sleeps(1_000, 50 * MICROSECOND)).isZero();
    }

    @Test
    void oneLongPauseDoesNotStopTheYielding() {
        sleeps(400, 50 * MICROSECOND);
        yieldTakes = 200 * MILLISECOND;
        sleeps(1, 50 * MICROSECOND);
        yieldTakes = MICROSECOND;
        assertThat(sleeps(1_000, 50 * MICROSECOND)).isOne();
    }

    /** Waits for answers one after another, and counts the waits that end in a sleep. */
    private int sleeps(int waits, long answerTakes) {
        int sleeps = 0;
        for (int i = 0; i < waits; i++) {
            long due = now + answerTakes;
            if (!yielder.yieldFor(() -> now - due >= 0)) {
                sleeps++;
                now = due;
            }
        }
        return sleeps;
    }
}
