package dev.paddock.lock;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/**
 * Micrometer meters for a lock service: the timers {@code paddock.lock.wait} (by {@code outcome}) and
 * {@code paddock.lock.hold}, and the counter {@code paddock.lock.lost}. Needs micrometer-core on the class path.
 */
public final class LockMetrics implements MeterBinder {
    private final LockService locks;
    private final Tags tags;

    /** Meters for the service, each with the given tags. */
    public LockMetrics(LockService locks, Tag... tags) {
        this.locks = locks;
        this.tags = Tags.of(tags);
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        List<Timer> waits = Arrays.stream(LockListener.Outcome.values())
                .map(outcome -> Timer.builder("paddock.lock.wait")
                        .description("Time from asking for a lock to the outcome")
                        .tags(tags.and("outcome", outcome.name().toLowerCase(Locale.ROOT)))
                        .register(registry))
                .toList();
        Timer holds = Timer.builder("paddock.lock.hold")
                .description("Time from the start of a lease to its end")
                .tags(tags)
                .register(registry);
        Counter losses = Counter.builder("paddock.lock.lost")
                .description("Leases that ended before their holder closed them")
                .tags(tags)
                .register(registry);
        locks.addListener(new LockListener() {
            @Override
            @SuppressWarnings("EnumOrdinal") // The list was built from values().
            public void waited(String name, Outcome outcome, long waitNanos) {
                waits.get(outcome.ordinal()).record(waitNanos, TimeUnit.NANOSECONDS);
            }

            @Override
            public void held(String name, boolean lost, long holdNanos) {
                holds.record(holdNanos, TimeUnit.NANOSECONDS);
                if (lost) {
                    losses.increment();
                }
            }
        });
    }
}
