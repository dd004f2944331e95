package dev.paddock.cache;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One cache's unconfirmed invalidations. Until they are confirmed, this process reads those keys from the loader. */
final class Backlog {
    private static final Logger LOG = LoggerFactory.getLogger(Backlog.class);
    private static final int KEYS_PER_RETRY = 1000;

    private final Region region;

    /** Each key with the owner of its latest change, whose mark the retry removes. */
    private final Map<String, Long> keys = new ConcurrentHashMap<>();

    private final AtomicLong clearsOwed = new AtomicLong();
    private CompletableFuture<?> attempt = Futures.done(); // Guarded by this.

    Backlog(Region region) {
        this.region = region;
    }

    void add(List<Op> finishes) {
        if (keys.size() + finishes.size() > region.node.maxRetryBacklog) {
            // Owed before the keys go, so that they stay covered, and again after, for any that were just added.
            clearsOwed.incrementAndGet();
            keys.clear();
            addClear();
        } else {
            finishes.forEach(finish -> keys.put(finish.key(), finish.id()));
            region.evict(Lists.map(finishes, Op::key));
        }
    }

    void addClear() {
        clearsOwed.incrementAndGet();
        region.evict(List.of());
    }

    boolean covers(String key) {
        return (!keys.isEmpty() && keys.containsKey(key)) || clearsOwed.get() > 0;
    }

    long size() {
        return keys.size() + Math.min(1, clearsOwed.get());
    }

    /** Starts an attempt, unless one is under way, and returns it. */
    synchronized CompletableFuture<?> retry() {
        if (attempt.isDone() && size() > 0) {
            attempt = send();
        }
        return attempt;
    }

    private CompletableFuture<?> send() {
        List<CompletableFuture<?>> parts = new ArrayList<>();
        long owed = clearsOwed.get();
        if (owed > 0) {
            parts.add(region.clear().heard().thenRun(() -> clearsOwed.addAndGet(-owed)));
        }
        List<Op> finishes = new ArrayList<>();
        keys.forEach((key, owner) -> finishes.add(Op.finish(key, owner)));
        for (List<Op> chunk : Lists.chunks(finishes, KEYS_PER_RETRY)) {
            parts.add(region.change(chunk, true)
                    .heard()
                    .thenRun(() -> chunk.forEach(finish -> keys.remove(finish.key(), finish.id()))));
        }
        // Every part must end before the next attempt, which allOf ensures even if one fails.
        return Futures.all(parts);
    }

    void abandon() {
        if (size() > 0) {
            LOG.error(
                    "Cache {} closes with {} unconfirmed invalidations. Old values may stay until their TTL: clear it",
                    Checks.quote(region.name),
                    size());
        }
    }
}
