package dev.paddock.cache;

import java.nio.ByteBuffer;

/**
 * A cached value or absence, still encoded. Its body is the format's fingerprint (8 bytes), the load's duration in
 * microseconds (4), a byte that is 0 for an absence, and the codec's bytes.
 */
final class Entry {
    static final int DATA_OFFSET = 13;

    /** No usable value. */
    static final Entry MISSING = placeholder();

    /** Something that is not an entry of this release. */
    static final Entry JUNK = placeholder();

    /** The store did not answer. */
    static final Entry UNAVAILABLE = placeholder();

    final byte[] bytes;
    final int bodyOffset;

    /** By {@link System#nanoTime()}. */
    final long freshUntil;

    /** Tells this value from the key's next one. */
    final double stamp;

    Entry(byte[] bytes, int bodyOffset, long freshUntil, double stamp) {
        this.bytes = bytes;
        this.bodyOffset = bodyOffset;
        this.freshUntil = freshUntil;
        this.stamp = stamp;
    }

    /** The value of a fill, as of the given time. */
    static Entry of(Op fill, long time) {
        return new Entry(fill.body(), 0, time + (long) (fill.millis() * 1e6), Op.ANY_VALUE);
    }

    static byte[] body(long format, long loadNanos, boolean absent, byte[] data) {
        return ByteBuffer.allocate(DATA_OFFSET + data.length)
                .putLong(format)
                .putInt((int) Math.min(Integer.MAX_VALUE, loadNanos / 1000))
                .put((byte) (absent ? 0 : 1))
                .put(data)
                .array();
    }

    long format() {
        return ByteBuffer.wrap(bytes).getLong(bodyOffset);
    }

    long loadNanos() {
        return ByteBuffer.wrap(bytes).getInt(bodyOffset + 8) * 1000L;
    }

    boolean isAbsence() {
        return bytes[bodyOffset + 12] == 0;
    }

    private static Entry placeholder() {
        return new Entry(new byte[DATA_OFFSET], 0, 0, Op.NO_VALUE);
    }
}
