package dev.paddock.redis;

import dev.paddock.redis.RedisFailure.Kind;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.RedisCommand;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One socket to one server, from connecting to its end. It is never resumed, even if the application's client would
 * reconnect: so nothing is replayed, and what the server said about itself holds for every reply.
 */
final class Link {
    /** What a link is for, which decides what its server must be. */
    enum Use {
        /** Data on a primary outside a Cluster. */
        PRIMARY,
        /** Any node of a Cluster, which redirects what is not its own. */
        CLUSTER_NODE,
        SENTINEL,
        SUBSCRIBER
    }

    private static final long DESCRIPTION_LIFE = TimeUnit.SECONDS.toNanos(2);
    private static final long RECONNECT_PAUSE = TimeUnit.MILLISECONDS.toNanos(50);

    /** Completes when commands may be sent. */
    final CompletableFuture<Link> ready = new CompletableFuture<>();

    final CompletableFuture<RedisFailure> ended = new CompletableFuture<>();

    /** Completes after the end, when there is no socket and will be none. */
    final CompletableFuture<Boolean> gone = new CompletableFuture<>();

    final String name;
    final Use use;

    private final AtomicInteger unanswered = new AtomicInteger();
    private volatile @Nullable StatefulRedisConnection<byte[], byte[]> connection;
    private volatile Server server = new Server("");
    private volatile long describedAt;
    private volatile long quietSince;

    Link(String name, Use use) {
        this.name = name;
        this.use = use;
        quietSince = System.nanoTime();
    }

    void open(Supplier<CompletableFuture<? extends StatefulRedisConnection<byte[], byte[]>>> connect) {
        CompletableFuture.completedFuture(connect).thenCompose(Supplier::get).whenComplete((opened, error) -> {
            if (error == null) {
                connected(opened);
            } else {
                close(RedisFailure.of(name, error));
                gone.complete(true);
            }
        });
        quietSince = System.nanoTime();
    }

    private void connected(StatefulRedisConnection<byte[], byte[]> opened) {
        connection = opened;
        ended.thenCompose(cause -> opened instanceof RedisChannelHandler<?, ?> handler && handler.isClosed()
                        ? CompletableFuture.completedFuture(null)
                        : opened.closeAsync())
                .whenComplete((closed, error) -> gone.complete(true));
        opened.addListener(new RedisConnectionStateListener() {
            @Override
            public void onRedisDisconnected(RedisChannelHandler<?, ?> handler) {
                close(Kind.UNAVAILABLE, "closed the connection");
            }
        });
        if (!opened.isOpen()) {
            close(Kind.UNAVAILABLE, "closed the connection");
        } else if (use == Use.PRIMARY || use == Use.CLUSTER_NODE) {
            describe();
        } else {
            ready.complete(this);
        }
    }

    /** Asks who the server is. Repeated now and then ahead of other commands, since a role can change under a socket. */
    private void describe() {
        describedAt = System.nanoTime();
        send(CommandType.INFO, args(), false).whenComplete((values, error) -> {
            if (error != null) {
                close(RedisFailure.of(name, error));
                return;
            }
            server = new Server(new String((byte[]) values.get(0), StandardCharsets.UTF_8));
            if (!server.info("sentinel_masters").isEmpty()) {
                close(Kind.REFUSED, "is a Sentinel: use redis-sentinel://host:port?master=<name>");
            } else if (use == Use.PRIMARY && server.info("cluster_enabled").equals("1")) {
                close(Kind.REFUSED, "is a node of a Cluster: use redis-cluster://, or a RedisClusterClient");
            } else if (use == Use.PRIMARY && server.isReplica()) {
                close(Kind.UNAVAILABLE, "is a replica: connect to the primary, or use redis-sentinel://");
            } else {
                ready.complete(this);
            }
        });
    }

    void refreshDescription() {
        if (server.isReplica() || System.nanoTime() - describedAt > DESCRIPTION_LIFE) {
            describe();
        }
    }

    static CommandArgs<byte[], byte[]> args() {
        return new CommandArgs<>(ByteArrayCodec.INSTANCE);
    }

    /** Sends a command, directly behind {@code ASKING} if its slot is being moved to this server. */
    CompletableFuture<List<Object>> send(CommandType type, CommandArgs<byte[], byte[]> args, boolean asking) {
        AsyncCommand<byte[], byte[], List<Object>> command = command(type, args);
        CompletableFuture<List<Object>> answer = watch(command);
        try {
            if (asking) {
                connection()
                        .dispatch(
                                List.<RedisCommand<byte[], byte[], ?>>of(command(CommandType.ASKING, args()), command));
            } else {
                connection().dispatch(command);
            }
        } catch (RuntimeException e) {
            command.completeExceptionally(e);
        }
        return answer;
    }

    /** Counts the link as silent until the command is answered, and trusts no answer that comes after the link's end. */
    <T> CompletableFuture<T> watch(CompletableFuture<T> command) {
        if (unanswered.get() == 0) {
            quietSince = System.nanoTime();
        }
        unanswered.incrementAndGet();
        CompletableFuture<T> answer = new CompletableFuture<>();
        command.whenComplete((value, error) -> {
            quietSince = System.nanoTime();
            unanswered.decrementAndGet();
            if (ended.isDone()) {
                answer.completeExceptionally(ended.join());
            } else if (error != null) {
                answer.completeExceptionally(error);
            } else {
                answer.complete(value);
            }
        });
        return answer;
    }

    StatefulRedisConnection<byte[], byte[]> connection() {
        return Objects.requireNonNull(connection);
    }

    Server server() {
        return server;
    }

    boolean isIdle() {
        return unanswered.get() == 0;
    }

    long quietNanos() {
        return System.nanoTime() - quietSince;
    }

    /** Ends a link that has owed an answer for too long: a black-holed socket would look healthy for minutes. */
    void closeIfSilent(long timeoutNanos) {
        long allowed = ready.isDone() ? timeoutNanos : Redis.connectTimeout(timeoutNanos);
        if (!ended.isDone() && (!ready.isDone() || unanswered.get() > 0) && quietNanos() > allowed) {
            close(Kind.TIMEOUT, "did not answer within " + TimeUnit.NANOSECONDS.toMillis(allowed) + " ms");
        }
    }

    /** Whether to try a new link. After a failed attempt, callers get that failure for a while instead. */
    boolean needsReplacing() {
        if (!ended.isDone()) {
            return false;
        }
        boolean unhurried = use == Use.SUBSCRIBER || ended.join().kind() == Kind.REFUSED;
        return !ready.isCompletedExceptionally() || quietNanos() > (unhurried ? 5 : 1) * RECONNECT_PAUSE;
    }

    void close(Kind kind, String what) {
        close(new RedisFailure(kind, name + " " + what, null));
    }

    private void close(RedisFailure cause) {
        if (!ended.isDone()) {
            quietSince = System.nanoTime();
            ready.completeExceptionally(cause);
            ended.complete(cause);
        }
    }

    private static AsyncCommand<byte[], byte[], List<Object>> command(
            CommandType type, CommandArgs<byte[], byte[]> args) {
        return new AsyncCommand<>(new Command<>(type, new NestedMultiOutput<>(ByteArrayCodec.INSTANCE), args));
    }
}
