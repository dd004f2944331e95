package dev.paddock.spring;

import static dev.paddock.spring.Apps.PATIENCE;
import static dev.paddock.spring.Apps.onThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.paddock.lock.Lease;
import dev.paddock.lock.LockException;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockTimeoutException;
import dev.paddock.spring.Apps.Pause;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.integration.support.locks.LockRegistry;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import reactor.core.publisher.Mono;

class LockedTest {
    private final ApplicationContextRunner app = Apps.onRedis()
            .withPropertyValues("paddock.locks.namespace=" + UUID.randomUUID(), "job.wait= 50 ms")
            .withBean(Jobs.class);

    interface Scenario {
        void run(Jobs jobs, LockService otherNode) throws Exception;
    }

    static class Jobs {
        @Locked(name = "'order:' + #id", maxWait = "${job.wait}")
        <T> T write(Object id, Callable<T> work) throws Exception {
            return work.call();
        }

        @Locked(name = "order:#{#p0}", mode = Locked.Mode.READ, maxWait = "0s")
        <T> T read(Object id, Callable<T> work) throws Exception {
            return work.call();
        }

        @Locked(name = "nightly-report", skipIfBusy = true)
        Optional<Object> skippable(Callable<?> work) throws Exception {
            return Optional.of(work.call());
        }

        @Locked("#name")
        CompletableFuture<String> later(String name, CompletableFuture<String> result) {
            return result;
        }
    }

    private void onTwoNodes(Scenario scenario) {
        app.run(a -> app.run(b -> scenario.run(a.getBean(Jobs.class), b.getBean(LockService.class))));
    }

    private static boolean isFree(LockService locks, String name) throws InterruptedException {
        Optional<Lease> lease = locks.lock(name).tryAcquire(Duration.ZERO);
        lease.ifPresent(Lease::close);
        return lease.isPresent();
    }

    @Test
    void theMethodHoldsItsNameAndReachesItsToken() {
        onTwoNodes((jobs, other) -> {
            long first = jobs.write(7, () -> {
                assertThat(isFree(other, "order:7")).isFalse();
                assertThat(isFree(other, "order:8")).isTrue();
                long token = CurrentLease.get().fencingToken();
                assertThat(jobs.write(
                                7, () -> jobs.read(7, () -> CurrentLease.get().fencingToken())))
                        .isEqualTo(token);
                jobs.write(8, () -> CurrentLease.get().fencingToken("order:8"));
                return CurrentLease.get().fencingToken("order:7");
            });

            assertThat(isFree(other, "order:7")).isTrue();
            assertThat(jobs.write(7, () -> CurrentLease.get().fencingToken())).isGreaterThan(first);
            assertThatThrownBy(CurrentLease::get).hasMessageContaining("No @Locked method");
        });
    }

    @Test
    void anotherNamespaceHasLocksOfItsOwn() {
        app.run(a -> app.withPropertyValues("paddock.locks.namespace=other")
                .run(b -> assertThat(a.getBean(Jobs.class)
                                .write(7, () -> isFree(b.getBean(LockService.class), "order:7")))
                        .isTrue()));
    }

    @Test
    void anArgumentIsNeverReadAsAnExpression() {
        onTwoNodes((jobs, other) -> {
            assertThat(jobs.write("#{1 + 1}", () -> isFree(other, "order:#{1 + 1}")))
                    .isFalse();
            assertThatThrownBy(() -> jobs.later(null, null)).hasMessageContainingAll("#name", "null or empty");
        });
    }

    @Test
    void readersShareAndKeepWritersOut() {
        onTwoNodes((jobs, other) -> {
            try (Lease reader = other.readWriteLock("order:7").readLock().acquire(PATIENCE)) {
                assertThat(jobs.read(7, reader::isValid)).isTrue();
                assertThatThrownBy(() -> jobs.write(7, () -> 1)).isInstanceOf(LockTimeoutException.class);
            }
        });
    }

    @Test
    void whatTheMethodThrowsPassesThroughAndFreesTheLock() {
        onTwoNodes((jobs, other) -> {
            for (Exception thrown : new Exception[] {
                new IOException(), new InterruptedException(), new LockTimeoutException("another lock")
            }) {
                assertThatThrownBy(() -> jobs.skippable(() -> {
                            throw thrown;
                        }))
                        .isSameAs(thrown);
            }
            assertThat(isFree(other, "nightly-report")).isTrue();
        });
    }

    @Test
    void anInterruptedWaitKeepsTheFlag() {
        onTwoNodes((jobs, other) -> {
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> jobs.write(7, () -> 1)).isInstanceOf(LockException.class);
            assertThat(Thread.interrupted()).isTrue();
        });
    }

    @Test
    void aBusyLockSkipsTheCall() {
        onTwoNodes((jobs, other) -> {
            try (Lease held = other.lock("nightly-report").acquire(PATIENCE)) {
                assertThat(jobs.skippable(held::isValid)).isEmpty();
            }
            assertThat(jobs.skippable(() -> "ran")).contains("ran");
        });
    }

    @Test
    void aFutureKeepsTheLockUntilItIsDone() {
        onTwoNodes((jobs, other) -> {
            CompletableFuture<String> work = new CompletableFuture<>();
            var call = onThread(() -> jobs.later("export", work));
            await().atMost(PATIENCE).until(() -> work.getNumberOfDependents() > 0);
            assertThat(isFree(other, "export")).isFalse();

            work.complete("done");

            assertThat(call.join().join()).isEqualTo("done");
            assertThat(isFree(other, "export")).isTrue();
        });
    }

    @Test
    void theLockRegistrySharesNamesAndReentry() {
        app.run(a -> {
            LockRegistry<?> registry = a.getBean(LockRegistry.class);
            Lock lock = registry.obtain("order:7");
            Jobs jobs = a.getBean(Jobs.class);

            assertThat(registry.<Integer, Exception>executeLocked("order:7", () -> jobs.write(7, () -> 1)))
                    .isOne();
            assertThat(jobs.write(7, () -> onThread(lock::tryLock).join())).isFalse();
            assertThatThrownBy(() -> registry.obtain(new Object())).hasMessageContaining("give text");
        });
    }

    @EnableScheduling
    static class Ticker {
        static final AtomicInteger TICKS = new AtomicInteger();
        static final AtomicInteger RUNS = new AtomicInteger();

        @Scheduled(fixedRate = 10)
        @Locked(skipIfBusy = true, minHold = "5m")
        void job() {
            RUNS.incrementAndGet();
        }

        @Scheduled(fixedRate = 10)
        void tick() {
            TICKS.incrementAndGet();
        }
    }

    @Test
    void aScheduledJobRunsOncePerMinimumHold() {
        ApplicationContextRunner scheduled = app.withUserConfiguration(Ticker.class);
        scheduled.run(a -> scheduled.run(b -> {
            int before = Ticker.TICKS.get();
            await().atMost(PATIENCE).until(() -> Ticker.TICKS.get() > before + 30);
            assertThat(Ticker.RUNS).hasValue(1);
        }));
    }

    static class Draining implements AutoCloseable {
        private final Jobs jobs;
        volatile Object lastWords;

        Draining(Jobs jobs) {
            this.jobs = jobs;
        }

        @Override
        public void close() throws Exception {
            lastWords = jobs.write(1, () -> CurrentLease.get().isValid());
        }
    }

    @Test
    void beansCanLockWhileTheyAreDestroyed() {
        CompletableFuture<Draining> bean = new CompletableFuture<>();
        app.withBean(Draining.class).run(context -> bean.complete(context.getBean(Draining.class)));

        assertThat(bean.join().lastWords).isEqualTo(true);
    }

    @EnableScheduling
    static class SlowJob {
        static final Pause RUNNING = new Pause();
        static final CompletableFuture<Boolean> HELD_TO_THE_END = new CompletableFuture<>();

        @Scheduled(initialDelay = 0)
        @Locked
        void job() {
            RUNNING.run();
            HELD_TO_THE_END.complete(CurrentLease.get().isValid());
        }
    }

    @Test
    void aRunningJobKeepsItsLockThroughAShutdown() {
        app.withUserConfiguration(SlowJob.class)
                .withBean(ThreadPoolTaskScheduler.class)
                .run(context -> {
                    SlowJob.RUNNING.awaitReached();
                    context.getSourceApplicationContext().addApplicationListener(event -> SlowJob.RUNNING.release());
                });

        assertThat(SlowJob.HELD_TO_THE_END).isCompletedWithValue(true);
    }

    static class UnknownParameter {
        @Locked("'order:' + #typo")
        void run(long id) {}
    }

    static class BadSpel {
        @Locked("order:#id")
        void run(long id) {}
    }

    static class BadWait {
        @Locked(maxWait = "soon")
        void run() {}
    }

    static class Hidden {
        @Locked
        final void run() {}
    }

    static class SkipsPrimitive {
        @Locked(skipIfBusy = true)
        int run() {
            return 1;
        }
    }

    static class Reactive {
        @Locked
        Mono<String> run() {
            return Mono.empty();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "UnknownParameter, #typo is no parameter",
        "BadSpel, order:#id",
        "BadWait, maxWait is 'soon'",
        "Hidden, cannot be intercepted",
        "SkipsPrimitive, no primitive",
        "Reactive, acquireAsync"
    })
    void aWrongAnnotationFailsTheStart(String bean, String cause) throws Exception {
        Apps.bare()
                .withPropertyValues("paddock.locks.uri=local:")
                .withBean(Class.forName(LockedTest.class.getName() + "$" + bean))
                .run(context -> assertThat(context).getFailure().hasMessageContainingAll(bean + ".run", cause));
    }
}
