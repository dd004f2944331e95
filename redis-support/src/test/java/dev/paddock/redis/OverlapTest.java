package dev.paddock.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.redis.RedisFailure.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Which batches may be in flight together. Time passes only when the test answers a batch. */
class OverlapTest {
    private static final long MILLI = 1_000_000;
    private static final int CAP = 10;

    /** A key of null needs no order. Requests of one submission share a group. */
    private record Request(int serial, String key, int group, int weight) {
        boolean follows(Request other) {
            return other.serial < serial && (other.group == group || (key != null && key.equals(other.key)));
        }
    }

    private record Batch(List<Request> requests, CompletableFuture<List<Request>> reply) {}

    private final List<Batch> inFlight = new ArrayList<>();
    private final List<Request> unanswered = new ArrayList<>();
    private final List<String> overtakings = new ArrayList<>();
    private long now;
    private final GroupCommit<Request, Request> lane =
            new GroupCommit<>(new Departures<>(CAP, Request::weight, Request::key), this::send, () -> now);
    private long trip;
    private int serials;

    @Test
    void aServerCountsAsFarAfterASecondOfSlowTripsAndAsNearAfterOneQuickTrip() {
        travel(900, MILLI);
        assertThat(overlaps()).isFalse();
        travel(100, MILLI);
        assertThat(overlaps()).isTrue();
        travel(1, MILLI / 10);
        assertThat(overlaps()).isFalse();
    }

    @Test
    void aFewVerySlowTripsDoNotMakeAServerFar() {
        travel(20, 500 * MILLI);
        assertThat(overlaps()).isFalse();
    }

    @Test
    void aRequestWaitsForItsOwnKeyAndHoldsUpNoOther() {
        travel(1000, MILLI);
        List.of("a", "a", "b", "a").forEach(this::submit);
        assertThat(keysInFlight()).containsExactly("a", "b");
        answer(1);
        assertThat(keysInFlight()).containsExactly("a");
        answer(0);
        assertThat(keysInFlight()).containsExactly("aa");
    }

    @Test
    void theRestOfAGroupWaitsForWhatWentAheadAndForWhatStayedBehind() {
        travel(1000, MILLI);
        submit("a");
        submit("b", "a", "c");
        assertThat(keysInFlight()).containsExactly("a", "b");
        answer(0);
        assertThat(keysInFlight()).containsExactly("b");
        answer(0);
        assertThat(keysInFlight()).containsExactly("ac");
    }

    @Test
    void whatFollowsFromAResultDoesNotWaitForItsOwnBatch() {
        travel(1000, MILLI);
        List<String> seen = new ArrayList<>();
        submit("a").get(0).thenRun(() -> {
            submit("a");
            seen.addAll(keysInFlight());
        });
        answer(0);
        assertThat(seen).containsExactly("a");
    }

    @Test
    void noScheduleBreaksAnOrderOrTheCapOrLeavesARequestBehind() {
        int mostInFlight = 0;
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            List<CompletableFuture<Request>> results = new ArrayList<>();
            for (int step = 0; step < 400 || !inFlight.isEmpty(); step++) {
                trip = random.nextInt(100) == 0 ? MILLI / 10 : 50 * MILLI;
                if (step < 400 && (inFlight.isEmpty() || random.nextInt(5) < 2)) {
                    results.addAll(submitAny(random));
                } else {
                    endAny(random);
                }
                List<Request> all = inFlight.stream()
                        .flatMap(batch -> batch.requests().stream())
                        .toList();
                assertThat(all.size() == 1
                                || all.stream().mapToInt(Request::weight).sum() <= CAP)
                        .as("seed %d keeps the cap", seed)
                        .isTrue();
                mostInFlight = Math.max(mostInFlight, inFlight.size());
            }
            assertThat(overtakings).as("seed %d", seed).isEmpty();
            assertThat(results).as("seed %d", seed).allMatch(CompletableFuture::isDone);
        }
        assertThat(mostInFlight).isGreaterThan(3);
    }

    private List<CompletableFuture<Request>> submitAny(Random random) {
        int group = serials;
        return submit(IntStream.rangeClosed(0, random.nextInt(4) == 0 ? random.nextInt(8) : 0)
                .mapToObj(i -> new Request(
                        serials++,
                        random.nextInt(4) == 0 ? null : "k" + random.nextInt(6),
                        group,
                        random.nextInt(20) == 0 ? 1 + random.nextInt(2 * CAP) : 1))
                .toList());
    }

    private void endAny(Random random) {
        int which = random.nextInt(inFlight.size());
        if (random.nextInt(5) == 0) {
            Kind kind = List.of(Kind.values()).get(random.nextInt(Kind.values().length));
            Batch batch = inFlight.remove(which);
            if (kind != Kind.REFUSED || batch.requests().size() == 1) {
                unanswered.removeAll(batch.requests());
            }
            batch.reply().completeExceptionally(new RedisFailure(kind, "failed", null));
        } else {
            answer(which);
        }
    }

    private CompletableFuture<List<Request>> send(List<Request> requests) {
        for (Request request : requests) {
            unanswered.stream()
                    .filter(other -> request.follows(other)
                            && !requests.subList(0, requests.indexOf(request)).contains(other))
                    .forEach(other -> overtakings.add(request + " before " + other));
        }
        Batch batch = new Batch(requests, new CompletableFuture<>());
        inFlight.add(batch);
        return batch.reply();
    }

    private List<CompletableFuture<Request>> submit(String... keys) {
        int group = serials;
        return submit(List.of(keys).stream()
                .map(key -> new Request(serials++, key, group, 1))
                .toList());
    }

    private List<CompletableFuture<Request>> submit(List<Request> requests) {
        unanswered.addAll(requests);
        List<CompletableFuture<Request>> results = lane.submitAll(requests);
        for (int i = 0; i < requests.size(); i++) {
            Request request = requests.get(i);
            results.get(i).whenComplete((result, failure) -> unanswered.remove(request));
        }
        return results;
    }

    private void answer(int index) {
        Batch batch = inFlight.remove(index);
        unanswered.removeAll(batch.requests());
        now += trip;
        batch.reply().complete(batch.requests());
    }

    private void travel(int trips, long nanos) {
        trip = nanos;
        for (int i = 0; i < trips; i++) {
            submit("a");
            answer(0);
        }
    }

    private boolean overlaps() {
        submit("a");
        submit("b");
        boolean both = inFlight.size() == 2;
        answer(0);
        answer(0);
        return both;
    }

    private List<String> keysInFlight() {
        return inFlight.stream()
                .map(batch -> String.join(
                        "", batch.requests().stream().map(Request::key).toList()))
                .toList();
    }
}
