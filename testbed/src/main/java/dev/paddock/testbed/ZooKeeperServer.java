package dev.paddock.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.Writer;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;
import org.jspecify.annotations.Nullable;

/**
 * A ZooKeeper server that allows sessions from 1 s to 60 s and any number of connections. Each admin method that reads
 * znodes uses a session of its own.
 */
public final class ZooKeeperServer extends Server {
    static final int TICK_MILLIS = 250;
    static final Map<String, String> SETTINGS = Map.of(
            "clientPortAddress", Ports.HOST,
            "tickTime", Integer.toString(TICK_MILLIS),
            "minSessionTimeout", "1000",
            "maxSessionTimeout", "60000",
            "maxClientCnxns", "0",
            "admin.enableServer", "false",
            "4lw.commands.whitelist", "*");

    /** The server derives a session's password from its id and this constant. */
    private static final long SESSION_PASSWORD_SEED = 0xB3415C00L;

    private static @Nullable ZooKeeperServer sharedServer;

    ZooKeeperServer(Host host, int port) {
        super(host, port);
    }

    /** Work on a connected client. */
    public interface Session<T extends @Nullable Object> {
        T apply(ZooKeeper client) throws Exception;
    }

    /** Returns this JVM's common server. Use a path of your own on it. */
    public static synchronized ZooKeeperServer shared() {
        if (sharedServer == null) {
            sharedServer = start();
            sharedServer.share();
        }
        return sharedServer;
    }

    /** Starts a server of your own, without fsync: a container where Docker answers, else inside this JVM. */
    public static ZooKeeperServer start() {
        if (Servers.inContainers()) {
            return startForked("-Dzookeeper.forceSync=no");
        }
        int port = Ports.free();
        return started(new EmbeddedZooKeeper(port), port);
    }

    /**
     * Starts a server with fsync on, which can be killed and frozen: a container where Docker answers, else a child
     * JVM.
     *
     * @param jvmOptions such as {@code -Dzookeeper.forceSync=no}. A child JVM compiles with C1 only, so benchmarks pass
     *     {@code -XX:TieredStopAtLevel=4}.
     */
    public static ZooKeeperServer startForked(String... jvmOptions) {
        int port = Ports.free();
        if (!Servers.inContainers()) {
            return started(childJvm(port, 1, Map.of(), List.of(jvmOptions)), port);
        }
        String image = Servers.setting("PADDOCK_ZOOKEEPER_IMAGE", "zookeeper:3.9");
        Map<String, String> environment = Map.of(
                "ZOO_TICK_TIME", Integer.toString(TICK_MILLIS),
                "ZOO_MAX_CLIENT_CNXNS", "0",
                "ZOO_ADMINSERVER_ENABLED", "false",
                "ZOO_4LW_COMMANDS_WHITELIST", "*",
                "ZOO_CFG_EXTRA", "minSessionTimeout=1000 maxSessionTimeout=60000",
                "JVMFLAGS", String.join(" ", jvmOptions));
        return started(new ContainerHost(image, port, 2181, container -> container.withEnv(environment)), port);
    }

    static Host childJvm(int port, int id, Map<String, String> settings, List<String> jvmOptions) {
        List<String> options = new ArrayList<>(List.of("-Xmx1g", "-Dzookeeper.jmx.log4j.disable=true"));
        options.addAll(jvmOptions);
        return new ProcessHost(data -> {
            Properties config = new Properties();
            config.putAll(SETTINGS);
            config.putAll(settings);
            config.setProperty("clientPort", Integer.toString(port));
            config.setProperty("dataDir", data.toString());
            Path file = data.resolve("zoo.cfg");
            try (Writer writer = Files.newBufferedWriter(file)) {
                config.store(writer, null);
            }
            Files.writeString(data.resolve("myid"), Integer.toString(id));
            return ChildJvm.command(options, QuorumPeerMain.class.getName(), file.toString());
        });
    }

    private static ZooKeeperServer started(Host host, int port) {
        ZooKeeperServer server = new ZooKeeperServer(host, port);
        server.launch();
        server.awaitReady();
        return server;
    }

    @Override
    boolean answers() {
        return fourLetters("srvr").contains("Mode: ");
    }

    /** Returns {@code zookeeper://127.0.0.1:port}. For Curator, the connect string is {@link #address()}. */
    @Override
    public String uri() {
        return "zookeeper://" + address();
    }

    @Override
    public String version() {
        return "ZooKeeper " + metric("zk_version").split("-", 2)[0];
    }

    /** Sends a four-letter command, such as "mntr" or "wchp", and returns the answer. */
    public String fourLetters(String word) {
        return Support.call(() -> {
            try (Socket socket = new Socket(Ports.LOOPBACK, port())) {
                socket.setSoTimeout(10_000);
                socket.getOutputStream().write(word.getBytes(UTF_8));
                return new String(socket.getInputStream().readAllBytes(), UTF_8);
            }
        });
    }

    /** Returns one value of "mntr", such as "zk_znode_count". */
    public String metric(String name) {
        return fourLetters("mntr")
                .lines()
                .filter(line -> line.startsWith(name + "\t"))
                .map(line -> line.substring(name.length() + 1))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(address() + " reports no " + name));
    }

    /** Counts all watches on this server: on data and on children. */
    public int watchCount() {
        return Integer.parseInt(metric("zk_watch_count"));
    }

    /** Returns the paths at or below a path whose data or existence is watched, once for each watching session. */
    public List<String> watches(String path) {
        List<String> watches = new ArrayList<>();
        String watched = "";
        for (String line : fourLetters("wchp").lines().toList()) {
            if (line.startsWith("/")) {
                watched = line;
            } else if (!line.isBlank() && (watched.equals(path) || watched.startsWith(asFolder(path)))) {
                watches.add(watched);
            }
        }
        return watches;
    }

    /** Returns the full paths of all znodes below a path, parents first; none if it does not exist. */
    public List<String> znodes(String path) {
        return withClient(client -> {
            List<String> found = new ArrayList<>();
            collect(client, path, found);
            return found;
        });
    }

    /** Returns the owning session of each ephemeral znode below a path. */
    public Map<String, Long> ephemerals(String path) {
        List<String> paths = znodes(path);
        return withClient(client -> paths.stream()
                .map(node -> Map.entry(node, Support.call(() -> owner(client, node))))
                .filter(node -> node.getValue() != 0)
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }

    private static long owner(ZooKeeper client, String path) throws KeeperException, InterruptedException {
        Stat stat = client.exists(path, false);
        return stat == null ? 0 : stat.getEphemeralOwner();
    }

    private static void collect(ZooKeeper client, String path, List<String> found)
            throws KeeperException, InterruptedException {
        try {
            for (String name : client.getChildren(path, false).stream().sorted().toList()) {
                String child = asFolder(path) + name;
                if (!child.equals("/zookeeper")) {
                    found.add(child);
                    collect(client, child, found);
                }
            }
        } catch (KeeperException.NoNodeException gone) {
            found.remove(path);
        }
    }

    private static String asFolder(String path) {
        return path.endsWith("/") ? path : path + "/";
    }

    /** Runs anything on a new session, and closes it. */
    public <T extends @Nullable Object> T withClient(Session<T> work) {
        return Support.call(() -> connect(0, new byte[16], (client, state) -> work.apply(client)));
    }

    /** Ends a session on the server, as if it had timed out. Its ephemeral znodes are gone on return. */
    public void expireSession(long id) {
        byte[] password = new byte[16];
        new Random(id ^ SESSION_PASSWORD_SEED).nextBytes(password);
        // Joining a session and closing it ends it, unless its owner takes it back first.
        Support.await(
                "session 0x" + Long.toHexString(id) + " to end",
                () -> connect(id, password, (client, state) -> state == KeeperState.Expired));
    }

    private interface Connected<T extends @Nullable Object> {
        T apply(ZooKeeper client, KeeperState state) throws Exception;
    }

    private <T extends @Nullable Object> T connect(long id, byte[] password, Connected<T> work) throws Exception {
        CompletableFuture<KeeperState> outcome = new CompletableFuture<>();
        ZooKeeper client = new ZooKeeper(
                address(),
                30_000,
                event -> {
                    if (event.getState() != KeeperState.Disconnected) {
                        outcome.complete(event.getState());
                    }
                },
                id,
                password);
        try {
            return work.apply(client, outcome.get(Support.PATIENCE.toSeconds(), SECONDS));
        } finally {
            client.close();
        }
    }
}
