package dev.paddock.itest.chaos;

import dev.paddock.testbed.ChildJvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;

/** The place of one worker. When that dies, a new node takes the seat and its links. */
final class Seat implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofMinutes(2);

    final Stores.Links links;

    private final Plan plan;
    private final long origin;
    private final String databaseUrl;
    private final int index;
    private int node;
    private ChildJvm jvm;
    private boolean empty;

    Seat(Plan plan, long origin, String databaseUrl, int index, Stores.Links links) {
        this.plan = plan;
        this.origin = origin;
        this.databaseUrl = databaseUrl;
        this.index = index;
        this.links = links;
        node = index + 1;
        jvm = launch();
    }

    int node() {
        return node;
    }

    boolean isEmpty() {
        return empty;
    }

    ChildJvm jvm() {
        return jvm;
    }

    /** Waits until the worker has connected, and checks that its clock can order its events among the others'. */
    void awaitReady() {
        jvm.expect(Worker.READY, PATIENCE);
        long before = System.nanoTime();
        jvm.send(Worker.CLOCK);
        long theirs = Long.parseLong(jvm.expect(Worker.CLOCK));
        if (theirs - before < 0 || System.nanoTime() - theirs < 0) {
            throw new IllegalStateException(
                    "System.nanoTime() differs between the JVMs of this machine. Run the chaos on Linux.");
        }
    }

    /** Leaves the seat empty if the run is over. */
    void replaceWorker(Crew crew) {
        if (crew.isStopping()) {
            empty = true;
            return;
        }
        close();
        node += Run.SEATS;
        jvm = launch();
        awaitReady();
        jvm.send(Worker.GO);
    }

    private ChildJvm launch() {
        return ChildJvm.start(
                // Every collection compacts fully, so that the heap after it is what is live.
                List.of("-XX:MarkSweepDeadRatio=0"),
                plan.worker(),
                plan.folder().toString(),
                Long.toString(origin),
                Integer.toString(node),
                Integer.toString(index),
                links.lockUri(),
                links.cacheUri(),
                databaseUrl);
    }

    /** Ends the worker, and keeps its log beside the history. */
    @Override
    public void close() {
        jvm.kill();
        try {
            Files.writeString(plan.folder().resolve(node + ".log"), jvm.errors());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            jvm.close();
        }
    }
}
