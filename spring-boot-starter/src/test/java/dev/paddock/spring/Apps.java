package dev.paddock.spring;

import dev.paddock.testbed.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.context.PropertyPlaceholderAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** What the tests share: application settings and threads. */
final class Apps {
    static final Duration PATIENCE = Duration.ofSeconds(30);
    static final Runnable NOTHING = () -> {};

    private Apps() {}

    /** Paddock's auto-configuration, with no store named yet. */
    static ApplicationContextRunner bare() {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        AopAutoConfiguration.class,
                        PropertyPlaceholderAutoConfiguration.class,
                        PaddockLockAutoConfiguration.class,
                        PaddockCacheAutoConfiguration.class,
                        PaddockOperationsAutoConfiguration.class,
                        PaddockBinlogAutoConfiguration.class));
    }

    /** On the shared Redis. Contexts of one runner share their namespaces. */
    static ApplicationContextRunner onRedis() {
        return bare().withPropertyValues(redis(RedisServer.shared())).withPropertyValues(isolated());
    }

    static String[] redis(RedisServer server) {
        return new String[] {"spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + server.port()};
    }

    /** Namespaces of their own, a TTL, and timeouts that a loaded machine does not reach. */
    static String[] isolated() {
        String namespace = "t" + UUID.randomUUID();
        return new String[] {
            "paddock.cache.namespace=" + namespace,
            "paddock.cache.store-timeout=10s",
            "paddock.cache.near-lease=200ms", // The first changes in a new namespace wait this long.
            "paddock.cache.defaults.ttl=10m",
            "paddock.locks.timeout=10s"
        };
    }

    static <T> CompletableFuture<T> onThread(Callable<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Thread thread = new Thread(() -> {
            try {
                result.complete(work.call());
            } catch (Throwable failure) {
                result.completeExceptionally(failure);
            }
        });
        thread.setDaemon(true);
        thread.start();
        return result.orTimeout(90, TimeUnit.SECONDS);
    }

    static <T> List<T> together(int threads, IntFunction<T> work) {
        List<CompletableFuture<T>> results = new ArrayList<>();
        IntStream.range(0, threads).forEach(i -> results.add(onThread(() -> work.apply(i))));
        return results.stream().map(CompletableFuture::join).toList();
    }

    static void pass(CountDownLatch latch) {
        try {
            if (!latch.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
                throw new AssertionError("The latch never opened");
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Stops the thread that runs it until the test lets it go on. */
    static final class Pause implements Runnable {
        private final CountDownLatch reached = new CountDownLatch(1);
        private final CountDownLatch released = new CountDownLatch(1);

        @Override
        public void run() {
            reached.countDown();
            pass(released);
        }

        void awaitReached() {
            pass(reached);
        }

        void release() {
            released.countDown();
        }
    }
}
