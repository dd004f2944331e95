package dev.paddock.cache;

import dev.failsafe.RateLimiter;
import dev.paddock.cache.GuardedCache.WarmUpProgress;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** Reads a list of keys at a bounded rate, in steps of about a tenth of a second. */
final class WarmUp {
    private static final int STEPS_PER_SECOND = 10;

    private WarmUp() {}

    static <K, V> WarmUpProgress run(
            Cache<K, V> cache, List<? extends K> keys, double keysPerSecond, Consumer<WarmUpProgress> listener)
            throws InterruptedException {
        Checks.require(keysPerSecond >= 0.001, "keysPerSecond must be at least 0.001, but is " + keysPerSecond);
        Checks.notNull(listener, "The progress callback");
        Source<K, V> source = cache.sourceFor(keys.size());
        RateLimiter<Object> limiter = RateLimiter.smoothBuilder(
                        Duration.ofNanos((long) Math.max(1, 1e9 / keysPerSecond)))
                .build();
        int step = (int) Math.max(1, Math.min(source.maxKeys(), keysPerSecond / STEPS_PER_SECOND));
        WarmUpProgress progress = new WarmUpProgress(0, 0, keys.size());
        for (List<? extends K> chunk : Lists.chunks(keys, step)) {
            limiter.acquirePermits(chunk.size());
            List<Want<K, V>> wants = cache.wantAll(chunk);
            try {
                cache.read(wants, source);
            } catch (CacheException e) {
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
                throw e;
            }
            int failed = Lists.filter(wants, want -> want.state != Want.State.DELIVERED)
                    .size();
            progress = new WarmUpProgress(progress.done() + chunk.size(), progress.failed() + failed, keys.size());
            listener.accept(progress);
        }
        return progress;
    }
}
