package dev.paddock.itest.chaos;

import dev.paddock.itest.chaos.Event.Kind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** A made-up history of one lock name and one key. Times are in milliseconds. */
final class Story {
    static final String NAME = "name";
    static final String KEY = "key";

    private final List<Event> events = new ArrayList<>();
    private long op;

    Story lease(int node, long from, long to, String mode, long token) {
        return lease(node, from - 1, from, to, mode, token);
    }

    Story lease(int node, long asked, long from, long to, String mode, long token) {
        ask(node, asked, from, from - asked, mode, Event.OK);
        add(to, node, Kind.VALID, NAME, from, to, token, mode);
        return add(to + 1, node, Kind.CLOSE, NAME, to, to + 1, 0, "");
    }

    Story ask(int node, long from, long to, long wait, String note, String outcome) {
        askForEver(node, from, wait, note);
        return add(to, node, Kind.ANSWER, NAME, from, to, wait * Settings.MILLI, outcome);
    }

    Story askForEver(int node, long from, long wait, String note) {
        op++;
        return add(from, node, Kind.ASK, NAME, 0, 0, wait * Settings.MILLI, note);
    }

    Story probe(int node, long time, String outcome) {
        return ask(node, time, time + 1, 0, Event.PROBE, outcome);
    }

    Story read(int node, long from, long to, long version) {
        return add(to, node, Kind.READ, KEY, from, to, version, Event.OK);
    }

    Story readTimesOut(int node, long from, long to) {
        return add(to, node, Kind.READ, KEY, from, to, Event.ABSENT, Event.TIMEOUT);
    }

    Story load(int node, String key, long readSince, long from, long to, long version) {
        op++;
        add(from, node, Kind.LOAD, key, readSince, 0, 0, "");
        return add(to, node, Kind.LOADED, key, 0, 0, version, "");
    }

    Story commit(int node, long begun, long committed, long version) {
        op++;
        add(begun, node, Kind.CHANGE, KEY, 0, 0, 0, "write");
        return add(committed, node, Kind.COMMIT, KEY, 0, 0, version, Event.MARKED);
    }

    Story write(int node, long from, long to, long version, String outcome) {
        return commit(node, from, from + 1, version).add(to, node, Kind.CHANGED, KEY, from, to, 0, outcome);
    }

    Story fault(Fault fault, int node, long from, long to) {
        return fault(fault, Event.LOCKS + "+" + Event.CACHE, node, from, to);
    }

    Story fault(Fault fault, String subject, int node, long from, long to) {
        return add(to, Event.HARNESS, Kind.FAULT, subject, from, to, node, fault.name());
    }

    Story pause(int node, long from, long to) {
        return add(to + 5, node, Kind.PAUSE, "-", from, to, 0, "");
    }

    Story add(long time, int node, Kind kind, String subject, long since, long until, long value, String note) {
        long milli = Settings.MILLI;
        events.add(new Event(time * milli, node, kind, op, subject, since * milli, until * milli, value, note));
        return this;
    }

    Checker check() {
        events.sort(Comparator.comparingLong(Event::time));
        return Checker.check(events::forEach);
    }
}
