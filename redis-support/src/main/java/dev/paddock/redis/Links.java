package dev.paddock.redis;

import dev.paddock.redis.RedisFailure.Kind;
import io.lettuce.core.RedisURI;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Every link that still has, or may yet get, a socket. */
final class Links {
    private final Connector connector;
    private final Set<Link> live = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    Links(Connector connector) {
        this.connector = connector;
    }

    void open(Link link, RedisURI uri) {
        live.add(link);
        link.gone.thenRun(() -> live.remove(link));
        link.open(() -> closed
                ? CompletableFuture.failedFuture(RedisFailure.closed())
                : connector.connect(uri, link.use == Link.Use.SUBSCRIBER));
    }

    void closeSilent(long timeoutNanos) {
        live.forEach(link -> link.closeIfSilent(timeoutNanos));
    }

    /** Stops the threads last, since Lettuce needs them to close a socket or to give up on one. */
    CompletableFuture<?> close() {
        closed = true;
        live.forEach(link -> link.close(Kind.UNAVAILABLE, "is closed"));
        return CompletableFuture.allOf(live.stream().map(link -> link.gone).toArray(CompletableFuture<?>[]::new))
                .thenCompose(all -> connector.close());
    }
}
