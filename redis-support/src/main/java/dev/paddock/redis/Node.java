package dev.paddock.redis;

import io.lettuce.core.RedisURI;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** An address, and the current link to it. It connects only when asked for a link. */
final class Node {
    final RedisURI uri;
    final String name;

    private final Links links;
    private final Link.Use use;
    private final AtomicReference<@Nullable Link> current = new AtomicReference<>();

    Node(Links links, RedisURI uri, Link.Use use) {
        this.links = links;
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
                links.open(next, uri);
                return next;
            }
        }
    }

    /** A further link, which the caller must close. */
    Link subscriberLink() {
        Link link = new Link(name, Link.Use.SUBSCRIBER);
        links.open(link, uri);
        return link;
    }

    void disconnect(String why) {
        Link link = current.get();
        if (link != null) {
            link.close(RedisFailure.Kind.UNAVAILABLE, why);
        }
    }
}
