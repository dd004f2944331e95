package dev.paddock.itest.chaos;

import java.util.Locale;

/**
 * One line of the history. Times are nanoseconds since the start of the run.
 *
 * @param time when it was written down, which is after all that it reports
 * @param node the process: {@link #HARNESS}, or a number that no other worker has had
 * @param op ties together the events of one operation
 * @param subject a lock's name, a key, or what {@link Kind} says
 */
record Event(long time, int node, Kind kind, long op, String subject, long since, long until, long value, String note) {
    static final int HARNESS = 0;
    static final String EVERY_KEY = "*";
    static final String LOCKS = "locks";
    static final String CACHE = "cache";
    static final long ABSENT = -1;

    static final String OK = "ok";
    static final String BUSY = "busy";
    static final String UNAVAILABLE = "unavailable";
    static final String UNCONFIRMED = "unconfirmed";
    static final String TIMEOUT = "timeout";
    static final String MARKED = "marked";
    static final String PROBE = "probe";
    static final String READ_MODE = "read";

    /** Ends a whole line. A process can be killed in the middle of one. */
    static final String END = " ;";

    enum Kind {
        /** A worker has connected. */
        START,
        /** An acquisition begins. Value: its wait. Note: its mode, or {@link #PROBE}. */
        ASK,
        /** It ran from since to until. Value: its wait. Note: its outcome. */
        ANSWER,
        /** Its lease was valid at least from since to until. Value: the token. Note: the mode. */
        VALID,
        /** The lease's close ran from since to until. */
        CLOSE,
        /** A read ran from since to until. Value: the version, or {@link #ABSENT}. Note: its outcome. */
        READ,
        /** A loader begins, for a read that began at since. The keys of a batch share an op. */
        LOAD,
        /** It is about to return. Value: the version that it found. */
        LOADED,
        /** A change of a key, or of {@link #EVERY_KEY}, begins. */
        CHANGE,
        /** The database committed the version in value. Note: {@link #MARKED} if inside the cache's own call. */
        COMMIT,
        /** The change ran from since to until. Note: its outcome. */
        CHANGED,
        /**
         * The {@link Fault} in the note lasted from since to until. Subject: the stores that it hit, or the evicted key.
         * Value: the worker that it hit, or 0 for all.
         */
        FAULT,
        /** The process did not run from since to until. */
        PAUSE,
        /** The store in the subject left a call of the cache's own unanswered, from since to until. */
        SILENCE,
        /** The gauge in the subject read value. */
        SAMPLE,
        /** Something happened that the API does not allow for. */
        ERROR
    }

    static Event parse(String line) {
        String[] field = line.substring(0, line.length() - END.length()).split(" ", 9);
        return new Event(
                Long.parseLong(field[0]),
                Integer.parseInt(field[1]),
                Kind.valueOf(field[2]),
                Long.parseLong(field[3]),
                field[4],
                Long.parseLong(field[5]),
                Long.parseLong(field[6]),
                Long.parseLong(field[7]),
                field[8]);
    }

    String line() {
        return time + " " + node + " " + kind + " " + op + " " + subject + " " + since + " " + until + " " + value + " "
                + note.replace('\n', ' ').replace('\r', ' ') + END;
    }

    boolean says(String text) {
        return note.equals(text);
    }

    Fault fault() {
        return Fault.valueOf(note);
    }

    /** Whether this event reports the death of the worker that wrote the other. */
    boolean killed(Event other) {
        return kind == Kind.FAULT && value == other.node && fault().endsClient();
    }

    @Override
    public String toString() {
        String span = seconds(since) + " to " + seconds(until);
        String what = switch (kind) {
            case START -> "starts";
            case ASK -> "asks for " + subject + " (" + note + ", waits " + value / Settings.MILLI + " ms)";
            case ANSWER -> "asked for " + subject + " from " + span + ": " + note;
            case VALID -> "held " + subject + " (" + note + ", token " + value + "), valid from " + span;
            case CLOSE -> "closed " + subject + " from " + span;
            case READ -> "read " + subject + " from " + span + ": " + (says(OK) ? version() : note);
            case LOAD -> "loads " + subject + " for a read that began at " + seconds(since);
            case LOADED -> "loaded " + version() + " of " + subject;
            case CHANGE -> "begins to change " + subject + " (" + note + ")";
            case COMMIT -> "committed " + version() + " of " + subject;
            case CHANGED -> "ended its change of " + subject + ": " + note;
            case FAULT -> fault().label() + " (" + (value == 0 ? subject : "node " + value) + ") from " + span;
            case PAUSE -> "did not run from " + span;
            case SILENCE -> "had no answer from the " + subject + " from " + span;
            case SAMPLE -> subject + " = " + value;
            case ERROR -> "failed: " + note;
        };
        return String.format(
                Locale.ROOT, "%12s  %-8s %s", seconds(time), node == HARNESS ? "harness" : "node " + node, what);
    }

    private String version() {
        return value == ABSENT ? "absent" : "version " + value;
    }

    private static String seconds(long nanos) {
        return String.format(Locale.ROOT, "%.6f", nanos / 1e9);
    }
}
