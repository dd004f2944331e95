package dev.paddock.redis;

/** Hears one channel. Calls come on I/O and timer threads, and must not block. */
public interface ChannelListener {
    void onMessage(byte[] message);

    /** The server has confirmed the subscription, for the first time or after a gap. Earlier messages were missed. */
    void onSubscribed();

    /** The subscription is down, and messages are being missed until {@link #onSubscribed}. */
    default void onGap() {}

    /** While this is true, a quiet connection is probed with {@code PING}, and replaced if it does not answer. */
    default boolean expectsMessages() {
        return true;
    }
}
