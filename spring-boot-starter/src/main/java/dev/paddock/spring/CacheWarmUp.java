package dev.paddock.spring;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.GuardedCache.WarmUpProgress;
import java.util.Collection;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.util.Assert;

/**
 * As a bean, fills a cache at start: after the liveness probe passes and before the readiness probe does. A key that
 * fails to load is logged and passed over; a key source that fails stops the application.
 */
public final class CacheWarmUp implements ApplicationRunner {
    private static final Logger LOG = LoggerFactory.getLogger(CacheWarmUp.class);

    private final Callable<WarmUpProgress> work;

    private CacheWarmUp(double keysPerSecond, Callable<WarmUpProgress> work) {
        Assert.isTrue(keysPerSecond > 0, "keysPerSecond must be positive, but is " + keysPerSecond);
        this.work = work;
    }

    /** Loads those of the keys that the cache lacks. */
    public static <K> CacheWarmUp of(
            GuardedCache<K, ?> cache, Callable<? extends Collection<? extends K>> keys, double keysPerSecond) {
        return new CacheWarmUp(keysPerSecond, () -> cache.warmUp(keys.call(), keysPerSecond, progress -> {}));
    }

    /** Calls a bean's {@code @Cacheable} method with each key. */
    public static <K> CacheWarmUp calling(
            Consumer<K> method, Callable<? extends Collection<? extends K>> keys, double keysPerSecond) {
        return new CacheWarmUp(keysPerSecond, () -> call(method, keys.call(), (long) (1e9 / keysPerSecond)));
    }

    @Override
    public void run(ApplicationArguments arguments) throws Exception {
        WarmUpProgress end = work.call();
        LOG.info("Warmed up {} of {} keys", end.done() - end.failed(), end.total());
    }

    private static <K> WarmUpProgress call(Consumer<K> method, Collection<? extends K> keys, long gapNanos)
            throws InterruptedException {
        int failed = 0;
        long next = System.nanoTime();
        for (K key : keys) {
            TimeUnit.NANOSECONDS.sleep(next - System.nanoTime());
            next = Math.max(next, System.nanoTime() - gapNanos) + gapNanos;
            try {
                method.accept(key);
            } catch (RuntimeException e) {
                if (failed++ == 0) {
                    LOG.warn("A key failed to warm up; further failures are only counted", e);
                }
            }
        }
        return new WarmUpProgress(keys.size(), failed, keys.size());
    }
}
