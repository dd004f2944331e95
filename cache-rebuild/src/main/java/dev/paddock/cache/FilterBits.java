package dev.paddock.cache;

import java.nio.ByteBuffer;
import java.security.MessageDigest;

/** A Bloom filter in memory, with the bit order of Redis and the offsets of {@code filter.lua}. Not thread-safe. */
final class FilterBits {
    final FilterSize size;
    final byte[] bytes;

    /** SHA-1 only spreads keys here. It is the one hash that Redis offers to scripts. */
    private final MessageDigest hash = Digests.of("SHA-1");

    FilterBits(FilterSize size) {
        this.size = size;
        this.bytes = new byte[(int) (size.bits() / 8)];
    }

    void add(byte[] key) {
        for (long offset : offsets(key)) {
            bytes[(int) (offset / 8)] |= (byte) (0x80 >> (offset % 8));
        }
    }

    void addAll(FilterBits other) {
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] |= other.bytes[i];
        }
    }

    boolean mayContain(byte[] key) {
        for (long offset : offsets(key)) {
            if ((bytes[(int) (offset / 8)] & (0x80 >> (offset % 8))) == 0) {
                return false;
            }
        }
        return true;
    }

    private long[] offsets(byte[] key) {
        ByteBuffer digest = ByteBuffer.wrap(hash.digest(key));
        long at = (digest.getLong(0) >>> 16) % size.bits();
        long step = (digest.getLong(6) >>> 16) % size.bits();
        long[] offsets = new long[size.hashes()];
        for (int i = 0; i < offsets.length; i++) {
            at = (at + step + i + 1) % size.bits();
            offsets[i] = at;
        }
        return offsets;
    }
}
