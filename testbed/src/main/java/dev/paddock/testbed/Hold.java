package dev.paddock.testbed;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/** A trap for one piece of traffic. Whatever follows it on that connection, in that direction, waits behind it. */
public final class Hold implements AutoCloseable {
    private final CountDownLatch held = new CountDownLatch(1);
    private final CompletableFuture<Boolean> delivered = new CompletableFuture<>();

    Hold() {}

    /** Waits until the traffic is caught, with time enough for a slow machine. */
    public void awaitHeld() {
        awaitHeld(Support.PATIENCE);
    }

    /** Waits until the traffic is caught, and fails if that takes longer than the timeout. */
    public void awaitHeld(Duration timeout) {
        if (!Support.call(() -> held.await(timeout.toNanos(), NANOSECONDS))) {
            throw new IllegalStateException("No matching traffic passed the proxy within " + timeout);
        }
    }

    /** Tells whether the traffic has been caught, whatever happened to it since. */
    public boolean wasHeld() {
        return held.getCount() == 0;
    }

    /** Lets the traffic go on. */
    public void release() {
        delivered.complete(true);
    }

    /** Throws the traffic away and resets its connection, now or when it is caught. */
    public void drop() {
        delivered.complete(false);
    }

    /** The same as {@link #release()}. */
    @Override
    public void close() {
        release();
    }

    /** Blocks until the test has decided, or the connection has closed. Returns whether to deliver. */
    boolean catchTraffic(CompletableFuture<Boolean> closed) {
        held.countDown();
        return delivered
                .applyToEither(closed.thenApply(any -> false), deliver -> deliver)
                .join();
    }
}
