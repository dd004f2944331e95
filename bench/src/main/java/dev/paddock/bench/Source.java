package dev.paddock.bench;

import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** A database that answers at once, so that only the cache is timed. It has a row for every id from zero up. */
final class Source {
    private final String body;
    private final AtomicLongArray versions;
    private final LongAdder loads = new LongAdder();

    /** Only the first rows can be updated. */
    Source(int updatableRows, int bodyLength) {
        versions = new AtomicLongArray(updatableRows);
        body = "A paddock is a small field. ".repeat(bodyLength / 28 + 1).substring(0, bodyLength);
    }

    Post load(long id) {
        loads.increment();
        return row(id, id < versions.length() ? version((int) id) : 0);
    }

    Post update(int id) {
        return row(id, versions.incrementAndGet(id));
    }

    long version(int id) {
        return versions.get(id);
    }

    long loads() {
        return loads.sum();
    }

    /** Throws unless the post is some version of the row. */
    Post verify(long id, @Nullable Post post) {
        if (post == null || post.id() != id || post.body().length() != body.length()) {
            throw new IllegalStateException("Wrong result: the cache did not return row " + id);
        }
        return post;
    }

    private Post row(long id, long version) {
        return new Post(id, version, "Notes on fencing", "user-4711", body);
    }
}
