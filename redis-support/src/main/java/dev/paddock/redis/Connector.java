package dev.paddock.redis;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import io.lettuce.core.resource.NettyCustomizer;
import io.lettuce.core.resource.ThreadFactoryProvider;
import io.netty.channel.Channel;
import io.netty.handler.flush.FlushConsolidationHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Opens Lettuce connections, each to one server. */
interface Connector {
    ThreadFactoryProvider THREADS = pool -> new DefaultThreadFactory("paddock-" + pool, true);

    CompletableFuture<? extends StatefulRedisConnection<byte[], byte[]>> connect(RedisURI uri, boolean subscriber);

    /** Stops whatever this connector started. */
    CompletableFuture<?> close();

    /** On threads of its own. */
    static Connector owning(ClientOptions options, int ioThreads, Duration timeout) {
        ClientResources resources = ClientResources.builder()
                .threadFactoryProvider(THREADS)
                .eventLoopGroupProvider(new DefaultEventLoopGroupProvider(ioThreads, THREADS))
                .computationThreadPoolSize(2)
                .nettyCustomizer(new NettyCustomizer() {
                    @Override
                    public void afterChannelInitialized(Channel channel) {
                        // Calls that are queued together, as those of a Cluster's tags are, go in one system call.
                        channel.pipeline().addFirst(new FlushConsolidationHandler(256, true));
                    }
                })
                .build();
        return new ByUri(resources, options, timeout) {
            @Override
            public CompletableFuture<?> close() {
                return super.close().whenComplete((done, error) -> resources.shutdown(0, 1, TimeUnit.SECONDS));
            }
        };
    }

    /** A private client on the given threads, with a copy of the given options that never reconnects or replays. */
    class ByUri implements Connector {
        private final RedisClient client;
        private final Duration timeout;

        ByUri(ClientResources resources, ClientOptions options, Duration timeout) {
            this.timeout = timeout;
            client = RedisClient.create(resources);
            client.setOptions(options.mutate()
                    .autoReconnect(false)
                    .timeoutOptions(
                            TimeoutOptions.builder().timeoutCommands(false).build())
                    .socketOptions(options.getSocketOptions()
                            .mutate()
                            .connectTimeout(timeout)
                            .build())
                    .build());
        }

        @Override
        public CompletableFuture<? extends StatefulRedisConnection<byte[], byte[]>> connect(
                RedisURI uri, boolean subscriber) {
            RedisURI bounded = RedisURI.builder(uri).withTimeout(timeout).build();
            return subscriber
                    ? client.connectPubSubAsync(ByteArrayCodec.INSTANCE, bounded)
                            .toCompletableFuture()
                    : client.connectAsync(ByteArrayCodec.INSTANCE, bounded).toCompletableFuture();
        }

        @Override
        public CompletableFuture<?> close() {
            return client.shutdownAsync(0, 1, TimeUnit.SECONDS);
        }
    }

    /** Through a client whose URI is known only to itself, and which can therefore connect only by blocking. */
    final class ByClient implements Connector {
        private static final int MAX_HANGING_ATTEMPTS = 8;

        private final RedisClient client;
        private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
                0,
                MAX_HANGING_ATTEMPTS,
                1,
                TimeUnit.SECONDS,
                new SynchronousQueue<>(),
                THREADS.getThreadFactory("redis-connect"));

        ByClient(RedisClient client) {
            this.client = client;
        }

        @Override
        public CompletableFuture<StatefulRedisConnection<byte[], byte[]>> connect(RedisURI unused, boolean subscriber) {
            return CompletableFuture.supplyAsync(() -> open(subscriber), threads);
        }

        private StatefulRedisConnection<byte[], byte[]> open(boolean subscriber) {
            try {
                return subscriber
                        ? client.connectPubSub(ByteArrayCodec.INSTANCE)
                        : client.connect(ByteArrayCodec.INSTANCE);
            } catch (IllegalStateException e) {
                String message = "The RedisClient cannot connect (" + e.getMessage() + "): pass a RedisURI with it";
                throw new RedisFailure(RedisFailure.Kind.REFUSED, message, e);
            }
        }

        @Override
        public CompletableFuture<?> close() {
            threads.shutdown();
            return CompletableFuture.completedFuture(true);
        }
    }
}
