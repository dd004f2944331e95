package dev.paddock.cache;

import dev.failsafe.CircuitBreaker;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A circuit breaker whose trial calls are its own, so that no reader pays for finding a store still down. */
final class Breaker {
    private static final Logger LOG = LoggerFactory.getLogger(Breaker.class);
    private static final int FAILURES_TO_OPEN = 2;
    private static final Duration PROBE_PAUSE = Duration.ofMillis(100);

    private final String store;
    private final Threads threads;
    private final Supplier<CompletableFuture<?>> probe;
    private final CircuitBreaker<Object> circuit;

    Breaker(String store, Threads threads, Supplier<CompletableFuture<?>> probe) {
        this.store = store;
        this.threads = threads;
        this.probe = probe;
        this.circuit = CircuitBreaker.builder()
                .withFailureThreshold(FAILURES_TO_OPEN)
                .withSuccessThreshold(1)
                .onOpen(event -> scheduleProbe())
                .build();
    }

    boolean isClosed() {
        return circuit.isClosed();
    }

    void succeeded() {
        if (circuit.isClosed()) {
            circuit.recordSuccess();
        }
    }

    void failed(Throwable cause) {
        if (circuit.isClosed()) {
            circuit.recordFailure();
            if (!circuit.isClosed() && !threads.isStopped()) {
                LOG.warn("{} is unavailable, and is passed over until it answers: {}", store, cause.getMessage());
            }
        }
    }

    private void scheduleProbe() {
        threads.after(PROBE_PAUSE.toNanos(), () -> {
            if (threads.isStopped()) {
                return;
            }
            circuit.halfOpen();
            probe.get().whenComplete((answer, failure) -> {
                if (failure == null) {
                    circuit.recordSuccess();
                    LOG.info("{} answers again", store);
                } else {
                    circuit.open();
                }
            });
        });
    }
}
