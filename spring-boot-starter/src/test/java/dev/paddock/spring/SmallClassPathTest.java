package dev.paddock.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.testbed.ChildJvm;
import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.ZooKeeperServer;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Import;

/** Runs an application in a JVM of its own, with the starter, one backend and few or none of the optional jars. */
class SmallClassPathTest {
    private static final String OPTIONAL = ".*/(cache-binlog|testbed|lock-redis|lock-zookeeper|curator|zookeeper"
            + "|micrometer-core|hibernate|jakarta|spring-(tx|jdbc|orm|data|integration|test|context-support)"
            + "|spring-boot-(?!starter|autoconfigure|\\d)).*";

    @ParameterizedTest(name = "with {0}")
    @CsvSource({"lock-redis", "lock-zookeeper|curator|zookeeper|spring-tx|spring-boot-health"})
    void theStarterWorksAndLeavesNoThread(String kept) {
        List<String> arguments = new ArrayList<>(List.of(kept));
        for (String property : Apps.redis(RedisServer.shared())) {
            arguments.add("--" + property);
        }
        for (String property : Apps.isolated()) {
            arguments.add("--" + property);
        }
        if (kept.contains("zookeeper")) {
            arguments.add("--paddock.locks.uri=" + ZooKeeperServer.shared().uri() + "/small");
        }

        try (ChildJvm child = ChildJvm.start(Launcher.class, arguments.toArray(String[]::new))) {
            assertThat(child.expect("result", Apps.PATIENCE.multipliedBy(3))).contains("1 1 saved saved true");
            assertThat(child.expect("threads")).contains("[]");
            assertThat(child.awaitExit(Apps.PATIENCE)).isZero();
        }
    }

    public static final class Launcher {
        public static void main(String[] arguments) throws Exception {
            List<URL> jars = new ArrayList<>();
            for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
                // Only the last folders count: the checkout may be anywhere.
                String name = entry.replace('\\', '/')
                        .replaceAll(".*(/[^/]+/target/.*|/[^/]+\\.jar)", "$1")
                        .replace("/paddock-", "/");
                if (!name.matches(OPTIONAL) || name.matches("/(" + arguments[0] + ").*")) {
                    jars.add(new File(entry).toURI().toURL());
                }
            }
            ClassLoader loader = new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
            Thread.currentThread().setContextClassLoader(loader);
            loader.loadClass("dev.paddock.spring.SmallClassPathTest$Application")
                    .getMethod("main", String[].class)
                    .invoke(null, (Object) arguments);
        }
    }

    @EnableAutoConfiguration
    @EnableCaching
    @Import(Counter.class)
    public static class Application {
        public static void main(String[] arguments) throws InterruptedException {
            try (var context = SpringApplication.run(Application.class, arguments)) {
                Counter counter = context.getBean(Counter.class);
                var cache = context.getBean(CacheManager.class).getCache("counts");
                cache.get("other");
                cache.put("other", "value");
                System.out.println("result " + counter.next("a") + " " + counter.next("a") + " " + counter.save("a")
                        + " " + counter.next("a") + " "
                        + !(Libraries.DATA_REDIS
                                || Libraries.JDBC
                                || Libraries.JPA
                                || Libraries.BINLOG
                                || Libraries.REDIS_LOCKS == Libraries.TRANSACTIONS));
            }
            List<String> left = new ArrayList<>();
            for (Thread thread : Thread.getAllStackTraces().keySet()) {
                if (thread.getName().matches("(paddock|lettuce).*")) {
                    thread.join(10_000);
                    if (thread.isAlive()) {
                        left.add(thread.getName());
                    }
                }
            }
            System.out.println("threads " + left);
        }
    }

    public static class Counter {
        private final AtomicInteger calls = new AtomicInteger();

        @Cacheable(cacheNames = "counts", sync = true)
        public String next(String key) {
            return String.valueOf(calls.incrementAndGet());
        }

        @Locked("#key")
        @CachePut("counts")
        public String save(String key) {
            return CurrentLease.get().isValid() ? "saved" : "lost";
        }
    }
}
