package dev.paddock.itest.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.paddock.cache.CacheUnavailableException;
import dev.paddock.itest.chaos.Event.Kind;
import dev.paddock.lock.LockUnavailableException;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;

/** One client JVM. It works from {@link #GO} until {@link #STOP}, which the harness sends as lines of input. */
public final class Worker {
    static final String READY = "ready";
    static final String CLOCK = "clock";
    static final String GO = "go";
    static final String SAMPLE = "sample";
    static final String CRASH = "crash";
    static final String STOP = "stop";

    private Worker() {}

    /** Takes the history's folder, the clock's origin, node, seat, lock URI, cache URI and database URL. */
    public static void main(String[] args) throws Exception {
        run(args, PaddockSubject::new);
    }

    static void run(String[] args, Subject.Factory factory) throws Exception {
        int seat = Integer.parseInt(args[3]);
        boolean nearCache = seat != Run.SEATS - 1;
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try (Journal journal = new Journal(Path.of(args[0]), Integer.parseInt(args[2]), Long.parseLong(args[1]))) {
            CacheWork cacheWork = new CacheWork(journal, new Database(args[6]));
            Crew crew = new Crew(journal);
            try (Subject subject = connect(() -> factory.open(args[4], args[5], nearCache, cacheWork::load, journal))) {
                journal.add(Kind.START, 0, "-", 0, "");
                LockWork lockWork = new LockWork(journal, subject);
                lockWork.warmUp("warm-" + args[2]);
                cacheWork.read(subject, List.of("warm-" + args[2]));
                System.out.println(READY);
                for (String line; (line = commands.readLine()) != null && !line.equals(STOP); ) {
                    switch (line) {
                        case CLOCK -> System.out.println(CLOCK + System.nanoTime());
                        case GO -> {
                            lockWork.start(crew, seat);
                            cacheWork.start(crew, subject);
                        }
                        case SAMPLE -> sample(journal);
                        case CRASH ->
                            crew.repeat(CRASH, () -> {
                                cacheWork.crashAfterCommit(subject);
                                Crew.sleep(100 * Settings.MILLI);
                            });
                        default -> throw new IllegalArgumentException("Unknown command: " + line);
                    }
                }
                crew.stop();
            }
        }
        System.exit(0);
    }

    /** A worker may be started in the middle of an outage. */
    private static Subject connect(Supplier<Subject> open) throws InterruptedException {
        while (true) {
            try {
                return open.get();
            } catch (LockUnavailableException | CacheUnavailableException e) {
                System.err.println(e);
                Crew.sleep(200 * Settings.MILLI);
            }
        }
    }

    private static void sample(Journal journal) {
        System.gc();
        long heap = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getCollectionUsage() != null)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
        journal.sample(Gauge.HEAP, heap / 1024);
        journal.sample(Gauge.THREADS, ManagementFactory.getThreadMXBean().getThreadCount());
    }
}
