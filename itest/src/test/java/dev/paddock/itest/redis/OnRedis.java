package dev.paddock.itest.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;

/** A test with a namespace of its own, which closes what it opens. */
abstract class OnRedis {
    static final Duration PATIENT = Duration.ofSeconds(30);

    /** Longer than {@link #PATIENT}, so that whatever happens in time did not happen by expiry. */
    static final String LONG_LEASE = "lease=60s";

    /** For tests in which a busy machine must not look like a silent server. */
    static final String CALM = "timeout=10s";

    final String namespace = UUID.randomUUID().toString();

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    <T extends AutoCloseable> T own(T resource) {
        opened.push(resource);
        return resource;
    }

    @AfterEach
    void closeAll() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    LockService open(String uri, String... options) {
        String[] parts = uri.split("#", 2);
        String query = "?namespace=" + namespace + "&" + String.join("&", options);
        return own(LockService.open(parts[0] + query + (parts.length == 2 ? "#" + parts[1] : "")));
    }

    String ledger() {
        return "paddock:lock:" + namespace + ":{10}";
    }

    String key(String name) {
        return ledger() + ":" + name;
    }

    static Lease hold(LockService locks, String name) throws InterruptedException {
        return locks.lock(name).acquire(PATIENT);
    }

    static long token(LockService locks, String name) throws InterruptedException {
        try (Lease lease = hold(locks, name)) {
            return lease.fencingToken();
        }
    }

    /** Starts to wait for a name, and returns once {@code observer} sees that in the store. */
    static CompletableFuture<Lease> queue(LockService locks, String name, LockService observer) {
        CompletableFuture<Lease> waiter = locks.lock(name).acquireAsync(PATIENT).toCompletableFuture();
        eventually(() -> assertThat(observer.inspect(name).waiting()).isEqualTo(1));
        return waiter;
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollInterval(Duration.ofMillis(10))
                .atMost(PATIENT)
                .ignoreExceptions()
                .untilAsserted(assertion);
    }

    /** Checks that something stays true throughout. */
    static void stays(Duration time, Runnable assertion) throws InterruptedException {
        for (long start = System.nanoTime(); since(start).compareTo(time) < 0; Thread.sleep(50)) {
            assertion.run();
        }
        assertion.run();
    }

    /** The ACL rules in the manual, and some more. */
    static String[] documentedRules(String... more) throws IOException {
        String manual = Files.readString(Path.of("../docs/redis.md"));
        Matcher acl = Pattern.compile("ACL SETUSER locks on >secret ([^`]+)").matcher(manual);
        assertThat(acl.find()).isTrue();
        return (acl.group(1) + String.join(" ", more)).strip().split("\\s+", -1);
    }

    static Duration since(long start) {
        return Duration.ofNanos(System.nanoTime() - start);
    }
}
