package dev.paddock.testbed;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A Redis Cluster of three primaries, all local processes. Needs Redis 7 or later. */
public final class RedisCluster implements AutoCloseable {
    private static final int PRIMARIES = 3;
    private static final int SLOTS = 16_384;

    private final List<RedisServer> nodes = new ArrayList<>();

    private RedisCluster(int size, String... args) {
        List<Integer> busPorts = Stream.generate(Ports::free).limit(size).toList();
        for (int i = 0; i < size; i++) {
            String settings = "--cluster-enabled yes --cluster-node-timeout 2000 --cluster-replica-validity-factor 0"
                    + " --cluster-allow-replica-migration no --repl-ping-replica-period 1 --cluster-port "
                    + busPorts.get(i);
            RedisServer node = RedisServer.startLocal(Stream.concat(Stream.of(settings.split(" ", -1)), Stream.of(args))
                    .toArray(String[]::new));
            node.command("CLUSTER", "SET-CONFIG-EPOCH", i + 1);
            if (i < PRIMARIES) {
                node.command("CLUSTER", "ADDSLOTSRANGE", i * SLOTS / PRIMARIES, (i + 1) * SLOTS / PRIMARIES - 1);
            }
            // Meeting every node is much faster than waiting for gossip.
            for (int j = 0; j < i; j++) {
                node.command("CLUSTER", "MEET", Ports.HOST, nodes.get(j).port(), busPorts.get(j));
            }
            nodes.add(node);
        }
        Support.await("the nodes to meet", () -> everyNodeLists("master", size));
        for (int i = PRIMARIES; i < size; i++) {
            nodes.get(i).command("CLUSTER", "REPLICATE", id(nodes.get(i - PRIMARIES)));
        }
        nodes.subList(PRIMARIES, size).forEach(RedisServer::awaitInSync);
        Support.await("the nodes to learn of the replicas", () -> everyNodeLists("slave", size - PRIMARIES));
        awaitHealthy();
    }

    /** Starts three primaries. The arguments go to every node. */
    public static RedisCluster start(String... args) {
        return new RedisCluster(PRIMARIES, args);
    }

    /** Starts three primaries with one replica each. */
    public static RedisCluster startWithReplicas(String... args) {
        return new RedisCluster(2 * PRIMARIES, args);
    }

    /** Returns {@code redis-cluster://} with the addresses of all nodes. */
    public String uri() {
        return nodes.stream().map(Server::address).collect(Collectors.joining(",", "redis-cluster://", ""));
    }

    /** Returns all nodes, running or not. */
    public List<RedisServer> nodes() {
        return List.copyOf(nodes);
    }

    /** Returns the running primaries. */
    public List<RedisServer> primaries() {
        return running().stream().filter(RedisServer::isPrimary).toList();
    }

    /** Returns the keys on all primaries that match a glob pattern. */
    public List<String> keys(String pattern) {
        return primaries().stream().flatMap(node -> node.keys(pattern).stream()).toList();
    }

    public int slotOf(String key) {
        return (int) running().get(0).number("CLUSTER", "KEYSLOT", key);
    }

    /** Returns the primary that serves a slot. */
    public RedisServer ownerOf(int slot) {
        return primaries().stream()
                .filter(node -> serves(node, slot))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("No running primary serves slot " + slot));
    }

    /** Moves a slot and its keys to another primary, and returns that one. */
    public RedisServer moveSlot(int slot) {
        return moveSlot(slot, () -> {});
    }

    /** Moves a slot, calling back when half its keys have gone over, which is when clients get ASK and TRYAGAIN. */
    public RedisServer moveSlot(int slot, Runnable halfway) {
        RedisServer from = ownerOf(slot);
        List<RedisServer> primaries = primaries();
        RedisServer to = primaries.get((primaries.indexOf(from) + 1) % primaries.size());
        to.command("CLUSTER", "SETSLOT", slot, "IMPORTING", id(from));
        from.command("CLUSTER", "SETSLOT", slot, "MIGRATING", id(to));
        migrate(slot, from, to, (from.number("CLUSTER", "COUNTKEYSINSLOT", slot) + 1) / 2);
        halfway.run();
        while (from.number("CLUSTER", "COUNTKEYSINSLOT", slot) > 0) {
            migrate(slot, from, to, 1000);
        }
        Stream.concat(Stream.of(to, from), primaries.stream())
                .distinct()
                .forEach(node -> node.command("CLUSTER", "SETSLOT", slot, "NODE", id(to)));
        return to;
    }

    private static void migrate(int slot, RedisServer from, RedisServer to, long count) {
        if (from.raw("CLUSTER", "GETKEYSINSLOT", slot, count) instanceof List<?> keys && !keys.isEmpty()) {
            List<Object> command = new ArrayList<>(List.of("MIGRATE", Ports.HOST, to.port(), "", 0, 10_000));
            to.password().ifPresent(password -> command.addAll(List.of("AUTH", password)));
            command.add("KEYS");
            command.addAll(keys);
            from.command(command.toArray());
        }
    }

    /** Kills the primary of a slot, waits until its replica has taken over, and returns the new primary. */
    public RedisServer killPrimaryOf(int slot) {
        RedisServer victim = ownerOf(slot);
        if (!"1".equals(victim.info("replication").get("connected_slaves"))) {
            throw new IllegalStateException("Slot " + slot + " has no replica. Use startWithReplicas.");
        }
        victim.kill();
        Support.await(
                "a new primary of slot " + slot, () -> primaries().stream().anyMatch(node -> serves(node, slot)));
        awaitHealthy();
        return ownerOf(slot);
    }

    /** Waits until every running node finds all slots served. */
    public void awaitHealthy() {
        Support.await(
                "a healthy cluster",
                () -> running().stream()
                        .allMatch(node -> node.text("CLUSTER", "INFO").contains("cluster_state:ok")));
    }

    private boolean everyNodeLists(String flag, int count) {
        return nodes.stream()
                .allMatch(node -> node.text("CLUSTER", "NODES")
                                .lines()
                                .filter(line -> line.contains(flag))
                                .count()
                        == count);
    }

    private static boolean serves(RedisServer node, int slot) {
        return node.text("CLUSTER", "NODES")
                .lines()
                .filter(line -> line.contains("myself"))
                .flatMap(line -> Stream.of(line.split(" ", -1)).skip(8))
                .filter(range -> !range.startsWith("["))
                .map(range -> range.split("-", 2))
                .anyMatch(ends -> Integer.parseInt(ends[0]) <= slot && slot <= Integer.parseInt(ends[ends.length - 1]));
    }

    private static String id(RedisServer node) {
        return node.text("CLUSTER", "MYID");
    }

    private List<RedisServer> running() {
        return nodes.stream().filter(Server::isUp).toList();
    }

    @Override
    public void close() {
        nodes.forEach(RedisServer::close);
    }
}
