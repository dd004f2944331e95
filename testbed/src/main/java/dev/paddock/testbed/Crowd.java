package dev.paddock.testbed;

import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;

/** Many callers that start at the same moment. */
public final class Crowd {
    private Crowd() {}

    /** What one caller does. */
    public interface Caller<T> {
        T call(int index) throws Exception;
    }

    /** Runs each caller on a thread of its own and returns their results in order, or throws the first one's failure. */
    public static <T> List<T> run(int size, Caller<T> caller) {
        CyclicBarrier start = new CyclicBarrier(size);
        List<FutureTask<T>> calls = IntStream.range(0, size)
                .mapToObj(index -> new FutureTask<>(() -> {
                    start.await();
                    return caller.call(index);
                }))
                .toList();
        calls.forEach(call -> Support.daemon("caller", call).start());
        return calls.stream().map(call -> Support.call(call::get)).toList();
    }
}
