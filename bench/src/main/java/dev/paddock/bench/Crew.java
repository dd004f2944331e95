package dev.paddock.bench;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.paddock.bench.Round.Usage;
import dev.paddock.bench.Workload.Operation;
import dev.paddock.bench.Workload.Stopwatch;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicLong;
import javax.management.JMException;
import javax.management.ObjectName;
import org.HdrHistogram.Histogram;

/** The threads that run one workload, each starting its next operation as soon as the last has returned. */
final class Crew {
    private static final Duration STUCK = Duration.ofSeconds(90);

    private final Workload workload;
    private final Store store;
    private final ExecutorService threads;

    /** An operation that runs past the end counts towards the rate by the share of it that came before. */
    private record Tally(double inTime, Histogram waits) {}

    Crew(Workload workload, Store store, Scope scope) {
        this.workload = workload;
        this.store = store;
        this.threads = pool(workload.threads().size(), scope);
    }

    static ExecutorService pool(int size, Scope scope) {
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(size, size, 0, NANOSECONDS, new LinkedBlockingQueue<>(), task -> {
                    Thread thread = new Thread(task, "bench-caller");
                    thread.setDaemon(true);
                    return thread;
                });
        pool.prestartAllCoreThreads();
        scope.onClose(pool::shutdownNow);
        return pool;
    }

    Round run(Duration length) throws Exception {
        CountDownLatch ready = new CountDownLatch(workload.threads().size());
        CountDownLatch go = new CountDownLatch(1);
        AtomicLong end = new AtomicLong();
        List<Future<Tally>> tallies = new ArrayList<>();
        for (Operation operation : workload.threads()) {
            tallies.add(threads.submit(() -> {
                Histogram waits = new Histogram(STUCK.toNanos(), 2);
                ready.countDown();
                go.await();
                return repeat(operation, end.get(), waits);
            }));
        }
        ready.await();
        Usage before = usage();
        end.set(System.nanoTime() + length.toNanos());
        go.countDown();

        double inTime = 0;
        Histogram waits = Round.noWaits();
        for (Future<Tally> future : tallies) {
            Tally tally = future.get(end.get() + STUCK.toNanos() - System.nanoTime(), NANOSECONDS);
            inTime += tally.inTime();
            waits.add(tally.waits());
        }
        Usage cost = usage().since(before, waits.getTotalCount());
        workload.check().run();
        return new Round(inTime * 1e9 / length.toNanos(), waits, cost);
    }

    private static Tally repeat(Operation operation, long end, Histogram waits) throws Exception {
        Stopwatch watch = new Stopwatch();
        double inTime = 0;
        for (long start = System.nanoTime(), now; start - end < 0; start = now) {
            watch.startedAt = start;
            operation.run(watch);
            now = System.nanoTime();
            waits.recordValue(now - watch.startedAt);
            inTime += now - end <= 0 ? 1 : (double) (end - start) / (now - start);
        }
        return new Tally(inTime, waits);
    }

    private Usage usage() throws JMException {
        Number allocated = (Number) ManagementFactory.getPlatformMBeanServer()
                .getAttribute(new ObjectName(ManagementFactory.THREAD_MXBEAN_NAME), "TotalThreadAllocatedBytes");
        return new Usage((double) store.commands().getAsLong(), allocated.doubleValue(), clientNanos(), serverNanos());
    }

    static double clientNanos() {
        return cpuNanos(ProcessHandle.current());
    }

    static double serverNanos() {
        return ProcessHandle.current().descendants().mapToDouble(Crew::cpuNanos).sum();
    }

    private static double cpuNanos(ProcessHandle process) {
        return (double) process.info().totalCpuDuration().orElse(Duration.ZERO).toNanos();
    }
}
