package dev.paddock.itest.compare;

import dev.paddock.itest.compare.Report.Pair;
import dev.paddock.itest.compare.Report.Row;
import dev.paddock.itest.compare.Report.Section;
import dev.paddock.testbed.Server;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Something that goes wrong while client A holds the lock and two other processes wait for it. */
enum Fault implements Scenario {
    KILL("The holder is killed", "A is ended with SIGKILL while it holds the lock."),
    FREEZE(
            "The holder is frozen",
            "A is stopped with SIGSTOP, as by a long garbage collection, and resumed after it has been replaced."),
    PARTITION(
            "The holder is cut off",
            "A keeps running, but nothing passes between it and the store until it has been replaced."),
    RESTART(
            "The store restarts",
            "The server is killed and started again at once on what it had on disk. A holds on for one more lease"
                    + " if it can.");

    private final String title;
    private final String method;

    Fault(String title, String method) {
        this.title = title;
        this.method = method;
    }

    @Override
    public String title() {
        return title;
    }

    @Override
    public Section run(Pair<Server> servers, Compare.Pace pace) throws InterruptedException {
        Pair<Timeline> timelines =
                new Pair<>(observe(servers.redis(), pace.lease()), observe(servers.zooKeeper(), pace.lease()));
        String lease = Report.seconds(pace.lease().toMillis() / 1e3);
        return new Section(title, method + " The lease is " + lease + ". One trial.", rows(timelines), timelines);
    }

    private Timeline observe(Server server, Duration lease) throws InterruptedException {
        if (this == RESTART) {
            // Or ZooKeeper would be timed replaying the log of the earlier scenarios.
            server.restartEmpty();
        }
        try (Contest contest = new Contest(server, name(), lease)) {
            contest.warmUp();
            long start = Contender.now();
            long end = inflict(contest, start);
            contest.awaitEveryone(end);
            Thread.sleep(lease.toMillis() / 4);
            return contest.timeline(start, this == KILL ? Contender.now() : end);
        }
    }

    /** Returns the time at which the fault was over. */
    private long inflict(Contest contest, long start) throws InterruptedException {
        return switch (this) {
            case KILL -> untilReplaced(contest, start, contest.holder()::kill, () -> {});
            case FREEZE -> untilReplaced(contest, start, contest.holder()::freeze, contest.holder()::thaw);
            case PARTITION -> untilReplaced(contest, start, contest.holdersLink::stall, contest.holdersLink::resume);
            case RESTART -> {
                contest.server.kill();
                contest.server.restart();
                long end = Contender.now();
                Thread.sleep(contest.lease.toMillis());
                contest.holder().send("release");
                yield end;
            }
        };
    }

    private static long untilReplaced(Contest contest, long start, Runnable fault, Runnable repair)
            throws InterruptedException {
        fault.run();
        contest.awaitSuccessor(start);
        Thread.sleep(contest.lease.toMillis() / 4);
        long end = Contender.now();
        repair.run();
        return end;
    }

    private List<Row> rows(Pair<Timeline> timelines) {
        Row takeover = Row.time("Time to take over", timelines, Timeline::takeover);
        List<Row> rows = new ArrayList<>(
                switch (this) {
                    case KILL -> List.of(takeover);
                    case FREEZE ->
                        List.of(
                                takeover,
                                Row.text(
                                        "On waking, A finds its lease lost",
                                        timelines,
                                        it -> yesOrNo(it.victim().lost()
                                                && it.victim().to() < it.repaired())));
                    case PARTITION ->
                        List.of(
                                takeover,
                                Row.time(
                                        "Time until A gives up",
                                        timelines,
                                        it -> it.victim().to()));
                    case RESTART ->
                        List.of(
                                Row.time("Time to restart", timelines, Timeline::repaired),
                                Row.time("Longest time with no holder", timelines, Timeline::longestVacancy),
                                Row.text(
                                        "A's lease survives",
                                        timelines,
                                        it -> yesOrNo(!it.victim().lost())));
                });
        rows.add(Row.text(
                "Leases that overlapped",
                timelines,
                it -> it.overlaps() + " of " + it.turns().size()));
        rows.add(Row.text("Fencing tokens kept rising", timelines, it -> yesOrNo(it.tokensRose())));
        return rows;
    }

    private static String yesOrNo(boolean yes) {
        return yes ? "yes" : "no";
    }
}
