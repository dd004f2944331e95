package dev.paddock.spring;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.ReactiveAdapter;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Annotated methods that return a {@code Mono} or a {@code Flux}. They read and change the cache when they are
 * subscribed to: Spring would read at once, so that {@code save(post).then(find(id))} found the older value. Inside a
 * reactive transaction reads pass the cache by, and changes invalidate when it ends.
 */
final class Publishers {
    private Publishers() {}

    static Object readOnSubscription(
            CachedMethod method, ReactiveAdapter adapter, MethodInvocation invocation, MethodInterceptor cached) {
        Mono<Boolean> bypass = Libraries.TRANSACTIONS ? Transactional.isOpen() : Mono.just(false);
        return adapt(adapter, bypass.flatMapMany(uncached -> {
            MethodInvocation call = ((ProxyMethodInvocation) invocation).invocableClone();
            try {
                return adapter.toPublisher(uncached && method.onlyReads ? call.proceed() : cached.invoke(call));
            } catch (Throwable failure) {
                return Flux.error(failure);
            }
        }));
    }

    static Object changeOnSubscription(
            ReactiveAdapter adapter, @Nullable Object result, Supplier<MethodChanges> changes) {
        return adapt(
                adapter,
                Flux.usingWhen(
                        Mono.fromSupplier(() -> new Subscription(changes.get(), adapter.isMultiValue())),
                        run -> run.begin().thenMany(adapter.toPublisher(result)).doOnNext(run.values::add),
                        run -> run.end(true),
                        (run, failure) -> run.end(false),
                        run -> run.end(false)));
    }

    /** A single value is held back until the end, so that the caller finds the change finished. */
    private static Object adapt(ReactiveAdapter adapter, Flux<?> values) {
        return adapter.fromPublisher(adapter.isMultiValue() ? values : values.singleOrEmpty());
    }

    /** One subscription's changes. A cancellation can come while they are being begun. */
    private static final class Subscription {
        private final MethodChanges changes;
        private final boolean many;
        private final List<Object> values = new ArrayList<>();
        private final Lock lock = new ReentrantLock();
        private boolean ended;

        Subscription(MethodChanges changes, boolean many) {
            this.changes = changes;
            this.many = many;
        }

        Mono<Void> begin() {
            if (Callers.inTransaction()) { // A subscriber that blocks: the marks must end with its transaction.
                changes.begin();
                changes.dropMarks();
                return Mono.empty();
            }
            return blocking(changes::begin, false);
        }

        Mono<Void> end(boolean succeeded) {
            if (!Libraries.TRANSACTIONS) {
                return finish(succeeded, true);
            }
            return Transactional.atEnd(finish(succeeded, false), finish(succeeded, true));
        }

        private Mono<Void> finish(boolean succeeded, boolean mayStore) {
            Runnable store = () ->
                    changes.succeeded(many ? values : values.stream().findAny().orElse(null), mayStore);
            return blocking(succeeded ? store : changes::failed, true);
        }

        private Mono<Void> blocking(Runnable step, boolean last) {
            Mono<Void> work = Mono.<Void>fromRunnable(() -> {
                        lock.lock();
                        try {
                            if (!ended) {
                                ended = last;
                                step.run();
                            }
                        } finally {
                            lock.unlock();
                        }
                    })
                    .subscribeOn(Schedulers.boundedElastic());
            // Through a future, so that a cancellation neither skips nor interrupts the step.
            return Mono.fromFuture(work::toFuture, true);
        }
    }

    private static final class Transactional {
        static Mono<Boolean> isOpen() {
            return current().hasElement();
        }

        static Mono<Void> atEnd(Mono<Void> afterTransaction, Mono<Void> withoutOne) {
            return current()
                    .doOnNext(transaction -> transaction.registerSynchronization(new TransactionSynchronization() {
                        @Override
                        public Mono<Void> afterCompletion(int status) {
                            return afterTransaction;
                        }
                    }))
                    .hasElement()
                    .flatMap(deferred -> deferred ? Mono.empty() : withoutOne);
        }

        private static Mono<TransactionSynchronizationManager> current() {
            return TransactionSynchronizationManager.forCurrentTransaction()
                    .filter(it -> it.isSynchronizationActive() && it.isActualTransactionActive())
                    .onErrorComplete(NoTransactionException.class);
        }
    }
}
