package dev.paddock.cache.binlog;

/**
 * A place in one server's log.
 *
 * @param fileCreated when the file was begun, in seconds, or 0 if that is not known. After a reset of the log, it tells
 *     the new file from the old one of the same name.
 */
record Position(String file, long fileCreated, long offset) {
    boolean reaches(Position other) {
        return file.equals(other.file) ? offset >= other.offset : fileNumber(file) > fileNumber(other.file);
    }

    Position at(long offset) {
        return new Position(file, fileCreated, offset);
    }

    /** The 12 of "binlog.000012", or 0 if there is no number. */
    static long fileNumber(String file) {
        String suffix = file.substring(file.lastIndexOf('.') + 1);
        return suffix.matches("\\d{1,18}") ? Long.parseLong(suffix) : 0;
    }
}
