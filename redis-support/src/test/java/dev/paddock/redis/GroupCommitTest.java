package dev.paddock.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.redis.RedisFailure.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GroupCommitTest {
    private final List<List<Integer>> batches = new ArrayList<>();
    private final List<CompletableFuture<List<Integer>>> replies = new ArrayList<>();
    private final GroupCommit<Integer, Integer> lane =
            new GroupCommit<>(10, weight -> weight, request -> null, batch -> {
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
        new GroupCommit<Integer, Integer>(10, request -> 1, request -> null, batch -> reply)
                .submitAll(List.of(1, 2, 3))
                .forEach(result -> result.thenAccept(lane::submit));
        reply.complete(List.of(1, 2, 3));
        assertThat(batches).containsExactly(List.of(1, 2, 3));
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
                request -> 1,
                request -> null,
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
