package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A point at which the test holds another thread. */
final class Gate {
    private final CompletableFuture<Boolean> reached = new CompletableFuture<>();
    private final CompletableFuture<Boolean> opened = new CompletableFuture<>();

    /** Waits here, through interrupts, until the gate is opened. */
    void pass() {
        reached.complete(true);
        opened.copy().orTimeout(60, TimeUnit.SECONDS).join();
    }

    void awaitReached() {
        assertThat(reached).succeedsWithin(Fleet.PATIENCE);
    }

    void open() {
        opened.complete(true);
    }
}
