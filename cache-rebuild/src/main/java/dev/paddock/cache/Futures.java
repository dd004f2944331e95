package dev.paddock.cache;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/** Small helpers for futures. */
final class Futures {
    private Futures() {}

    static CompletableFuture<Void> done() {
        return CompletableFuture.allOf();
    }

    static CompletableFuture<Void> all(Collection<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    /** Every result in order, with a stand-in for each failure. */
    static <T> CompletableFuture<List<T>> gather(List<CompletableFuture<T>> futures, Function<Throwable, T> standIn) {
        if (futures.size() == 1) {
            return futures.get(0)
                    .handle((result, failure) -> List.of(failure == null ? result : standIn.apply(cause(failure))));
        }
        return all(futures).handle((ignored, anyFailure) -> {
            List<T> results = new ArrayList<>(futures.size());
            for (CompletableFuture<T> future : futures) {
                results.add(
                        anyFailure == null
                                ? future.join()
                                : future.exceptionally(failure -> standIn.apply(cause(failure)))
                                        .join());
            }
            return results;
        });
    }

    static Throwable cause(Throwable thrown) {
        return thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown;
    }

    /** Waits, through interrupts, for a future that ends in bounded time. Throws its failure as itself. */
    static <T> T join(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException failure ? failure : e;
        }
    }

    /** Waits for something that may be done without, and says whether it succeeded in time. */
    static boolean awaitBriefly(Future<?> future, long nanos) {
        try {
            future.get(nanos, TimeUnit.NANOSECONDS);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        } catch (ExecutionException | TimeoutException e) {
            return false;
        }
    }
}
