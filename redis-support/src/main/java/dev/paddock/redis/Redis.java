package dev.paddock.redis;

import dev.paddock.redis.RedisFailure.Kind;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.protocol.CommandType;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asynchronous calls to a standalone, Sentinel or Cluster deployment, over one connection per primary and one for all
 * subscriptions.
 *
 * <ul>
 *   <li>A call never blocks. It completes within the timeout, on an I/O or timer thread, with a {@link Reply} or a
 *       {@link RedisFailure}. It runs at most once, though after a failure it may still run late.
 *   <li>Calls that are in flight together may run in any order; a {@link GroupCommit} keeps the order for each key.
 *   <li>Each reply names the {@link Server} that gave it, so that data from before a failover can be told apart.
 *   <li>Connections are made on demand and replaced when they break or fall silent.
 * </ul>
 */
public final class Redis implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Redis.class);
    private static final long TICK_MILLIS = 20;
    private static final long START_PATIENCE = TimeUnit.SECONDS.toNanos(10);

    private final Links links;
    private final Topology topology;
    private final Subscriber subscriber;
    private final long timeoutNanos;
    private final Set<Call> calls = ConcurrentHashMap.newKeySet();
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(
            1, Connector.THREADS.getThreadFactory("redis-timer"), new ThreadPoolExecutor.DiscardPolicy());

    private Redis(Connector connector, List<RedisURI> uris, boolean cluster, Duration timeout) {
        timeoutNanos = timeout.toNanos();
        links = new Links(connector);
        topology = new Topology(links, uris, cluster);
        subscriber = new Subscriber(topology);
        // One sweep for all deadlines: a timer per call would wake this thread on every call.
        timer.scheduleWithFixedDelay(this::tick, TICK_MILLIS, TICK_MILLIS, TimeUnit.MILLISECONDS);
    }

    /**
     * Prepares to use the deployment that a {@linkplain RedisAddress URI} names, without connecting.
     *
     * @throws IllegalArgumentException if the URI is malformed
     */
    public static Redis open(String uri, Duration timeout) {
        RedisAddress address = new RedisAddress(uri);
        int threads =
                address.cluster ? Math.min(4, Math.max(1, Runtime.getRuntime().availableProcessors() / 2)) : 1;
        Connector connector = Connector.owning(address.clientOptions, threads, connectTimeout(timeout));
        return new Redis(connector, address.uris, address.cluster, timeout);
    }

    /** Uses the application's client, which stays open and unchanged: at {@code uri}, or else at the client's own. */
    public static Redis over(RedisClient client, @Nullable RedisURI uri, Duration timeout) {
        Connector connector = uri == null
                ? new Connector.ByClient(client)
                : new Connector.ByUri(client.getResources(), client.getOptions(), connectTimeout(timeout));
        return new Redis(connector, List.of(Objects.requireNonNullElseGet(uri, RedisURI::new)), false, timeout);
    }

    /** Uses the application's client, which stays open and unchanged. */
    public static Redis over(RedisClusterClient client, Duration timeout) {
        Connector connector = new Connector.ByUri(client.getResources(), client.getOptions(), connectTimeout(timeout));
        return new Redis(connector, seedsOf(client), true, timeout);
    }

    /** Only a protected method gives the login and TLS settings: the URIs of the public partitions may lack them. */
    private static List<RedisURI> seedsOf(RedisClusterClient client) {
        try {
            Method initialUris = RedisClusterClient.class.getDeclaredMethod("getInitialUris");
            initialUris.setAccessible(true);
            List<RedisURI> seeds = new ArrayList<>();
            ((Iterable<?>) initialUris.invoke(client)).forEach(uri -> seeds.add((RedisURI) uri));
            return seeds;
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("This version of Lettuce hides its URIs: use a redis-cluster:// URI", e);
        }
    }

    /**
     * Blocks until the primary of each tag has answered. A cold JVM on a busy machine gets ten seconds.
     *
     * @throws RedisFailure if one does not answer
     */
    public void connect() {
        // PING takes one argument, which here serves only to route it.
        connect(() -> CompletableFuture.allOf(tags().stream()
                .map(tag -> call(CommandType.PING, List.of(Keys.bytes(tag)), List.of()))
                .toArray(CompletableFuture<?>[]::new)));
    }

    /** Like {@link #connect()}, with the caller's own first calls, which must be safe to repeat. */
    public <T> T connect(Supplier<CompletableFuture<T>> firstCalls) {
        long start = System.nanoTime();
        while (true) {
            try {
                return firstCalls.get().join();
            } catch (CompletionException e) {
                RedisFailure failure = RedisFailure.of(e);
                long waited = System.nanoTime() - start;
                if (failure.kind() != Kind.TIMEOUT) {
                    throw failure;
                } else if (waited > START_PATIENCE) {
                    String message = failure.getMessage() + ", in every attempt for " + waited / 1_000_000
                            + " ms: check the address and whether it needs TLS, or raise the timeout";
                    throw new RedisFailure(Kind.TIMEOUT, message, e);
                }
            }
        }
    }

    public boolean isCluster() {
        return topology.cluster;
    }

    /**
     * The hash tags, braces included, over which keys are to be spread: 32 on Cluster, evenly over the slots, and
     * otherwise one, so that batches stay large. Whatever precedes the tag in a key must be {@linkplain Keys#escape
     * escaped}; what follows it may hold braces.
     */
    public List<String> tags() {
        return topology.cluster ? Keys.TAGS : Keys.TAGS.subList(0, 1);
    }

    /** The index in {@link #tags()} for a name. */
    public int tagIndex(byte[] name) {
        return topology.cluster ? Keys.tagIndex(name) : 0;
    }

    /** Reads keys that share a tag. */
    public CompletableFuture<Reply> mget(List<byte[]> keys) {
        return call(CommandType.MGET, keys, List.of());
    }

    /** Runs a command whose arguments start with one or more keys that share a tag. */
    public CompletableFuture<Reply> call(CommandType command, List<byte[]> keys, List<byte[]> args) {
        return start(new Call(topology, command, null, keys, server -> args));
    }

    /** Runs a script on one or more keys that share a tag, and loads it if the server does not have it. */
    public CompletableFuture<Reply> eval(Script script, List<byte[]> keys, List<byte[]> args) {
        return eval(script, keys, server -> args);
    }

    /** Runs a script with arguments made for the very server that runs it. The function may be called more than once. */
    public CompletableFuture<Reply> eval(Script script, List<byte[]> keys, Function<Server, List<byte[]>> args) {
        return start(new Call(topology, CommandType.EVALSHA, script, keys, args));
    }

    /** Like {@link #eval}, but {@linkplain RedisFailure#isSplit fails} at once instead of waiting for a slot to move. */
    public CompletableFuture<Reply> evalUnlessSplit(
            Script script, List<byte[]> keys, Function<Server, List<byte[]>> args) {
        return start(new Call(topology, CommandType.EVALSHA, script, keys, args).failingOnSplit());
    }

    /** Listens to a channel, through all reconnections, until the close. */
    public void subscribe(String channel, ChannelListener listener) {
        timer.execute(() -> {
            subscriber.add(channel, listener);
            tickSubscriber();
        });
    }

    /** The timer thread, for short tasks that never block. After {@link #close()} it drops them. */
    public ScheduledExecutorService timer() {
        return timer;
    }

    /** Fails the calls in flight, and stops all threads and connections. Waits for that a fifth of the timeout at most. */
    @Override
    public void close() {
        if (timer.isShutdown()) {
            return;
        }
        timer.shutdownNow();
        calls.forEach(call -> call.result.completeExceptionally(RedisFailure.closed()));
        try {
            links.close().get(timeoutNanos / 5, TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            LOG.debug("The Redis connections are still closing", e);
        }
    }

    private CompletableFuture<Reply> start(Call call) {
        calls.add(call);
        call.result.whenComplete((reply, error) -> calls.remove(call));
        if (timer.isShutdown()) {
            call.result.completeExceptionally(RedisFailure.closed());
        } else {
            call.start();
        }
        return call.result;
    }

    private void tick() {
        try {
            links.closeSilent(timeoutNanos);
            topology.tick();
            calls.forEach(call -> call.tick(timeoutNanos));
            tickSubscriber();
        } catch (RuntimeException e) {
            LOG.error("The Redis timer failed, and goes on", e);
        }
    }

    private void tickSubscriber() {
        subscriber.tick(timeoutNanos, () -> timer.execute(this::tickSubscriber));
    }

    /** Connecting takes several round trips. */
    static long connectTimeout(long timeoutNanos) {
        return Math.max(2 * timeoutNanos, TimeUnit.SECONDS.toNanos(1));
    }

    private static Duration connectTimeout(Duration timeout) {
        return Duration.ofNanos(connectTimeout(timeout.toNanos()));
    }
}
