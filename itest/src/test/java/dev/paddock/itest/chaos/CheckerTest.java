package dev.paddock.itest.chaos;

import static dev.paddock.itest.chaos.Event.ABSENT;
import static dev.paddock.itest.chaos.Event.BUSY;
import static dev.paddock.itest.chaos.Event.OK;
import static dev.paddock.itest.chaos.Event.UNAVAILABLE;
import static dev.paddock.itest.chaos.Promise.C1;
import static dev.paddock.itest.chaos.Promise.C2;
import static dev.paddock.itest.chaos.Promise.C3;
import static dev.paddock.itest.chaos.Promise.C4;
import static dev.paddock.itest.chaos.Promise.L1;
import static dev.paddock.itest.chaos.Promise.L2;
import static dev.paddock.itest.chaos.Promise.L3;
import static dev.paddock.itest.chaos.Promise.L4;
import static dev.paddock.itest.chaos.Story.KEY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.itest.chaos.Event.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each promise on small histories: one that breaks it, one at its limit, and ones just outside that limit. */
class CheckerTest {
    @Test
    void conflictingLeasesMustNotOverlap() {
        breaks(overlap(), L1);
        breaks(new Story().lease(1, 100, 900, "read", 1).lease(2, 300, 400, "write", 2), L1);
        breaks(new Story().lease(1, 100, 900, "read", 1).lease(2, 300, 400, "read", 2));
        breaks(new Story().lease(1, 100, 200, "mutex", 1).lease(2, 201, 400, "mutex", 2));
    }

    @Test
    void onlyAFlushExcusesAnOverlapAndOnlyForOneLease() {
        excused(overlap().fault(Fault.FLUSH_REDIS, 0, 200, 201), L1);
        breaks(overlap().fault(Fault.FLUSH_REDIS, Event.CACHE, 0, 200, 201), L1);
        breaks(overlap().fault(Fault.FAIL_OVER_REDIS, 0, 200, 201), L1);
        breaks(overlap().fault(Fault.FREEZE_CLIENT, 1, 200, 500), L1);
        breaks(overlap().fault(Fault.RESTART_REDIS_EMPTY, 0, 200, 201), L1);
        excused(overlap().fault(Fault.RESTART_REDIS_EMPTY, 0, 200, 201).add(250, 2, Kind.START, "-", 0, 0, 0, ""), L1);
        breaks(
                new Story()
                        .lease(1, 100, 9000, "mutex", 1)
                        .fault(Fault.FLUSH_REDIS, 0, 200, 201)
                        .lease(2, 300, 2300, "mutex", 2),
                L1);
    }

    private static Story overlap() {
        return new Story().lease(1, 100, 900, "mutex", 1).lease(2, 300, 400, "mutex", 2);
    }

    @Test
    void tokensMustRiseEvenAfterAFlush() {
        breaks(new Story().lease(1, 100, 200, "mutex", 5).lease(2, 300, 400, "mutex", 5), L2);
        breaks(new Story().lease(1, 100, 200, "mutex", 5).lease(2, 50, 300, 400, "write", 4), L2);
        breaks(new Story().lease(1, 100, 200, "mutex", 5).lease(2, 300, 400, "read", 4));
        breaks(
                new Story()
                        .lease(1, 100, 200, "mutex", 5)
                        .fault(Fault.FLUSH_REDIS, 0, 250, 251)
                        .lease(2, 300, 400, "mutex", 1),
                L2);
    }

    @Test
    void aGrantThatAFlushTookAwayMayStillBePassedOn() {
        Story story = new Story()
                .lease(1, 100, 101, "mutex", 64)
                .lease(2, 104, 105, "mutex", 128)
                .lease(1, 108, 109, "mutex", 65);
        breaks(story, L2);
        excused(story.fault(Fault.FLUSH_REDIS, 0, 102, 103), L2);
    }

    @Test
    void onlyItsOwnPauseExcusesALateCall() {
        breaks(new Story().ask(1, 100, 1600, 500, "mutex", UNAVAILABLE));
        breaks(late().fault(Fault.STALL_LINKS, 1, 50, 5000), L3);
        breaks(late().pause(2, 200, 4000), L3);
        breaks(late().pause(1, 200, 700), L3);
        excused(late().pause(1, 200, 4000), L3);
        breaks(new Story().add(3000, 1, Kind.CLOSE, Story.NAME, 100, 3000, 0, ""), L3);
        breaks(new Story().askForEver(1, 100, 500, "mutex").fault(Fault.KILL_CLIENT, 1, 9000, 9001), L3);
    }

    private static Story late() {
        return new Story().ask(1, 100, 4000, 500, "mutex", UNAVAILABLE);
    }

    @Test
    void anUnreachableStoreIsNotBusy() {
        breaks(gaveUp().fault(Fault.STALL_LINKS, 2, 900, 2000).probe(2, 1000, BUSY), L3);
        excused(gaveUp().fault(Fault.STALL_LINKS, 2, 900, 2000).probe(2, 1000, UNAVAILABLE), L4);
    }

    @Test
    void whatACallLeftMustGoOnceTheStoreAnswers() {
        breaks(gaveUp().probe(2, 1000, BUSY), L4);
        breaks(gaveUp().lease(3, 500, 2000, "mutex", 1).probe(2, 1000, BUSY));
        breaks(gaveUp().fault(Fault.STALL_LINKS, 3, 50, 2000).probe(2, 1000, BUSY), L4);
        excused(gaveUp().fault(Fault.STALL_LINKS, 1, 50, 2000).probe(2, 1000, BUSY), L4);
        breaks(gaveUp().fault(Fault.STALL_LINKS, 1, 50, 2000).probe(2, 9000, BUSY), L4);
        breaks(gaveUp().fault(Fault.STALL_LINKS, 1, 900, 2000).probe(2, 1000, BUSY), L4);
    }

    private static Story gaveUp() {
        return new Story().ask(1, 100, 102, 10, "mutex", "interrupted");
    }

    @Test
    void concurrentMissesMustShareALoad() {
        breaks(herd(), C1);
        breaks(new Story().load(1, KEY, 100, 110, 200, 1).load(2, KEY, 150, 210, 300, 1), C1);
        breaks(new Story().load(1, KEY, 100, 110, 200, 1).load(2, KEY, 205, 210, 300, 1));
        breaks(herd().fault(Fault.EVICT, "other", 0, 120, 121), C1);
        breaks(herd().fault(Fault.STALL_LINKS, 3, 50, 500), C1);
        breaks(herd().write(3, 10, 20, 2, OK), C1);
        breaks(herd().ask(3, 50, 1050, 0, "mutex", UNAVAILABLE), C1);
        excused(herd().ask(2, 50, 1050, 0, "mutex", UNAVAILABLE), C1);
        excused(herd().add(105, 1, Kind.SILENCE, Event.LOCKS, 5, 105, 0, ""), C1);
        excused(herd().write(3, 115, 125, 2, OK), C1);
        excused(herd().fault(Fault.EVICT, KEY, 0, 120, 121), C1);
        excused(herd().fault(Fault.STALL_LINKS, 2, 50, 500), C1);
    }

    private static Story herd() {
        return new Story().load(1, KEY, 100, 110, 200, 1).load(2, KEY, 101, 130, 300, 1);
    }

    @Test
    void nothingExcusesTwoLoadsOfAKeyInOneProcess() {
        breaks(
                new Story()
                        .fault(Fault.FREEZE_REDIS, 0, 50, 500)
                        .load(1, KEY, 100, 110, 200, 1)
                        .load(1, KEY, 101, 130, 300, 1),
                C1);
    }

    @Test
    void aReadAfterAChangeMustNotBeOlder() {
        breaks(written(OK).read(2, 201, 210, 1), C2);
        breaks(written(OK).fault(Fault.FAIL_OVER_REDIS, 0, 150, 205).read(2, 201, 210, 1), C2);
        breaks(written(OK).read(2, 199, 210, 1));
        breaks(written(OK).read(2, 201, 210, 2));
        breaks(written(Event.UNCONFIRMED).read(2, 201, 210, 1));
    }

    @Test
    void anAbsenceIsAsOldAsTheLoadThatFoundIt() {
        Story story = new Story().load(2, KEY, 10, 11, 20, 7).write(1, 100, 200, 8, OK);
        breaks(story.read(2, 400, 410, ABSENT), C2);
        breaks(story.load(2, KEY, 300, 301, 310, 14));
    }

    private static Story written(String outcome) {
        return new Story().write(1, 100, 200, 2, outcome);
    }

    @Test
    void aDeadWritersCommitMustShowWithinANearLease() {
        breaks(crashed(110).read(2, 1111, 1120, 1), C3);
        breaks(crashed(110).read(2, 1100, 1120, 1));
        breaks(crashed(110).fault(Fault.EVICT, KEY, 0, 120, 121).read(2, 1200, 1210, 1), C3);
        excused(crashed(110).fault(Fault.EVICT, KEY, 0, 105, 106).read(2, 1200, 1210, 1), C3);
        excused(crashed(110).fault(Fault.FAIL_OVER_REDIS, 0, 105, 106).read(2, 1200, 1210, 1), C3);
        excused(crashed(2200).read(2, 4000, 4010, 1), C3);
    }

    private static Story crashed(long committed) {
        return new Story().commit(1, 100, committed, 2).fault(Fault.KILL_CLIENT, 1, committed + 1, committed + 2);
    }

    @Test
    void loadsAreCappedAndOnlyAReadWithoutASlotMayFail() {
        breaks(loading(Settings.MAX_LOADS + 1), C4);
        breaks(loading(Settings.MAX_LOADS).load(2, KEY, 100, 110, 200, 1));
        excused(loading(Settings.MAX_LOADS).readTimesOut(1, 200, 8200), C4);
        breaks(loading(Settings.MAX_LOADS).readTimesOut(1, 200, 1200), C4);
        breaks(loading(Settings.MAX_LOADS - 1).readTimesOut(1, 200, 8200), C4);
    }

    private static Story loading(int loads) {
        Story story = new Story().fault(Fault.FREEZE_REDIS, 0, 50, 9000);
        for (int i = 0; i < loads; i++) {
            story.load(1, "key" + i, 100, 110, 9000, 1);
        }
        return story;
    }

    @Test
    void aSteadyRiseIsALeakButWarmingUpAndSpikesAreNot() {
        assertThat(threads(i -> 20 + i / 10)).contains("worker threads did not stay flat");
        assertThat(threads(i -> i < 15 ? i : i % 10 == 0 ? 90 : 20)).noneMatch(failure -> failure.contains("flat"));
    }

    private static List<String> threads(LongUnaryOperator count) {
        Story story = new Story();
        for (long i = 0; i < 200; i++) {
            story.add(i, 1, Kind.SAMPLE, Gauge.THREADS.name(), 0, 0, count.applyAsLong(i), "");
        }
        return story.check().failures();
    }

    @Test
    void anEmptyHistoryOrAnErrorDoesNotPass() {
        assertThat(new Story().check().failures()).hasSize(Promise.values().length);
        assertThat(new Story()
                        .add(1, 1, Kind.ERROR, "-", 0, 0, 0, "hangs")
                        .check()
                        .failures())
                .contains("there were unexpected errors");
    }

    @Test
    void reportsTheShortestSlice() {
        Checker checker = written(OK)
                .read(2, 900, 910, 1)
                .write(1, 1000, 1010, 3, OK)
                .fault(Fault.EVICT, KEY, 0, 1005, 1006)
                .read(3, 1011, 1012, 2)
                .read(2, 1500, 1510, 2)
                .check();
        Plan plan = new Plan(Backend.REDIS, Duration.ZERO, 1, Set.of(), Worker.class, Path.of("history"));

        assertThat(checker.verdict(C2).violations).isEqualTo(3);
        assertThat(Report.of(plan, checker))
                .containsSubsequence(
                        "node 1   committed version 3 of key",
                        "node 1   ended its change of key: ok",
                        "node 3   read key from 1.011000 to 1.012000: version 2",
                        "evict (key)",
                        "FAILED")
                .doesNotContain("node 2");
    }

    @Test
    void mergesJournalsAndDropsALineThatAKillCutShort(@TempDir Path folder) throws IOException {
        List<Event> events = Stream.of(1, 2, 3)
                .map(time -> new Event(time, time % 2, Kind.CHANGE, 7, KEY, 4, 5, 6, "a note ; with spaces"))
                .toList();
        Files.writeString(
                folder.resolve("1.history"),
                events.get(0).line() + "\n" + events.get(2).line() + "\n9 1 REA");
        Files.writeString(folder.resolve("0.history"), events.get(1).line() + "\n");

        List<Event> merged = new ArrayList<>();
        History.in(folder).replay(merged::add);
        assertThat(merged).isEqualTo(events);
    }

    private static void breaks(Story story, Promise... promises) {
        Checker checker = story.check();
        assertThat(Stream.of(Promise.values()).filter(promise -> checker.verdict(promise).violations > 0))
                .containsExactly(promises);
    }

    private static void excused(Story story, Promise promise) {
        breaks(story);
        assertThat(story.check().verdict(promise).excused).isPositive();
    }
}
