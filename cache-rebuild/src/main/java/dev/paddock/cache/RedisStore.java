package dev.paddock.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.paddock.cache.spi.Checkpoint;
import dev.paddock.redis.ChannelListener;
import dev.paddock.redis.Keys;
import dev.paddock.redis.Redis;
import dev.paddock.redis.RedisFailure;
import dev.paddock.redis.Reply;
import dev.paddock.redis.Script;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A coordinator's connection to Redis, and what its caches share there. */
final class RedisStore implements Store {
    private static final Script CHECKPOINT = Script.load(RedisStore.class, "checkpoint.lua");
    private static final int CHECKPOINT_HEADER = 9;

    final Node node;
    final Redis redis;
    final List<RedisShard> shards;

    /** The shard of the lease registry. All heartbeats and announcements pass through it, and it orders them. */
    final RedisShard home;

    final String registry;
    final Acknowledgements acknowledgements;

    private final Map<String, Consumer<String>> wakers = new ConcurrentHashMap<>();

    RedisStore(Node node, Supplier<Redis> opener) {
        this.node = node;
        try {
            redis = opener.get();
        } catch (RedisFailure e) {
            throw cannotStart(e);
        }
        String wakeChannel = prefix(redis.tags().get(0)) + "wake";
        shards = redis.tags().stream()
                .map(tag -> new RedisShard(node, redis, prefix(tag), wakeChannel))
                .toList();
        home = shards.get(0);
        registry = home.prefix + "leases";
        acknowledgements = new Acknowledgements(node, home);
        try {
            redis.connect();
            Op greet = Op.of(Op.Kind.GREET, registry, 0, 0, 0, Op.EMPTY);
            redis.connect(() -> home.run(RedisShard.sharedKeys(home.prefix), List.of(greet), Op::key))
                    .forEach(Answer::orThrow);
        } catch (RedisFailure | CacheUnavailableException e) {
            redis.close();
            throw cannotStart(e);
        }
        // Without these, waits end by their timers: slower, and as right.
        Futures.awaitBriefly(
                CompletableFuture.allOf(
                        subscribe(wakeChannel, this::wake),
                        subscribe(acknowledgements.channel(node.id), acknowledgements::receive)),
                node.storeTimeout.toNanos());
    }

    private static CacheUnavailableException cannotStart(RuntimeException cause) {
        return new CacheUnavailableException("The cache cannot start: " + cause.getMessage(), cause);
    }

    private String prefix(String tag) {
        return node.namespace + ":cache:" + tag + ":";
    }

    private CompletableFuture<?> subscribe(String channel, Consumer<byte[]> listener) {
        CompletableFuture<Boolean> subscribed = new CompletableFuture<>();
        redis.subscribe(channel, new ChannelListener() {
            @Override
            public void onMessage(byte[] message) {
                listener.accept(message);
            }

            @Override
            public void onSubscribed() {
                subscribed.complete(true);
            }
        });
        return subscribed;
    }

    /** The message is an entry's Redis key: the shard's prefix, the cache, {@code e} and the key. */
    private void wake(byte[] message) {
        String redisKey = new String(message, UTF_8);
        String[] parts = redisKey.substring(redisKey.indexOf('}') + 1).split(":", 4);
        Consumer<String> waker = parts.length == 4 ? wakers.get(parts[1]) : null;
        if (waker != null) {
            waker.accept(parts[3]);
        }
    }

    @Override
    public EntryStore entries(String cache, Consumer<String> onWake) {
        wakers.put(Keys.escape(cache), onWake);
        return new RedisEntries(this, Keys.escape(cache));
    }

    @Override
    public Checkpoint checkpoint(String name) {
        List<byte[]> key = List.of(
                Keys.bytes(node.namespace + ":checkpoint:" + redis.tags().get(0) + ":" + Keys.escape(name)));
        return new Checkpoint() {
            @Override
            public Optional<String> read() {
                return Optional.ofNullable(call(() -> redis.mget(key)).bytes(0))
                        .filter(raw -> raw.length >= CHECKPOINT_HEADER && raw[0] == Envelope.VERSION)
                        .map(raw -> new String(raw, CHECKPOINT_HEADER, raw.length - CHECKPOINT_HEADER, UTF_8));
            }

            @Override
            public boolean write(long fencingToken, String text) {
                byte[] data = Keys.bytes(Checks.notNull(text, "The checkpoint"));
                byte[] record = ByteBuffer.allocate(CHECKPOINT_HEADER + data.length)
                        .put(Envelope.VERSION)
                        .putLong(fencingToken ^ Long.MIN_VALUE)
                        .put(data)
                        .array();
                return call(() -> redis.eval(CHECKPOINT, key, List.of(record))).number(0) == 1;
            }
        };
    }

    private Reply call(Supplier<CompletableFuture<Reply>> call) {
        try {
            return Futures.join(home.guarded(call));
        } catch (RedisFailure e) {
            throw new CacheUnavailableException("The checkpoint is unavailable: " + e.getMessage(), e);
        }
    }

    @Override
    public boolean isAvailable() {
        return shards.stream().allMatch(shard -> shard.breaker.isClosed());
    }

    @Override
    public void close() {
        redis.close();
    }
}
