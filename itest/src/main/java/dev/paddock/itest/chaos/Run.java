package dev.paddock.itest.chaos;

import static dev.paddock.itest.chaos.Settings.SECOND;

import dev.paddock.testbed.ChildJvm;
import dev.paddock.testbed.FaultProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One backend's run: starts its servers and workers, lets the schedule loose, and checks the history. */
final class Run {
    /** The number of workers at any time. The last has no near cache. */
    static final int SEATS = 3;

    private static final long SAMPLE_PERIOD = 2 * SECOND;
    private static final long PROGRESS_PERIOD = 15 * SECOND;

    private final Plan plan;
    private final Consumer<String> progress;
    private final List<Seat> seats = new ArrayList<>();

    private Run(Plan plan, Consumer<String> progress) {
        this.plan = plan;
        this.progress = progress;
    }

    static Checker run(Plan plan, Consumer<String> progress) throws IOException, InterruptedException {
        Files.createDirectories(plan.folder());
        try (Stream<Path> files = Files.list(plan.folder())) {
            for (Path old : files.filter(file -> file.getFileName().toString().matches("\\d+\\.(history|log)"))
                    .toList()) {
                Files.delete(old);
            }
        }
        new Run(plan, progress).record();
        progress.accept("checking the history");
        return Checker.check(History.in(plan.folder()));
    }

    private void record() throws IOException, InterruptedException {
        progress.accept("starting servers and " + SEATS + " workers");
        try (Journal journal = new Journal(plan.folder(), Event.HARNESS, System.nanoTime());
                ChildJvm database = Database.startServer();
                Stores stores = new Stores(plan.backend())) {
            try {
                String databaseUrl = Database.awaitUrl(database);
                for (int i = 0; i < SEATS; i++) {
                    seats.add(new Seat(plan, journal.origin, databaseUrl, i, stores.newLinks()));
                }
                seats.forEach(Seat::awaitReady);
                seats.forEach(seat -> seat.jvm().send(Worker.GO));
                disturb(journal, stores);
                stopWorkers(journal);
            } finally {
                seats.forEach(Seat::close);
            }
        }
    }

    private void disturb(Journal journal, Stores stores) throws InterruptedException {
        Crew crew = new Crew(journal);
        Schedule schedule = new Schedule(plan, journal, stores, seats, crew);
        Seat veteran = seats.get(0);
        schedule.start();
        crew.repeat("samples", () -> {
            crew.awaitBeat(SAMPLE_PERIOD);
            veteran.jvm().send(Worker.SAMPLE);
            journal.sample(
                    Gauge.CONNECTIONS,
                    veteran.links.all().stream()
                            .mapToLong(FaultProxy::connections)
                            .sum());
            stores.sample(journal);
        });
        try {
            long length = plan.length().toNanos();
            for (long done = 0; done < length; ) {
                long step = Math.min(PROGRESS_PERIOD, length - done);
                Crew.sleep(step);
                done += step;
                progress.accept(done / SECOND + " of " + length / SECOND + " s, " + schedule.injected + " faults");
            }
        } finally {
            crew.stop();
        }
    }

    private void stopWorkers(Journal journal) {
        seats.stream().map(Seat::jvm).filter(ChildJvm::isAlive).forEach(jvm -> jvm.send(Worker.STOP));
        for (Seat seat : seats) {
            int code = seat.jvm().awaitExit(Seat.PATIENCE);
            if (code != 0 && !seat.isEmpty()) {
                journal.error("node " + seat.node() + " ended with code " + code + ": see its log");
            }
        }
    }
}
