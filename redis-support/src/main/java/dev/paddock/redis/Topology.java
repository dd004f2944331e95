package dev.paddock.redis;

import dev.paddock.redis.Link.Use;
import dev.paddock.redis.RedisFailure.Kind;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Which server is primary for a key. Lettuce's own routing is not used, because it hides which server answered and
 * stays on a primary that Sentinel has deposed.
 *
 * <p>Sentinels and Cluster nodes are both <em>guides</em>, asked one after another until one answers. A Cluster is asked
 * after a failure or a redirection. Sentinels are also asked twice a second, since a deposed primary goes on accepting
 * writes for seconds and says nothing.
 */
final class Topology {
    private static final long SENTINEL_PERIOD = TimeUnit.MILLISECONDS.toNanos(500);
    private static final int DOUBTS_PER_GUIDE = 10;
    private static final long LOOKUP_PAUSE = TimeUnit.MILLISECONDS.toNanos(100);

    final boolean cluster;

    private final Links links;
    private final RedisURI template;
    private final List<Node> seeds = new ArrayList<>();
    private final Map<String, Node> nodes = new ConcurrentHashMap<>();
    private final AtomicReference<CompletableFuture<?>> lookup =
            new AtomicReference<>(CompletableFuture.completedFuture(true));

    /** By slot, or a single one off Cluster. Replaced whole, never changed. */
    private volatile @Nullable Node[] primaries;

    /** The one that answered last comes first. */
    private volatile List<Node> guides;

    private volatile long lookedUpAt = System.nanoTime() - SENTINEL_PERIOD;
    private volatile boolean doubted;
    private final AtomicInteger doubtsInARow = new AtomicInteger();

    Topology(Links links, List<RedisURI> uris, boolean cluster) {
        this.links = links;
        this.cluster = cluster;
        template = uris.get(0);
        primaries = new Node[cluster ? SlotHash.SLOT_COUNT : 1];
        if (cluster) {
            uris.forEach(uri -> seeds.add(node(uri.getHost(), uri.getPort())));
        } else if (template.getSentinels().isEmpty()) {
            primaries[0] = nodes.computeIfAbsent("", only -> new Node(links, template, Use.PRIMARY));
        } else {
            template.getSentinels().forEach(uri -> seeds.add(new Node(links, uri, Use.SENTINEL)));
        }
        guides = List.copyOf(seeds);
    }

    /** Null until a {@link #lookUp} has found it. */
    @Nullable
    Node primary(byte[] key) {
        return primaries[cluster ? SlotHash.getSlot(key) : 0];
    }

    /** The node that a {@code MOVED} or {@code ASK} reply of {@code sender} names. */
    Node redirection(String reply, Node sender) {
        String address = reply.substring(reply.lastIndexOf(' ') + 1);
        int colon = address.lastIndexOf(':');
        return announced(address.substring(0, colon), Integer.parseInt(address.substring(colon + 1)), sender);
    }

    /** Notes that the primaries may have changed. */
    void doubt() {
        doubted = true;
    }

    void tick() {
        if (!seeds.isEmpty() && (doubted || (!cluster && System.nanoTime() - lookedUpAt > SENTINEL_PERIOD))) {
            lookUp();
        }
    }

    /** Asks the guides, unless that is under way or has only just been done. */
    CompletableFuture<?> lookUp() {
        CompletableFuture<?> last = Objects.requireNonNull(lookup.get());
        CompletableFuture<Boolean> next = new CompletableFuture<>();
        if (!last.isDone() || System.nanoTime() - lookedUpAt < LOOKUP_PAUSE || !lookup.compareAndSet(last, next)) {
            return Objects.requireNonNull(lookup.get());
        }
        List<Node> candidates = new ArrayList<>(guides);
        if (!doubted) {
            doubtsInARow.set(0);
        } else if (doubtsInARow.incrementAndGet() % DOUBTS_PER_GUIDE == 0 || cluster) {
            // A cut-off guide keeps its old view. Sentinels are changed rarely: some learn of a failover late.
            Collections.rotate(candidates, -1);
        }
        doubted = false;
        ask(candidates, 0, next);
        return next;
    }

    private void ask(List<Node> candidates, int index, CompletableFuture<Boolean> done) {
        Node guide = candidates.get(index);
        CommandArgs<byte[], byte[]> args = cluster
                ? Link.args().add("SLOTS")
                : Link.args().add("get-master-addr-by-name").add(Keys.bytes(template.getSentinelMasterId()));
        guide.link()
                .ready
                .thenCompose(link -> link.send(cluster ? CommandType.CLUSTER : CommandType.SENTINEL, args, false)
                        .thenAccept(values -> learn(new Reply(link.server(), values), guide)))
                .whenComplete((ignored, error) -> {
                    if (error != null && index + 1 < candidates.size()) {
                        ask(candidates, index + 1, done);
                        return;
                    }
                    lookedUpAt = System.nanoTime();
                    if (error == null) {
                        done.complete(true);
                    } else {
                        done.completeExceptionally(explain(RedisFailure.of(guide.name, error)));
                    }
                });
    }

    /** People expect the URI's password to reach the Sentinels too. */
    private RedisFailure explain(RedisFailure failure) {
        String message = String.valueOf(failure.getMessage());
        return cluster || !(message.contains("NOAUTH") || message.contains("WRONGPASS"))
                ? failure
                : new RedisFailure(
                        failure.kind(), message + " (give the Sentinels' own login with sentinelPassword=)", failure);
    }

    private void learn(Reply reply, Node guide) {
        Set<Node> known = new LinkedHashSet<>(seeds);
        @Nullable Node[] found = new Node[primaries.length];
        if (cluster) {
            for (int i = 0; i < reply.size(); i++) {
                Reply range = reply.nested(i);
                for (int member = range.size() - 1; member >= 2; member--) {
                    Reply address = range.nested(member);
                    Node node =
                            announced(address.bytes(0) == null ? "" : address.text(0), (int) address.number(1), guide);
                    known.add(node);
                    if (member == 2) {
                        Arrays.fill(found, (int) range.number(0), (int) range.number(1) + 1, node);
                    }
                }
            }
        } else if (reply.size() == 2) {
            found[0] = node(reply.text(0), Integer.parseInt(reply.text(1)));
        } else {
            String message = guide.name + " knows no primary named '" + template.getSentinelMasterId()
                    + "': correct master=<name>";
            throw new RedisFailure(Kind.REFUSED, message, null);
        }
        List<Node> inTurn = new ArrayList<>(known);
        Collections.rotate(inTurn, -inTurn.indexOf(guide));
        guides = inTurn;
        Set<@Nullable Node> before = new HashSet<>(Arrays.asList(primaries));
        primaries = found;
        before.removeAll(new HashSet<>(Arrays.asList(found)));
        before.stream().filter(Objects::nonNull).forEach(node -> node.disconnect("is no longer a primary"));
    }

    /** A node that does not know its own address announces none, which means the host that was asked. */
    private Node announced(String host, int port, Node asked) {
        return node(host.isEmpty() || host.equals("?") ? asked.uri.getHost() : host, port);
    }

    private Node node(String host, int port) {
        return nodes.computeIfAbsent(host + ":" + port, address -> {
            RedisURI.Builder uri = RedisURI.Builder.redis(host, port)
                    .withSsl(template)
                    .withAuthentication(template)
                    .withDatabase(template.getDatabase());
            if (template.getClientName() != null) {
                uri.withClientName(template.getClientName());
            }
            return new Node(links, uri.build(), cluster ? Use.CLUSTER_NODE : Use.PRIMARY);
        });
    }
}
