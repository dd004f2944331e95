package dev.paddock.cache;

import static dev.paddock.redis.Keys.bytes;

import dev.paddock.redis.Redis;
import dev.paddock.redis.RedisFailure;
import dev.paddock.redis.Reply;
import dev.paddock.redis.Script;
import dev.paddock.redis.Server;
import io.lettuce.core.protocol.CommandType;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The calls for one hash tag, for all caches: its circuit breaker, its server's clock, and the wire format. */
final class RedisShard {
    private static final Logger LOG = LoggerFactory.getLogger(RedisShard.class);
    private static final long WARNING_PAUSE = TimeUnit.MINUTES.toNanos(1);
    private static final Script SCRIPT =
            Script.load(RedisShard.class, "prelude.lua", "filter.lua", "entry.lua", "near.lua", "batch.lua");
    private static final Answer.Kind[] ANSWERS = Answer.Kind.values();
    private static final long CLOCK_LIFE = TimeUnit.MINUTES.toNanos(1);

    /** What every key and channel of this tag starts with. */
    final String prefix;

    final Breaker breaker;

    private final Node node;
    private final Redis redis;
    private final byte[] wakeChannel;
    private volatile @Nullable Clock clock;
    private volatile long quietUntil = System.nanoTime();
    private volatile long failedAt = System.nanoTime();

    RedisShard(Node node, Redis redis, String prefix, String wakeChannel) {
        this.node = node;
        this.redis = redis;
        this.prefix = prefix;
        this.wakeChannel = bytes(wakeChannel);
        String name = redis.isCluster() ? "The Redis shard of " + prefix : "The cache's Redis";
        this.breaker = new Breaker(name, node.threads, () -> redis.mget(List.of(bytes(prefix))));
    }

    /** The keys that the script takes before those of its operations. */
    static List<byte[]> sharedKeys(String cachePrefix) {
        return List.of(
                bytes(cachePrefix + "generation"),
                bytes(cachePrefix + "filter"),
                bytes(cachePrefix + "filter-next"),
                bytes(cachePrefix + "marked"));
    }

    /** Reads entries, and their generation with them, in one {@code MGET}. */
    CompletableFuture<List<Entry>> read(List<byte[]> sharedKeys, List<byte[]> entryKeys) {
        List<byte[]> keys = new ArrayList<>(entryKeys.size() + 1);
        keys.add(sharedKeys.get(0));
        keys.addAll(entryKeys);
        return guarded(() -> redis.mget(keys)).thenCompose(reply -> {
            Clock known = clock;
            if (known != null && known.isGoodFor(reply.server())) {
                return CompletableFuture.completedFuture(entries(reply, known));
            }
            long sentAt = System.nanoTime();
            return guarded(() -> redis.eval(SCRIPT, sharedKeys, server -> arguments(server, List.of())))
                    .thenApply(timed -> entries(reply, setClock(timed, sentAt)));
        });
    }

    private static List<Entry> entries(Reply reply, Clock clock) {
        byte[] generation = reply.bytes(0);
        boolean current = Envelope.isCurrent(generation, bytes(reply.server().id()));
        List<Entry> entries = new ArrayList<>(reply.size() - 1);
        for (int i = 1; i < reply.size(); i++) {
            entries.add(current ? Envelope.open(reply.bytes(i), generation, clock::toLocalTime) : Entry.MISSING);
        }
        return entries;
    }

    /** Runs the operations in one call of the script. */
    CompletableFuture<List<Answer>> run(List<byte[]> sharedKeys, List<Op> ops, Function<Op, String> redisKey) {
        List<byte[]> keys = new ArrayList<>(sharedKeys.size() + ops.size());
        keys.addAll(sharedKeys);
        ops.forEach(op -> keys.add(bytes(redisKey.apply(op))));
        long sentAt = System.nanoTime();
        return guarded(() -> redis.eval(SCRIPT, keys, server -> arguments(server, ops)))
                .thenApply(reply -> {
                    Clock now = setClock(reply, sentAt);
                    long receivedAt = System.nanoTime();
                    List<Answer> answers = new ArrayList<>(ops.size());
                    for (int i = 1; i < reply.size(); i += 2) {
                        byte[] data = reply.values().get(i + 1) instanceof byte[] given ? given : Op.EMPTY;
                        answers.add(answer(ANSWERS[(int) reply.number(i)], data, now, receivedAt));
                    }
                    return answers;
                });
    }

    CompletableFuture<Reply> publish(String channel, byte[] message) {
        return redis.call(CommandType.PUBLISH, List.of(bytes(channel)), List.of(message));
    }

    private List<byte[]> arguments(Server server, List<Op> ops) {
        List<byte[]> args = new ArrayList<>(3 + 2 * ops.size());
        args.add(bytes(server.id()));
        args.add(ByteBuffer.allocate(8).putLong(node.newId()).array());
        args.add(wakeChannel);
        for (Op op : ops) {
            byte[] name = bytes(op.kind().name());
            args.add(ByteBuffer.allocate(name.length + 41)
                    .put(name)
                    .put((byte) 0)
                    .putLong(op.id())
                    .putLong(op.format())
                    .putDouble(op.stamp())
                    .putDouble(op.millis())
                    .putDouble(op.keep())
                    .array());
            args.add(op.body());
        }
        return args;
    }

    private Answer answer(Answer.Kind kind, byte[] data, Clock clock, long receivedAt) {
        return switch (kind) {
            case HIT -> Answer.hit(Envelope.open(data, null, clock::toLocalTime));
            case TICKET -> {
                ByteBuffer ticket = ByteBuffer.wrap(data);
                yield Answer.ticket(ticket.getLong(), receivedAt - (long) (Math.max(0, ticket.getDouble()) * 1e6));
            }
            case MARKED ->
                Answer.marked(receivedAt + (long) (ByteBuffer.wrap(data).getDouble() * 1e6));
            case FAILED -> refusal("Redis answered: " + new String(data, StandardCharsets.UTF_8), receivedAt);
            default -> Answer.of(kind, data);
        };
    }

    /** Reads carry on without storing, so only the log would show a full server or a missing permission. */
    private Answer refusal(String reason, long now) {
        if (now - quietUntil > 0) {
            quietUntil = now + WARNING_PAUSE;
            LOG.warn("Redis refuses part of the cache's work, so misses may not be stored. {}", reason);
        }
        return Answer.failed(new RedisFailure(RedisFailure.Kind.REFUSED, reason, null));
    }

    CompletableFuture<Reply> guarded(Supplier<CompletableFuture<Reply>> call) {
        if (!breaker.isClosed()) {
            return CompletableFuture.failedFuture(new RedisFailure(
                    RedisFailure.Kind.UNAVAILABLE, "Redis is not answering, so its circuit breaker is open", null));
        }
        long sentAt = System.nanoTime();
        return call.get().whenComplete((reply, failure) -> {
            if (failure == null) {
                breaker.succeeded();
            } else if (sentAt - failedAt >= 0 || RedisFailure.of(failure).kind() == RedisFailure.Kind.TIMEOUT) {
                // One broken connection counts once, however many calls were on it.
                failedAt = System.nanoTime();
                breaker.failed(Futures.cause(failure));
            }
        });
    }

    private Clock setClock(Reply reply, long sentAt) {
        Clock now = new Clock(reply.server().id(), sentAt, (double) reply.number(0) / 1000);
        clock = now;
        return now;
    }

    /** Ties the server's clock to ours, so that no node's wall clock matters. It errs towards earlier expiry. */
    private record Clock(String server, long localNanos, double serverMillis) {
        private static final double FARTHEST = Long.MAX_VALUE / 2.0;

        boolean isGoodFor(Server replying) {
            return server.equals(replying.id()) && System.nanoTime() - localNanos < CLOCK_LIFE;
        }

        long toLocalTime(double millis) {
            return localNanos + (long) Math.max(-FARTHEST, Math.min(FARTHEST, (millis - serverMillis) * 1e6));
        }
    }
}
