package dev.paddock.cache.binlog;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The checkpoint, as described in docs/formats.md.
 *
 * @param server the identity of the server whose log this is
 * @param position every change before it has been invalidated
 * @param caughtUpAt every change committed before this time, in milliseconds, has been invalidated
 */
record Progress(String server, Position position, long caughtUpAt) {
    private static final Pattern FORMAT = Pattern.compile("1 (\\S+) (\\d{1,18}) (\\d{1,18}) (\\d{1,18}) (.+)");

    /** Empty if the text is damaged or of an unknown version. */
    static Optional<Progress> parse(String text) {
        Matcher fields = FORMAT.matcher(text);
        if (!fields.matches()) {
            return Optional.empty();
        }
        Position position =
                new Position(fields.group(5), Long.parseLong(fields.group(3)), Long.parseLong(fields.group(4)));
        return Optional.of(new Progress(fields.group(1), position, Long.parseLong(fields.group(2))));
    }

    String format() {
        return "1 " + server + " " + caughtUpAt + " " + position.fileCreated() + " " + position.offset() + " "
                + position.file();
    }
}
