package dev.paddock.testbed;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Three ZooKeeper servers in child JVMs, without fsync. Each reaches its leader through proxies of its own, so that it
 * can be cut off.
 */
public final class ZooKeeperEnsemble implements AutoCloseable {
    private static final int SIZE = 3;
    /** A cut-off follower goes on answering its clients for this long, which is longer than a test's session. */
    private static final int SYNC_LIMIT_MILLIS = 20_000;

    private final List<ZooKeeperServer> servers = new ArrayList<>();
    private final Map<ZooKeeperServer, List<FaultProxy>> linksToLeader = new HashMap<>();

    private ZooKeeperEnsemble(String... jvmOptions) {
        List<Integer> quorumPorts = Stream.generate(Ports::free).limit(SIZE).toList();
        List<Integer> electionPorts = Stream.generate(Ports::free).limit(SIZE).toList();
        List<String> options = new ArrayList<>(List.of("-Dzookeeper.forceSync=no", "-Dzookeeper.preAllocSize=1024"));
        options.addAll(List.of(jvmOptions));
        for (int id = 0; id < SIZE; id++) {
            String limit = Integer.toString(SYNC_LIMIT_MILLIS / ZooKeeperServer.TICK_MILLIS);
            Map<String, String> settings = new HashMap<>(Map.of("initLimit", "20", "syncLimit", limit));
            List<FaultProxy> links = new ArrayList<>();
            for (int peer = 0; peer < SIZE; peer++) {
                int port = quorumPorts.get(peer);
                if (peer != id) {
                    // A follower can be quicker than its new leader. It would retry a refusal, but a reset ends the
                    // term.
                    FaultProxy link = new FaultProxy(port, Duration.ofSeconds(3));
                    links.add(link);
                    port = link.port();
                }
                settings.put("server." + (peer + 1), Ports.HOST + ":" + port + ":" + electionPorts.get(peer));
            }
            int port = Ports.free();
            ZooKeeperServer server =
                    new ZooKeeperServer(ZooKeeperServer.childJvm(port, id + 1, settings, options), port);
            server.launch();
            servers.add(server);
            linksToLeader.put(server, links);
        }
        servers.forEach(Server::awaitReady);
    }

    /** Starts the three, and waits until all of them serve. */
    public static ZooKeeperEnsemble start(String... jvmOptions) {
        return new ZooKeeperEnsemble(jvmOptions);
    }

    /** Returns the addresses of all three, separated by commas. */
    public String connectString() {
        return servers.stream().map(Server::address).collect(Collectors.joining(","));
    }

    /** Returns {@code zookeeper://} with the addresses of all three. */
    public String uri() {
        return "zookeeper://" + connectString();
    }

    /** Returns all three, running or not. */
    public List<ZooKeeperServer> servers() {
        return List.copyOf(servers);
    }

    /** Returns the leader, waiting for an election if need be. */
    public ZooKeeperServer leader() {
        return awaitMode("leader").get(0);
    }

    /** Returns the running followers, waiting until there is one. */
    public List<ZooKeeperServer> followers() {
        return awaitMode("follower");
    }

    /** Kills the leader, waits until the other two serve again, and returns the new leader. */
    public ZooKeeperServer killLeader() {
        leader().kill();
        ZooKeeperServer successor = leader();
        followers();
        return successor;
    }

    /** Stalls a follower's link to the leader. For 20 s it still answers its clients' pings and reads. */
    public void cutOff(ZooKeeperServer follower) {
        if (!followers().contains(follower)) {
            throw new IllegalArgumentException(follower.address() + " is not a follower");
        }
        linksToLeader.getOrDefault(follower, List.of()).forEach(FaultProxy::stall);
    }

    /** Ends every cut. */
    public void heal() {
        linksToLeader.values().forEach(links -> links.forEach(FaultProxy::resume));
    }

    private List<ZooKeeperServer> awaitMode(String mode) {
        List<ZooKeeperServer> found = new ArrayList<>();
        Support.await(
                "a " + mode,
                () -> found.addAll(servers.stream()
                        .filter(server ->
                                server.isUp() && server.fourLetters("srvr").contains("Mode: " + mode))
                        .toList()));
        return found;
    }

    @Override
    public void close() {
        servers.forEach(Server::close);
        linksToLeader.values().forEach(links -> links.forEach(FaultProxy::close));
    }
}
