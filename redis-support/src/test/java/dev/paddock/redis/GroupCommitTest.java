package dev.paddock.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.redis.RedisFailure.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GroupCommitTest {
    private final List<List<Integer>> batches = new ArrayList<>();
    private final List<CompletableFuture<List<Integer>>> replies = new ArrayList<>();
    private final GroupCommit<Integer, Integer> lane = new GroupCommit<>(10, weight -> weight, batch -> {
        batches.add(batch);
        replies.add(new CompletableFuture<>());
        return replies.get(replies.size() - 1);
    });

    @Test
    void requestsGatherBehindTheBatchInFlightUpToTheCap() {
        CompletableFuture<Integer> first = lane.submit(1);
        List<CompletableFuture<Integer>> later = lane.submitAll(List.of(4, 6, 2, 99, 3));
        assertThat(batches).containsExactly(List.of(1));
        for (int i = 0; i < replies.size(); i++) {
            replies.get(i).complete(batches.get(i).stream().map(value -> -value).toList());
        }
        assertThat(batches).containsExactly(List.of(1), List.of(4, 6), List.of(2), List.of(99), List.of(3));
        assertThat(first).isCompletedWithValue(-1);
        assertThat(later).map(CompletableFuture::join).containsExactly(-4, -6, -2, -99, -3);
    }

    @Test
    void whatABatchsResultsLeadToStaysOneBatch() {
        CompletableFuture<List<Integer>> reply = new CompletableFuture<>();
        new GroupCommit<Integer, Integer>(10, batch -> reply)
                .submitAll(List.of(1, 2, 3))
                .forEach(result -> result.thenAccept(lane::submit));
        reply.complete(List.of(1, 2, 3));
        assertThat(batches).containsExactly(List.of(1, 2, 3));
    }

    @Test
    void anUnorderedLaneToAFarServerSendsAtOnceWhileTheCapAllows() {
        AtomicBoolean answers = new AtomicBoolean(true);
        GroupCommit<Integer, Integer> far = GroupCommit.unordered(10, weight -> weight, batch -> {
            if (answers.get()) {
                long due = System.nanoTime() + 1_000_000;
                while (System.nanoTime() - due < 0) {
                    LockSupport.parkNanos(due - System.nanoTime());
                }
                return CompletableFuture.completedFuture(batch);
            }
            batches.add(batch);
            replies.add(new CompletableFuture<>());
            return replies.get(replies.size() - 1);
        });
        IntStream.range(0, 100).forEach(far::submit);
        answers.set(false);

        List<CompletableFuture<Integer>> results =
                Stream.of(3, 4, 2, 5, 1).map(far::submit).toList();
        assertThat(batches).containsExactly(List.of(3), List.of(4), List.of(2));
        replies.get(2).complete(List.of(2));
        assertThat(batches).hasSize(3);
        replies.get(1).complete(List.of(4));
        assertThat(batches).endsWith(List.of(5, 1));
        replies.get(3).complete(List.of(5, 1));
        replies.get(0).complete(List.of(3));
        assertThat(results).map(result -> result.getNow(0)).containsExactly(3, 4, 2, 5, 1);
    }

    @Test
    void aTimeoutFailsTheQueueButABrokenConnectionOnlyItsBatch() {
        List<CompletableFuture<Integer>> results = lane.submitAll(List.of(10, 10, 10));
        replies.get(0).completeExceptionally(new RedisFailure(Kind.UNAVAILABLE, "reset", null));
        assertThat(results).map(CompletableFuture::isDone).containsExactly(true, false, false);
        replies.get(1).completeExceptionally(new RedisFailure(Kind.TIMEOUT, "silent", null));
        assertThat(results).allMatch(CompletableFuture::isCompletedExceptionally);
        lane.submit(1);
        assertThat(batches).containsExactly(List.of(10), List.of(10), List.of(1));
    }

    @Test
    void aRefusedRequestFailsOnlyItselfAndPromptRepliesDoNotNest() {
        GroupCommit<Integer, Integer> picky = new GroupCommit<>(
                4,
                batch -> batch.contains(13)
                        ? CompletableFuture.failedFuture(new RedisFailure(Kind.REFUSED, "unlucky", null))
                        : CompletableFuture.completedFuture(batch));
        List<CompletableFuture<Integer>> results =
                picky.submitAll(IntStream.range(0, 100_000).boxed().toList());
        assertThat(results.get(13)).isCompletedExceptionally();
        assertThat(IntStream.range(0, 100_000)
                        .filter(i -> i != 13 && results.get(i).getNow(-1) != i))
                .isEmpty();
    }
}
