package dev.paddock.cache.binlog;

import dev.paddock.cache.GuardedCache;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts clears and logs their cause. A cause that repeats is logged once a minute for each cache. */
final class ClearLog {
    private static final Logger LOG = LoggerFactory.getLogger(ChangeInvalidator.class);
    private static final long QUIET_NANOS = Duration.ofMinutes(1).toNanos();

    private final Map<String, Entry> last = new ConcurrentHashMap<>();
    private final AtomicLong count = new AtomicLong();

    private record Entry(String cause, long nanos) {}

    void cleared(GuardedCache<?, ?> cache, String cause) {
        count.incrementAndGet();
        Entry previous = last.get(cache.name());
        long now = System.nanoTime();
        if (previous == null || !previous.cause.equals(cause) || now - previous.nanos > QUIET_NANOS) {
            last.put(cache.name(), new Entry(cause, now));
            LOG.warn("Cleared cache '{}' after {}", cache.name(), cause);
        }
    }

    long count() {
        return count.get();
    }
}
