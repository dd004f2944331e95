package dev.paddock.cache.binlog;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a follower's thread tells the others. Only that thread changes it. */
final class Status {
    private static final Logger LOG = LoggerFactory.getLogger(BinlogFollower.class);

    private final Address address;
    private final long startedAt = System.currentTimeMillis();
    private final CountDownLatch settled = new CountDownLatch(1);
    private final AtomicLong rows = new AtomicLong();
    private final AtomicLong awaited = new AtomicLong();
    private volatile boolean leading;
    private volatile @Nullable Progress progress;
    private volatile @Nullable String problem;

    Status(Address address) {
        this.address = address;
    }

    void lead(boolean leading) {
        this.leading = leading;
        LOG.info("This node {} the log of {}", leading ? "now follows" : "no longer follows", address);
    }

    void advance(Progress progress) {
        this.progress = progress;
    }

    void addRows(long count) {
        rows.addAndGet(count);
    }

    /** Records how the last step ended: with a problem, or null. */
    void report(@Nullable String outcome) {
        if (outcome != null && !outcome.equals(problem)) {
            LOG.warn("Following the log of {} is held up, and will be retried: {}", address, outcome);
        }
        problem = outcome;
        settled.countDown();
    }

    /** Waits for the first report. */
    void awaitSettled(Duration wait) throws InterruptedException {
        if (!settled.await(wait.toNanos(), TimeUnit.NANOSECONDS)) {
            LOG.info("The follower of {} is still starting", address);
        }
    }

    boolean awaitCaughtUp(Duration wait) throws InterruptedException {
        long now = System.currentTimeMillis();
        long since = System.nanoTime();
        awaited.accumulateAndGet(now, Math::max);
        while (caughtUpAt() <= now) {
            if (wait.compareTo(Duration.ofNanos(System.nanoTime() - since)) <= 0) {
                return false;
            }
            Thread.sleep(2);
        }
        return true;
    }

    /** Whether a caller waits for more than this. */
    boolean isAwaited(long caughtUpAt) {
        return awaited.get() >= caughtUpAt;
    }

    private long caughtUpAt() {
        Progress known = progress;
        return known == null ? startedAt : known.caughtUpAt();
    }

    FollowerHealth health(long clears) {
        Progress known = progress;
        Position at = known == null ? new Position("", 0, 0) : known.position();
        Duration lag = Duration.ofMillis(Math.max(0, System.currentTimeMillis() - caughtUpAt()));
        return new FollowerHealth(
                leading, lag, at.file(), at.offset(), rows.get(), clears, Objects.toString(problem, ""));
    }
}
