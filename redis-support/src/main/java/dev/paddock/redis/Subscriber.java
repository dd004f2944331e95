package dev.paddock.redis;

import dev.paddock.redis.RedisFailure.Kind;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * All subscriptions, on one link. On Cluster any node will do, since {@code PUBLISH} reaches them all. Only the timer
 * thread changes anything here.
 */
final class Subscriber {
    private static final Logger LOG = LoggerFactory.getLogger(Subscriber.class);
    private static final byte[] HOME = Keys.bytes(Keys.TAGS.get(0));

    private final Topology topology;
    private final Map<String, List<ChannelListener>> listeners = new ConcurrentHashMap<>();
    private final Set<String> warned = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Link link;
    private @Nullable Node node;
    private boolean listening;

    Subscriber(Topology topology) {
        this.topology = topology;
    }

    void add(String channel, ChannelListener listener) {
        listeners.computeIfAbsent(channel, name -> new CopyOnWriteArrayList<>()).add(listener);
        if (link != null && listening) {
            subscribe(link, channel, List.of(listener));
        }
    }

    /** Brings the link in line with the topology and the listeners. {@code again} runs this once more on the timer. */
    void tick(long timeoutNanos, Runnable again) {
        Node home = topology.primary(HOME);
        Link current = link;
        if (current != null && !current.needsReplacing()) {
            if (!topology.cluster && home != node) {
                current.close(Kind.UNAVAILABLE, "is no longer the primary");
            } else if (!listening && current.ready.isDone() && !current.ended.isDone()) {
                listen(current);
            } else if (listening && current.quietNanos() > timeoutNanos / 2 && current.isIdle() && messagesExpected()) {
                current.watch(pubSub(current).async().ping().toCompletableFuture());
            }
        } else if (!listeners.isEmpty()) {
            if (home == null || current != null) {
                topology.doubt();
            }
            if (home != null) {
                listening = false;
                node = home;
                link = home.subscriberLink();
                link.ready.thenRun(again);
            }
        }
    }

    private void listen(Link opened) {
        listening = true;
        pubSub(opened).addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(byte[] channel, byte[] message) {
                if (!opened.ended.isDone()) {
                    tell(
                            listeners.getOrDefault(new String(channel, StandardCharsets.UTF_8), List.of()),
                            heard -> heard.onMessage(message));
                }
            }
        });
        opened.ended.thenRun(() -> listeners.values().forEach(all -> tell(all, ChannelListener::onGap)));
        listeners.forEach((channel, all) -> subscribe(opened, channel, List.copyOf(all)));
    }

    private void subscribe(Link on, String channel, List<ChannelListener> told) {
        on.watch(pubSub(on).async().subscribe(Keys.bytes(channel)).toCompletableFuture())
                .whenComplete((ignored, error) -> {
                    if (error == null) {
                        tell(told, ChannelListener::onSubscribed);
                        if (on.ended.isDone()) {
                            // The end may have been reported first, from another thread.
                            tell(told, ChannelListener::onGap);
                        }
                    } else if (RedisFailure.of(error).kind() != Kind.REFUSED) {
                        on.close(Kind.UNAVAILABLE, "did not confirm a subscription");
                    } else if (warned.add(channel)) {
                        LOG.warn(
                                "{} refuses to subscribe to {}: allow the user that channel and +subscribe",
                                on.name,
                                channel,
                                error);
                    }
                });
    }

    private boolean messagesExpected() {
        return listeners.values().stream().flatMap(List::stream).anyMatch(ChannelListener::expectsMessages);
    }

    private static void tell(List<ChannelListener> told, Consumer<ChannelListener> event) {
        for (ChannelListener listener : told) {
            try {
                event.accept(listener);
            } catch (RuntimeException e) {
                LOG.error("A channel listener failed", e);
            }
        }
    }

    private static StatefulRedisPubSubConnection<byte[], byte[]> pubSub(Link link) {
        StatefulRedisConnection<byte[], byte[]> connection = link.connection();
        return (StatefulRedisPubSubConnection<byte[], byte[]>) connection;
    }
}
