package dev.paddock.redis;

import dev.paddock.redis.RedisFailure.Kind;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One command on its way: routed, redirected and retried until its deadline. It is sent again only after a reply that
 * proves it did not run.
 */
final class Call {
    private static final int PROMPT_REDIRECTIONS = 4;

    final CompletableFuture<Reply> result = new CompletableFuture<>();

    private final Topology topology;
    private final byte[] routingKey;
    private final CommandType type;
    private final @Nullable Script script;
    private final List<byte[]> keys;
    private final Function<Server, List<byte[]>> args;
    private final long startedAt = System.nanoTime();

    private boolean waitsOutSplit = true;
    private int redirections;
    private boolean withSource;
    private volatile boolean parked;
    private volatile String obstacle = "Redis did not answer";

    Call(
            Topology topology,
            CommandType type,
            @Nullable Script script,
            List<byte[]> keys,
            Function<Server, List<byte[]>> args) {
        this.topology = topology;
        this.routingKey = keys.get(0);
        this.type = type;
        this.script = script;
        this.keys = keys;
        this.args = args;
    }

    /** Makes the call fail at once, with the code TRYAGAIN, if its keys are on two nodes. */
    Call failingOnSplit() {
        waitsOutSplit = false;
        return this;
    }

    void start() {
        Node primary = topology.primary(routingKey);
        if (primary != null) {
            sendTo(primary, false);
            return;
        }
        topology.lookUp().whenComplete((ignored, error) -> {
            Node found = topology.primary(routingKey);
            if (found != null) {
                sendTo(found, false);
            } else if (error != null) {
                result.completeExceptionally(RedisFailure.of(error));
            } else {
                park("No node of the Cluster served the slot");
            }
        });
    }

    /** Times the call out, or tries it again if it is waiting for that. */
    void tick(long timeoutNanos) {
        if (System.nanoTime() - startedAt > timeoutNanos) {
            topology.doubt();
            result.completeExceptionally(
                    new RedisFailure(Kind.TIMEOUT, obstacle + " within " + timeoutNanos / 1_000_000 + " ms", null));
        } else if (parked) {
            parked = false;
            start();
        }
    }

    private void sendTo(Node node, boolean asking) {
        Link link = node.link();
        link.ready.whenComplete((ready, error) -> {
            if (error != null) {
                fail(node, error);
            } else {
                try {
                    send(node, link, asking);
                } catch (RuntimeException e) {
                    result.completeExceptionally(e);
                }
            }
        });
    }

    private void send(Node node, Link link, boolean asking) {
        link.refreshDescription();
        if (link.server().isReplica()) {
            // It may be promoted at any moment, and must not then run the command under its old description.
            park(node.name + " did not become a primary");
            return;
        }
        CommandArgs<byte[], byte[]> encoded = Link.args();
        if (script != null) {
            encoded.add(withSource ? script.source : script.sha).add(keys.size());
        }
        keys.forEach(encoded::add);
        args.apply(link.server()).forEach(encoded::add);
        if (result.isDone()) {
            return; // Checked last, so a caller whose arguments were never asked for knows that nothing was sent.
        }
        link.send(withSource ? CommandType.EVAL : type, encoded, asking).whenComplete((values, error) -> {
            if (error == null) {
                result.complete(new Reply(link.server(), values));
                return;
            }
            String code = RedisFailure.code(error);
            String reply = String.valueOf(error.getMessage());
            if (code.equals("NOSCRIPT") && !withSource) {
                withSource = true;
                sendTo(node, asking);
            } else if (topology.cluster
                    && (code.equals("MOVED") || code.equals("ASK"))
                    && redirections++ < PROMPT_REDIRECTIONS) {
                if (code.equals("MOVED")) {
                    topology.doubt();
                }
                sendTo(topology.redirection(reply, node), code.equals("ASK"));
            } else if (topology.cluster
                    && (List.of("MOVED", "ASK", "CLUSTERDOWN").contains(code)
                            || (code.equals("TRYAGAIN") && waitsOutSplit))) {
                park(node.name + " answered '" + reply + "' and did not recover");
            } else {
                if (code.equals("READONLY")) {
                    link.close(Kind.UNAVAILABLE, "has become a replica");
                }
                fail(node, error);
            }
        });
    }

    private void park(String why) {
        topology.doubt();
        obstacle = why;
        redirections = 0;
        parked = true;
    }

    private void fail(Node node, Throwable error) {
        RedisFailure failure = RedisFailure.of(node.name, error);
        if (failure.kind() != Kind.REFUSED) {
            topology.doubt();
        }
        result.completeExceptionally(failure);
    }
}
