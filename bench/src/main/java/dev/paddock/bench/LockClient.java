package dev.paddock.bench;

import java.util.List;
import java.util.concurrent.CompletionStage;

/** One process's locks, in any library. Scenarios ask a library only for the kinds that it has. */
interface LockClient {
    /** Acquires, runs the work and releases. Each thread has its own. */
    @FunctionalInterface
    interface Guard {
        void around(Runnable work) throws Exception;
    }

    Guard exclusive(String name);

    default Guard read(String name) {
        throw new UnsupportedOperationException();
    }

    default Guard write(String name) {
        throw new UnsupportedOperationException();
    }

    default Guard permit(String name, int permits) {
        throw new UnsupportedOperationException();
    }

    default Guard all(List<String> names) {
        throw new UnsupportedOperationException();
    }

    default CompletionStage<?> aroundAsync(String name, Runnable work) {
        throw new UnsupportedOperationException();
    }
}
