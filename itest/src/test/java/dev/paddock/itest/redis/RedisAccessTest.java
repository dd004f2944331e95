package dev.paddock.itest.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.lock.Lease;
import dev.paddock.lock.LockException;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockUnavailableException;
import dev.paddock.lock.redis.RedisLocks;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.Hold;
import dev.paddock.testbed.Ports;
import dev.paddock.testbed.Processes;
import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.Scratch;
import dev.paddock.testbed.Tls;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import java.lang.ProcessBuilder.Redirect;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Ways to reach a server, and servers that are refused. */
class RedisAccessTest extends OnRedis {
    @ParameterizedTest
    @CsvSource({"resp2, false", "RESP3, true"})
    void locksAreHandedOverInEitherProtocolAndAnyDatabase(String protocol, boolean negotiated) throws Exception {
        RedisServer server = own(RedisServer.start());
        handOver(server.uri() + "/3", "protocol=" + protocol);
        assertThat(server.info("commandstats").containsKey("cmdstat_hello")).isEqualTo(negotiated);
        assertThat(server.info("keyspace")).containsOnlyKeys("db3");
    }

    @Test
    void aPasswordWorksAndAWrongOneIsNotShown() throws Exception {
        RedisServer server = own(RedisServer.start("--requirepass", "p@ss:w/rd+1"));
        handOver("redis://:p%40ss:w%2Frd+1@" + server.address());
        assertThatThrownBy(() -> open("redis://:hunter2@" + server.address(), CALM))
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContaining("WRONGPASS")
                .satisfies(
                        failure -> assertThat(Throwables.getStackTrace(failure)).doesNotContain("hunter2"));
        assertThatThrownBy(() -> open(server.uri(), CALM))
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContaining("NOAUTH");
    }

    @Test
    void theDocumentedAclIsEnoughForEverything() throws Exception {
        RedisServer server = own(RedisServer.start());
        server.addUser("locks", "secret", documentedRules("+select"));
        FaultProxy proxy = own(server.proxy());
        String uri = "redis://locks:secret@" + proxy.address() + "/1";
        handOver(uri);

        LockService locks = open(uri, "lease=2s", CALM);
        Hold lost = proxy.dropReplyTo(request -> request.contains("EVAL"));
        Lease writer = locks.readWriteLock("a").writeLock().acquire(PATIENT);
        assertThat(lost.wasHeld()).isTrue();
        Lease reader = writer.downgrade();
        stays(Duration.ofMillis(2200), () -> assertThat(reader.isValid()).isTrue());
        assertThat(locks.forceRelease("a")).isTrue();
        // Lettuce tries to announce its version, and does without.
        assertThat(server.list("ACL", "LOG")).allMatch(denial -> denial.contains("object, client"));
    }

    @Test
    void eachDocumentedCommandThatIsMissingIsNamedAtOpen() throws Exception {
        RedisServer server = own(RedisServer.start());
        for (String rule : documentedRules()) {
            // Without these three, waiters still find their grants by polling.
            if (rule.startsWith("+") && !rule.matches("\\+(publish|subscribe|ping)")) {
                server.addUser("locks", "secret", documentedRules());
                server.command("ACL", "SETUSER", "locks", "-" + rule.substring(1));
                server.command("SCRIPT", "FLUSH");
                assertThatThrownBy(() -> open("redis://locks:secret@" + server.address(), CALM), rule)
                        .isExactlyInstanceOf(LockException.class)
                        .message()
                        .containsIgnoringCase(rule.substring(1));
            }
        }
    }

    @Test
    void aUserWithoutChannelsIsStillServed() throws Exception {
        RedisServer server = own(RedisServer.start());
        server.addUser("locks", "secret", "~*", "resetchannels", "+@all");
        handOver("redis://locks:secret@" + server.address());
    }

    @Test
    void tlsWorksWithAPrivateCaAndRefusesAnUnknownOne() throws Exception {
        RedisServer server = own(RedisServer.startWithTls());
        handOver(server.tlsUri(), "ca=" + Tls.certificate());
        assertThatThrownBy(() -> open(server.tlsUri(), CALM))
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContaining("ca=<PEM file>");
    }

    @Test
    void tlsReachesTheNodesThatAClusterAnnounces() throws Exception {
        RedisServer node = own(RedisServer.startWithTls(
                "--cluster-enabled",
                "yes",
                "--cluster-port",
                "" + Ports.free(),
                "--tls-cluster",
                "yes",
                "--tls-ca-cert-file",
                Tls.certificate().toString()));
        node.command("CLUSTER", "ADDSLOTSRANGE", 0, 16383);
        handOver(node.tlsUri().replace("rediss://127.0.0.1", "rediss-cluster://localhost"), "ca=" + Tls.certificate());
        assertThat(node.keys("*" + namespace + "*")).hasSize(32);
    }

    @Test
    void sentinelsAreReachedOverTlsWithAPasswordOfTheirOwn() throws Exception {
        RedisServer primary = own(RedisServer.startWithTls("--requirepass", "data"));
        int port = Ports.free();
        Path config = Files.writeString(Scratch.folder("sentinel").resolve("sentinel.conf"), """
                bind %1$s
                port 0
                tls-port %2$d
                tls-cert-file "%3$s"
                tls-ca-cert-file "%3$s"
                tls-key-file "%4$s"
                tls-auth-clients no
                tls-replication yes
                requirepass w&tch
                sentinel monitor main %1$s %5$d 1
                sentinel auth-pass main data
                """.formatted(
                        Ports.HOST,
                        port,
                        Tls.certificate(),
                        primary.list("CONFIG", "GET", "tls-key-file").get(1),
                        URI.create(primary.tlsUri()).getPort()));
        String program = Processes.find("redis-server", "Install Redis.").toString();
        Process sentinel = Processes.start(
                new ProcessBuilder(program, config.toString(), "--sentinel").redirectOutput(Redirect.DISCARD));
        own(() -> Processes.kill(sentinel));
        String uri = "rediss-sentinel://:data@" + Ports.HOST + ":" + port + "#main";
        String trust = "ca=" + Tls.certificate();

        eventually(() -> assertThatThrownBy(() -> open(uri, CALM, trust, "sentinelPassword=hunter2"))
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContainingAll("Sentinel at", "WRONGPASS", "sentinelPassword=")
                .satisfies(
                        failure -> assertThat(Throwables.getStackTrace(failure)).doesNotContain("hunter2")));
        assertThatThrownBy(() -> open(uri, CALM, trust)).hasMessageContainingAll("NOAUTH", "sentinelPassword=");
        handOver(uri, trust, "sentinelPassword=w%26tch");
    }

    @Test
    void aServerThatMayEvictIsRefusedUnlessAccepted() throws Exception {
        RedisServer server = own(RedisServer.start("--maxmemory-policy", "volatile-lru"));
        LockService early = open(server.uri(), CALM);
        hold(early, "no memory limit, so nothing is evicted").close();

        server.command("CONFIG", "SET", "maxmemory", "50mb");
        assertThatThrownBy(() -> open(server.uri(), CALM))
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContainingAll("maxmemory-policy volatile-lru", "noeviction", "eviction=accept");
        hold(open(server.uri(), CALM, "Eviction = ACCEPT"), "a").close();
        hold(
                        own(RedisLocks.builder(own(RedisClient.create(server.uri())))
                                .acceptEviction()
                                .build()),
                        "a")
                .close();
        eventually(() -> assertThatThrownBy(() -> token(early, "b")).hasMessageContaining("maxmemory-policy"));
        eventually(() -> assertThat(server.keys(key("*"))).isEmpty());
    }

    @Test
    void aReplicaIsRefusedByName() {
        RedisServer replica = own(own(RedisServer.startLocal()).startReplica());
        assertThatThrownBy(() -> open(replica.uri(), CALM))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("is a replica");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theApplicationsClientStaysOpenAndUnchanged(boolean withUri) throws Exception {
        RedisURI uri = RedisURI.create(RedisServer.shared().uri());
        RedisClient client = own(withUri ? RedisClient.create() : RedisClient.create(uri));
        ClientOptions options = client.getOptions();
        RedisLocks.Builder builder = withUri ? RedisLocks.builder(client, uri) : RedisLocks.builder(client);
        try (LockService locks =
                builder.namespace(namespace).lease(Duration.ofMinutes(5)).build()) {
            hold(locks, "a");
            assertThat(RedisServer.shared().number("PTTL", key("a"))).isGreaterThan(240_000);
        }
        assertThat(client.getOptions()).isSameAs(options);
        assertThat(client.connect(uri).sync().exists(key("a"))).isZero();
    }

    @Test
    void aClientWithNoUriIsRefusedWithTheFix() {
        RedisClient client = own(RedisClient.create());
        assertThatThrownBy(() -> RedisLocks.builder(client).build()).hasMessageContaining("pass a RedisURI");
    }

    @Test
    void theExampleInTheDocsWorks() throws Exception {
        RedisURI uri = RedisURI.create(RedisServer.shared().uri());
        RedisClient client = own(RedisClient.create());
        // doc: start
        LockService locks = RedisLocks.builder(client, uri)
                .namespace("shop")
                .lease(Duration.ofSeconds(30))
                .build();
        // doc: end
        assertThat(hold(own(locks), namespace).isValid()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "eviction=yes, eviction=accept",
        "namspace=a, Unknown option 'namspace'",
        "protocol=4, resp2 or resp3",
        "master=m, needs redis-sentinel"
    })
    void aBadOptionIsExplained(String option, String explanation) {
        assertThatThrownBy(() -> open(RedisServer.shared().uri(), option))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(explanation);
    }

    private void handOver(String uri, String... options) throws Exception {
        String all = String.join("&", LONG_LEASE, CALM, String.join("&", options));
        LockService first = open(uri, all);
        Lease held = hold(first, "handed over");
        CompletableFuture<Lease> waiter = queue(open(uri, all), "handed over", first);
        held.close();
        try (Lease next = waiter.get()) {
            assertThat(next.fencingToken()).isGreaterThan(held.fencingToken());
        }
    }
}
