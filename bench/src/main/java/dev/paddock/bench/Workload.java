package dev.paddock.bench;

import java.util.ArrayList;
import java.util.List;

/**
 * What a contender's threads do, one operation per thread. An operation throws if its result is wrong.
 *
 * @param check runs after every round, and throws if the round left a wrong state
 */
record Workload(List<Operation> threads, Check check) {
    @FunctionalInterface
    interface Operation {
        void run(Stopwatch watch) throws Exception;
    }

    @FunctionalInterface
    interface Check {
        void run() throws Exception;
    }

    @FunctionalInterface
    interface Factory {
        Operation forThread(int index) throws Exception;
    }

    /** Started before each operation. One that waits for something it should not be charged for moves the start. */
    static final class Stopwatch {
        long startedAt;
    }

    static Workload of(int threads, Factory factory) throws Exception {
        List<Operation> operations = new ArrayList<>();
        for (int index = 0; index < threads; index++) {
            operations.add(factory.forThread(index));
        }
        return new Workload(operations, () -> {});
    }

    Workload checkedBy(Check afterRound) {
        return new Workload(threads, afterRound);
    }

    static void verify(boolean right, String otherwise) {
        if (!right) {
            throw new IllegalStateException("Wrong result: " + otherwise);
        }
    }
}
