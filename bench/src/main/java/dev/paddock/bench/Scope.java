package dev.paddock.bench;

import java.util.ArrayDeque;
import java.util.Deque;

/** Closes what it was given, last first. */
final class Scope implements AutoCloseable {
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();

    <T extends AutoCloseable> T own(T resource) {
        onClose(resource);
        return resource;
    }

    void onClose(AutoCloseable action) {
        owned.push(action);
    }

    @Override
    public void close() {
        while (!owned.isEmpty()) {
            try {
                owned.pop().close();
            } catch (Exception failure) {
                System.err.println("Could not close a client or a server: " + failure);
            }
        }
    }
}
