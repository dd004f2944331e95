package dev.paddock.cache;

import static dev.paddock.redis.Keys.bytes;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.paddock.redis.ChannelListener;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Keeps one near cache leased for as long as it provably hears every change.
 *
 * <p>Each change is announced on the cache's channel, with a running number. A heartbeat records the node's lease in a
 * registry and comes back through the node's own subscription, behind all earlier announcements, carrying the number of
 * the last. If the node has heard up to that number, its lease runs on from when the heartbeat was <em>sent</em>;
 * otherwise it starts again, empty. A writer waits until each node in the registry has acknowledged its announcement or
 * run out of lease, so either way no node serves the old value afterwards. A new registry cannot know the leases of a
 * lost one, so for its first lease every writer waits.
 *
 * <p>An eventual near cache does the same without entering the registry, so nobody waits for it.
 */
final class NearLink {
    /** The id of an announcement that nobody waits for. */
    static final long UNACKNOWLEDGED = 0;

    private static final int BEATS_PER_LEASE = 4;

    private final RedisStore store;
    private final String channel;
    private final String ownChannel;
    private final Function<Op, CompletableFuture<Answer>> lane;
    private final NearCache<?> near;
    private final boolean eventual;
    private final long id;
    private final CompletableFuture<Boolean> leased = new CompletableFuture<>();

    // Guarded by this.
    private double registryStart;
    private double lastNumber;
    private boolean closed;

    NearLink(
            RedisStore store,
            String channel,
            Function<Op, CompletableFuture<Answer>> lane,
            NearCache<?> near,
            boolean eventual) {
        this.store = store;
        this.channel = channel;
        this.lane = lane;
        this.near = near;
        this.eventual = eventual;
        this.id = store.node.newId();
        this.ownChannel = channel + "-" + Long.toHexString(id);
    }

    /** Announces that these keys have changed, or all keys if there are none. */
    static Op announcement(String channel, long writer, long id, List<String> keys) {
        byte[] address = bytes(channel + "\0");
        List<byte[]> encoded = Lists.map(keys, key -> bytes(key));
        int size = encoded.stream().mapToInt(key -> 2 + key.length).sum();
        ByteBuffer body = ByteBuffer.allocate(address.length + 16 + size);
        body.put(address).putLong(writer).putLong(id);
        encoded.forEach(key -> body.putShort((short) key.length).put(key));
        return Op.of(Op.Kind.ANNOUNCE, "", 0, 0, 0, body.array());
    }

    /** Waits briefly for the first lease, and returns what gives it up. */
    Supplier<CompletableFuture<?>> start() {
        Node node = store.node;
        store.acknowledgements.ownLeases.add(id);
        store.redis.subscribe(channel, listener(this::announced, () -> {}));
        store.redis.subscribe(ownChannel, listener(this::echoed, this::beat));
        Future<?> beats = node.threads.every(node.nearLease.dividedBy(BEATS_PER_LEASE), this::beat);
        Futures.awaitBriefly(leased, node.storeTimeout.toNanos());
        return () -> {
            beats.cancel(false);
            synchronized (this) {
                closed = true;
                near.suspend();
            }
            return send(0);
        };
    }

    private synchronized void beat() {
        if (!closed) {
            send(eventual ? 0 : store.node.nearLease.toMillis());
        }
    }

    private CompletableFuture<Answer> send(long leaseMillis) {
        byte[] address = bytes(channel + "\0" + ownChannel + "\0");
        ByteBuffer body = ByteBuffer.allocate(address.length + 8).put(address).putLong(System.nanoTime());
        return lane.apply(Op.of(Op.Kind.BEAT, "", id, 0, (double) leaseMillis, body.array()));
    }

    private synchronized void echoed(ByteBuffer message) {
        double start = message.getDouble();
        double number = message.getDouble();
        long sentAt = message.getLong();
        if (closed) {
            return;
        }
        if (start != registryStart || number != lastNumber || !near.extend(sentAt, store.node.nearLease)) {
            near.restart(sentAt, store.node.nearLease);
        }
        registryStart = start;
        lastNumber = number;
        leased.complete(true);
    }

    private void announced(ByteBuffer message) {
        double start = message.getDouble();
        double number = message.getDouble();
        long writer = message.getLong();
        long announcement = message.getLong();
        boolean foreign = writer != store.node.id;
        if (foreign) {
            List<String> keys = new ArrayList<>();
            while (message.hasRemaining()) {
                byte[] key = new byte[message.getShort()];
                message.get(key);
                keys.add(new String(key, UTF_8));
            }
            near.evict(keys);
        }
        synchronized (this) {
            if (start == registryStart && number == lastNumber + 1) {
                lastNumber = number;
            }
        }
        if (foreign && !eventual && announcement != UNACKNOWLEDGED) {
            store.acknowledgements.send(writer, announcement, id);
        }
    }

    /** A message that cannot be read is not counted, so the next heartbeat finds a gap. */
    private ChannelListener listener(Consumer<ByteBuffer> reader, Runnable whenSubscribed) {
        return new ChannelListener() {
            @Override
            public void onMessage(byte[] message) {
                ByteBuffer fields = ByteBuffer.wrap(message);
                if (fields.hasRemaining() && fields.get() == Envelope.VERSION) {
                    reader.accept(fields);
                }
            }

            @Override
            public void onSubscribed() {
                whenSubscribed.run();
            }

            @Override
            public void onGap() {
                near.suspend();
            }
        };
    }
}
