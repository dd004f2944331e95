package dev.paddock.cache;

import static dev.paddock.cache.Checks.require;

/** The size of a Bloom filter. {@code bits} is a multiple of 8. */
record FilterSize(long bits, int hashes) {
    private static final long MAX_BITS = 1L << 31;
    private static final long MIN_BITS = 1024;

    static FilterSize of(long expectedKeys, double errorRate) {
        require(expectedKeys > 0, "bloomFilter needs a positive number of keys, but got " + expectedKeys);
        require(
                errorRate >= 1e-9 && errorRate <= 0.5,
                "bloomFilter needs an error rate from 1e-9 to 0.5, such as 0.01, but got " + errorRate);
        int hashes = (int) Math.round(-Math.log(errorRate) / Math.log(2));
        // The twentieth more keeps the measured rate below the stated one, not around it.
        double bits = -1.05 * hashes * expectedKeys / Math.log1p(-Math.pow(errorRate, 1.0 / hashes));
        require(bits <= MAX_BITS, "bloomFilter would need more than 256 MiB: expect fewer keys, or allow more errors");
        return new FilterSize((long) bits, hashes).shard(1);
    }

    /** The size of one of this many equal parts. */
    FilterSize shard(int parts) {
        return new FilterSize(Math.max(MIN_BITS, (bits / parts + 7) / 8 * 8), hashes);
    }
}
