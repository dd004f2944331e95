package dev.paddock.cache;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.DoubleToLongFunction;
import org.jspecify.annotations.Nullable;

/** Reads what {@code entry.lua} writes. The layout is in {@code docs/formats.md}. */
final class Envelope {
    static final byte VERSION = 1;

    private static final int GENERATION = 2;
    private static final int FRESH_UNTIL = 26;
    private static final int MARK_COUNT = 34;
    private static final int HEADER_BYTES = 36;

    private Envelope() {}

    /** Whether the value of a generation key was written under this primary. */
    static boolean isCurrent(byte @Nullable [] generation, byte[] server) {
        return generation != null
                && generation.length > 9
                && generation[0] == VERSION
                && Arrays.equals(generation, 9, generation.length, server, 0, server.length);
    }

    /**
     * The value in an envelope.
     *
     * @param generation the value of the generation key, or null if the script has already compared it
     * @param toLocalTime turns the server's milliseconds into {@link System#nanoTime()}
     */
    static Entry open(byte @Nullable [] raw, byte @Nullable [] generation, DoubleToLongFunction toLocalTime) {
        if (raw == null) {
            return Entry.MISSING;
        }
        if (raw.length < HEADER_BYTES || raw[0] != VERSION) {
            return Entry.JUNK;
        }
        ByteBuffer header = ByteBuffer.wrap(raw);
        if (raw.length == HEADER_BYTES
                || header.getShort(MARK_COUNT) != 0
                || (generation != null && !Arrays.equals(raw, GENERATION, GENERATION + 8, generation, 1, 9))) {
            return Entry.MISSING;
        }
        if (raw.length < HEADER_BYTES + Entry.DATA_OFFSET) {
            return Entry.JUNK;
        }
        double freshUntil = header.getDouble(FRESH_UNTIL);
        return new Entry(raw, HEADER_BYTES, toLocalTime.applyAsLong(freshUntil), freshUntil);
    }
}
