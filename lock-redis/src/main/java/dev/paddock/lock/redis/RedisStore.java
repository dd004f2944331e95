package dev.paddock.lock.redis;

import dev.paddock.lock.LockException;
import dev.paddock.lock.LockStatus;
import dev.paddock.lock.LockUnavailableException;
import dev.paddock.lock.redis.Request.Kind;
import dev.paddock.lock.spi.Claim;
import dev.paddock.lock.spi.ClaimListener;
import dev.paddock.lock.spi.ClaimRequest;
import dev.paddock.lock.spi.LockSettings;
import dev.paddock.lock.spi.LockStore;
import dev.paddock.redis.ChannelListener;
import dev.paddock.redis.Keys;
import dev.paddock.redis.Redis;
import dev.paddock.redis.RedisFailure;
import dev.paddock.redis.Reply;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Claims kept in Redis. {@code line.lua} describes a name's key and {@code ledger.lua} what a namespace keeps. Requests
 * travel through a {@link Lane} per hash tag, and wake-ups come on one channel for the whole client.
 */
final class RedisStore implements LockStore, ChannelListener {
    private static final long TICK_MILLIS = 25;
    private static final long MAX_POLL_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** An inspection lists the number of waiters, and then for each holder: owner, since, exclusive, revoked. */
    private static final int HOLDER_FIELDS = 4;

    /** The longest time between two polls of a queued claim. */
    final long pollNanos;

    private final Redis redis;
    private final LockSettings settings;
    private final String client = UUID.randomUUID().toString();
    private final String process = LockSettings.process();
    private final String prefix;
    private final List<Lane> lanes;
    private final AtomicLong serials = new AtomicLong();
    private final Map<Long, RedisClaim> waiting = new ConcurrentHashMap<>();

    private RedisStore(Redis redis, StoreOptions options) {
        this.redis = redis;
        settings = options.settings();
        pollNanos = Math.min(MAX_POLL_NANOS, settings.lease().toNanos() / 4);
        prefix = "paddock:lock:" + Keys.escape(options.namespace()) + ":";
        Map<String, Long> firstSeen = new ConcurrentHashMap<>();
        lanes = redis.tags().stream()
                .map(tag -> new Lane(
                        redis,
                        prefix + tag,
                        client,
                        options,
                        new Succession(firstSeen, redis.isCluster(), settings.lease())))
                .toList();
    }

    /** Connects, and checks that the server can keep locks. The store owns the connection, and closes it on failure. */
    static RedisStore open(Supplier<Redis> connection, StoreOptions options) {
        Redis redis = null;
        try {
            redis = connection.get();
            RedisStore store = new RedisStore(redis, options);
            store.start();
            return store;
        } catch (RedisFailure | CompletionException e) {
            if (redis != null) {
                redis.close();
            }
            RedisFailure failure = RedisFailure.of(e);
            String message = "Cannot open the lock store: " + failure.getMessage();
            throw failure.kind() == RedisFailure.Kind.REFUSED
                    ? new LockException(message, e)
                    : new LockUnavailableException(message, e);
        }
    }

    private void start() {
        redis.connect(() -> CompletableFuture.allOf(lanes.stream()
                .map(lane -> lane.submit(new Request(Kind.OPEN, lane.key(new byte[0])))
                        .thenApply(Lane::require))
                .toArray(CompletableFuture<?>[]::new)));
        redis.subscribe(prefix + client, this);
        redis.timer().scheduleWithFixedDelay(this::tick, TICK_MILLIS, TICK_MILLIS, TimeUnit.MILLISECONDS);
    }

    @Override
    public LockSettings settings() {
        return settings;
    }

    @Override
    public Claim claim(ClaimRequest request, ClaimListener listener) {
        byte[] name = Keys.bytes(request.name());
        Lane lane = lanes.get(redis.tagIndex(name));
        long serial = serials.incrementAndGet();
        String mode = switch (request.mode()) {
            case MUTEX, WRITE -> "X";
            case READ -> "R";
            case PERMIT -> Integer.toString(request.permits());
        };
        byte[] owner =
                Keys.bytes(mode + " " + client + " " + serial + " " + System.currentTimeMillis() + " " + process);
        Request acquire = new Request(request.queue() ? Kind.ACQUIRE : Kind.TRY, lane.key(name), owner);
        RedisClaim claim = new RedisClaim(this, lane, serial, acquire, listener);
        if (request.queue()) {
            waiting.put(serial, claim); // Now, since the wake-up can overtake the reply.
        }
        claim.start();
        return claim;
    }

    void stopWaiting(long serial) {
        waiting.remove(serial);
    }

    @Override
    public CompletionStage<LockStatus> inspect(String name) {
        return report(Kind.INSPECT, name).thenApply(report -> {
            List<LockStatus.Holder> holders = new ArrayList<>();
            holderOffsets(report).forEach(at -> {
                String[] owner = report.text(at).split(" ", 5);
                Instant since = Instant.ofEpochMilli(report.number(at + 1));
                holders.add(new LockStatus.Holder(owner[owner.length - 1], since, report.number(at + 2) == 1));
            });
            return new LockStatus(holders, (int) report.number(0));
        });
    }

    @Override
    public CompletionStage<Boolean> revoke(String name) {
        return report(Kind.REVOKE, name).thenCompose(report -> {
            CompletableFuture<Boolean> gone = new CompletableFuture<>();
            awaitRevoked(name, report, holderOffsets(report).findAny().isPresent(), gone);
            return gone;
        });
    }

    private void awaitRevoked(String name, Reply report, boolean anyHeld, CompletableFuture<Boolean> gone) {
        if (holderOffsets(report).noneMatch(at -> report.number(at + 3) == 1)) {
            gone.complete(anyHeld);
            return;
        }
        Runnable lookAgain = () -> report(Kind.INSPECT, name).whenComplete((next, failure) -> {
            if (failure == null) {
                awaitRevoked(name, next, anyHeld, gone);
            } else {
                gone.completeExceptionally(failure);
            }
        });
        redis.timer().schedule(lookAgain, 2 * TICK_MILLIS, TimeUnit.MILLISECONDS);
    }

    private CompletableFuture<Reply> report(Kind kind, String name) {
        byte[] bytes = Keys.bytes(name);
        Lane lane = lanes.get(redis.tagIndex(bytes));
        return lane.submit(new Request(kind, lane.key(bytes))).thenApply(result -> (Reply) Lane.require(result));
    }

    private static IntStream holderOffsets(Reply report) {
        return IntStream.iterate(1, at -> at < report.size(), at -> at + HOLDER_FIELDS);
    }

    /** A wake-up is a claim's serial and its grant number. */
    @Override
    public void onMessage(byte[] message) {
        String[] fields = new String(message, StandardCharsets.US_ASCII).split(" ", 2);
        RedisClaim claim = waiting.get(Long.parseLong(fields[0]));
        if (claim != null) {
            claim.granted(Long.parseLong(fields[1]));
        }
    }

    @Override
    public void onSubscribed() {
        waiting.values().forEach(RedisClaim::hurry);
    }

    @Override
    public boolean expectsMessages() {
        return !waiting.isEmpty();
    }

    private void tick() {
        long now = System.nanoTime();
        waiting.values().forEach(claim -> claim.pollIfDue(now));
        lanes.forEach(Lane::repay);
    }

    @Override
    public void close() {
        redis.close();
    }
}
