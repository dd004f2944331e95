package dev.paddock.redis;

import io.lettuce.core.RedisURI;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** An address, and the current link to it. It connects only when asked for a link. */
final class Node {
    final RedisURI uri;
    final String name;

    private final Connector connector;
    private final Link.Use use;
    private final AtomicReference<@Nullable Link> current = new AtomicReference<>();

    Node(Connector connector, RedisURI uri, Link.Use use) {
        this.connector = connector;
        this.uri = uri;
        this.use = use;
        String kind = use == Link.Use.SENTINEL ? "Sentinel" : "Redis";
        name = uri.getHost() == null ? kind : kind + " at " + uri.getHost() + ":" + uri.getPort();
    }

    Link link() {
        while (true) {
            Link link = current.get();
            if (link != null && !link.needsReplacing()) {
                return link;
            }
            Link next = new Link(name, use);
            if (current.compareAndSet(link, next)) {
                next.open(() -> connector.connect(uri, false));
                return next;
            }
        }
    }

    /** A further link, which the caller must watch and close. */
    Link subscriberLink() {
        Link link = new Link(name, Link.Use.SUBSCRIBER);
        link.open(() -> connector.connect(uri, true));
        return link;
    }

    void closeIfSilent(long timeoutNanos) {
        Link link = current.get();
        if (link != null) {
            link.closeIfSilent(timeoutNanos);
        }
    }

    void disconnect(String why) {
        Link link = current.get();
        if (link != null) {
            link.close(RedisFailure.Kind.UNAVAILABLE, why);
        }
    }
}
