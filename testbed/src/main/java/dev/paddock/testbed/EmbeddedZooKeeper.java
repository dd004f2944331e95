package dev.paddock.testbed;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingServer;
import org.jspecify.annotations.Nullable;

/** A ZooKeeper server inside this JVM, without fsync. */
final class EmbeddedZooKeeper implements Host {
    private final Path data = Scratch.folder("zookeeper");
    private final InstanceSpec spec;
    private @Nullable TestingServer server;

    EmbeddedZooKeeper(int port) {
        System.setProperty("zookeeper.forceSync", "no");
        System.setProperty("zookeeper.preAllocSize", "1024");
        spec = new InstanceSpec(
                data.toFile(),
                port,
                Ports.free(),
                Ports.free(),
                false,
                1,
                -1,
                -1,
                Map.<String, Object>copyOf(ZooKeeperServer.SETTINGS),
                Ports.HOST);
    }

    @Override
    public void start() {
        Support.run(() -> Files.createDirectories(data));
        server = Support.call(() -> new TestingServer(spec, true));
    }

    @Override
    public void checkRunning() {
        // A failure to start is thrown by start().
    }

    @Override
    public void stop() {
        if (server != null) {
            Support.run(server::close);
            server = null;
        }
    }

    @Override
    public void kill() {
        stop();
    }

    @Override
    public void freeze() {
        throw new IllegalStateException("A server inside this JVM cannot be frozen. Use ZooKeeperServer.startForked.");
    }

    @Override
    public void thaw() {
        freeze();
    }

    @Override
    public void wipe() {
        Scratch.delete(data);
    }

    @Override
    public String kind() {
        return "this JVM";
    }
}
