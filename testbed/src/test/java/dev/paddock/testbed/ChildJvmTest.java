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
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChildJvmTest {
    @Test
    void frozenChildIsSilentAndAFailureIsQuoted() {
        try (ChildJvm child = ChildJvm.start(Doubler.class)) {
            child.send("1");
            assertThat(child.expect("twice")).isEqualTo("2");
            child.freeze();
            child.send("2");
            assertThat(child.poll(Duration.ofMillis(200))).isEmpty();
            child.thaw();
            assertThat(child.expect("twice")).isEqualTo("4");
            child.send("three");
            assertThatThrownBy(() -> child.expect("twice")).hasMessageContaining("NumberFormatException");
        }
    }

    @Test
    void serversEndWithAKilledJvm() {
        int port;
        try (ChildJvm child =
                ChildJvm.start(List.of("-Djava.io.tmpdir=" + Scratch.folder("owner")), ServerOwner.class)) {
            port = Integer.parseInt(child.expect("port"));
        }
        await().untilAsserted(() -> assertThatThrownBy(() -> new Socket(Ports.LOOPBACK, port).close())
                .isInstanceOf(ConnectException.class));
    }

    static class Doubler {
        public static void main(String[] args) {
            new BufferedReader(new InputStreamReader(System.in, UTF_8))
                    .lines()
                    .forEach(line -> System.out.println("twice " + 2 * Integer.parseInt(line)));
        }
    }

    static class ServerOwner {
        public static void main(String[] args) throws IOException {
            System.out.println("port " + RedisServer.startLocal().port());
            System.in.readAllBytes();
        }
    }
}
