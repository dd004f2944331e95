package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.GuardedCache;
import dev.paddock.testbed.Direction;
import dev.paddock.testbed.FaultProxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A Redis so far away that a cache has several batches in flight. */
class DistantRedisTest extends Fleet {
    @Test
    void aChangeWaitsForAnUnansweredOneOfItsOwnKeyOnly() {
        table.insert(1, 3);
        FaultProxy link = proxy();
        link.delay(Duration.ofMillis(1));
        GuardedCache<Long, Post> far = posts(node(link));
        GuardedCache<Long, Post> close = posts();
        long learntAt = System.nanoTime() + Duration.ofMillis(1500).toNanos();
        for (int trips = 0; trips < 128 || System.nanoTime() - learntAt < 0; trips++) {
            far.invalidate(0L);
        }
        close.getAll(List.of(1L, 2L));

        link.stall(Direction.REPLIES);
        CompletableFuture<Boolean> first = run(() -> far.invalidate(1L));
        until(() -> close.getIfPresent(1L).isEmpty());
        close.get(1L);
        CompletableFuture<Thread> caller = new CompletableFuture<>();
        CompletableFuture<Boolean> sameKey = run(() -> {
            caller.complete(Thread.currentThread());
            far.invalidate(1L);
        });
        until(() -> result(caller).getState() == Thread.State.WAITING);
        CompletableFuture<Boolean> otherKey = run(() -> far.invalidate(2L));
        until(() -> close.getIfPresent(2L).isEmpty());
        assertThat(close.getIfPresent(1L)).isPresent();

        link.resume();
        results(List.of(first, sameKey, otherKey));
        assertThat(close.getIfPresent(1L)).isEmpty();
    }
}
