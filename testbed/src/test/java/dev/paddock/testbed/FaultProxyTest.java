package dev.paddock.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.ConnectException;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class FaultProxyTest {
    private final RedisServer redis = RedisServer.shared();
    private final FaultProxy proxy = redis.proxy();
    private final String key = UUID.randomUUID().toString();

    @AfterEach
    void closeProxy() {
        proxy.close();
    }

    @Test
    void stallKeepsBackOneDirectionAndLosesNothing() throws IOException {
        try (Client client = new Client()) {
            proxy.stall();
            client.send("INCR " + key).hearsNothing();
            assertThat(redis.command("GET", key)).isNull();
            proxy.resume(Direction.REQUESTS);
            await().until(() -> redis.number("EXISTS", key) == 1);
            client.hearsNothing();
            proxy.resume();
            assertThat(client.read()).isEqualTo(":1");
            assertThat(proxy.bytes(Direction.REPLIES)).isEqualTo(":1\r\n".length());
        }
    }

    @Test
    void heldRequestDoesNotReachTheServerUntilReleased() throws IOException {
        try (Client client = new Client()) {
            Hold hold = proxy.holdRequest(request -> request.contains("INCR"));
            assertThat(client.send("PING").read()).isEqualTo("+PONG");
            client.send("INCR " + key);
            hold.awaitHeld();
            assertThat(redis.command("GET", key)).isNull();
            hold.release();
            assertThat(client.read()).isEqualTo(":1");
        }
    }

    @Test
    void droppedReplyLeavesTheRequestDone() throws IOException {
        try (Client client = new Client()) {
            Hold drop = proxy.dropReplyTo(request -> request.contains("INCR"));
            assertThatThrownBy(client.send("INCR " + key)::read).isInstanceOf(SocketException.class);
            assertThat(drop.wasHeld()).isTrue();
        }
        try (Client client = new Client()) {
            assertThat(client.send("INCR " + key).read()).isEqualTo(":2");
        }
    }

    @Test
    void faultsCanPickConnectionsByWhatTheySent() throws IOException {
        try (Client plain = new Client();
                Client marked = new Client()) {
            marked.send("INCR " + key).read();
            proxy.only("INCR").stall();
            marked.send("PING").hearsNothing();
            proxy.only("INCR").reset();
            assertThatThrownBy(marked::read).isInstanceOf(SocketException.class);
            assertThat(plain.send("PING").read()).isEqualTo("+PONG");
            assertThat(proxy.connections()).isOne();
            assertThat(proxy.connectionsAccepted()).isEqualTo(2);
        }
        await().until(() -> proxy.connections() == 0);
    }

    @Test
    void refusesThenLeadsToAnotherServer() throws IOException {
        proxy.refuse();
        assertThatThrownBy(Client::new).isInstanceOf(ConnectException.class);
        try (RedisServer other = RedisServer.start()) {
            proxy.retarget(other.port());
            proxy.accept();
            try (Client client = new Client()) {
                client.send("INCR " + key).read();
            }
            assertThat(other.keys("*")).containsExactly(key);
        }
    }

    @Test
    void delayAppliesEachWayAndKeepsOrder() throws IOException {
        try (Client client = new Client()) {
            proxy.delay(Duration.ofMillis(100));
            long start = System.nanoTime();
            client.send("PING").send("INCR " + key);
            assertThat(client.read()).isEqualTo("+PONG");
            assertThat(client.read()).isEqualTo(":1");
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(200));
        }
    }

    private final class Client implements AutoCloseable {
        private final Socket socket = new Socket(Ports.LOOPBACK, proxy.port());
        private final BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));

        Client() throws IOException {}

        Client send(String command) throws IOException {
            socket.getOutputStream().write((command + "\r\n").getBytes(UTF_8));
            return this;
        }

        String read() throws IOException {
            socket.setSoTimeout(30_000);
            return in.readLine();
        }

        void hearsNothing() throws IOException {
            socket.setSoTimeout(150);
            assertThatThrownBy(in::readLine).isInstanceOf(SocketTimeoutException.class);
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }
    }
}
