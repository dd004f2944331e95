package dev.paddock.cache;

/** Turns values into bytes and back, in place of JSON. It must be thread-safe. */
public interface Codec<V> {
    /** The value's bytes. */
    byte[] encode(V value) throws Exception;

    /** A new object for the bytes. A failure is a counted miss. */
    V decode(byte[] bytes) throws Exception;

    /** Names the layout of the bytes. An entry that was written under another name is a miss. */
    default String format() {
        return "custom";
    }
}
