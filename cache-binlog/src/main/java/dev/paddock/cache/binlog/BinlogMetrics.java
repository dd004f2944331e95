package dev.paddock.cache.binlog;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;

/**
 * Micrometer meters for a follower, under {@code paddock.binlog}: the gauges {@code lag}, {@code file},
 * {@code position} and {@code leading}, and the counters {@code rows} and {@code clears}. Needs micrometer-core on the
 * class path.
 */
public final class BinlogMetrics implements MeterBinder {
    private static final String PREFIX = "paddock.binlog.";

    private final BinlogFollower follower;
    private final Tags tags;

    /** Meters for the follower, each with the given tags. */
    public BinlogMetrics(BinlogFollower follower, Tag... tags) {
        this.follower = follower;
        this.tags = Tags.of(tags);
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        TimeGauge.builder(PREFIX + "lag", follower, TimeUnit.MILLISECONDS, read(now ->
                        (double) now.lag().toMillis()))
                .description("Every change that is older than this has been invalidated")
                .tags(tags)
                .register(registry);
        gauge(registry, "file", "The number of the log file reached", now -> (double) Position.fileNumber(now.file()));
        gauge(registry, "position", "The offset reached in that file", now -> (double) now.position());
        gauge(registry, "leading", "1 on the node that reads the log", now -> now.leading() ? 1 : 0);
        counter(registry, "rows", "Changed rows of the mapped tables", now -> (double) now.rows());
        counter(registry, "clears", "Clears for changes that gave no keys", now -> (double) now.clears());
    }

    private void gauge(MeterRegistry registry, String name, String meaning, ToDoubleFunction<FollowerHealth> value) {
        Gauge.builder(PREFIX + name, follower, read(value))
                .description(meaning)
                .tags(tags)
                .register(registry);
    }

    private void counter(MeterRegistry registry, String name, String meaning, ToDoubleFunction<FollowerHealth> value) {
        FunctionCounter.builder(PREFIX + name, follower, read(value))
                .description(meaning)
                .tags(tags)
                .register(registry);
    }

    private static ToDoubleFunction<BinlogFollower> read(ToDoubleFunction<FollowerHealth> value) {
        return follower -> value.applyAsDouble(follower.health());
    }
}
