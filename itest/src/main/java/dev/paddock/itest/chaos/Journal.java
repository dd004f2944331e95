package dev.paddock.itest.chaos;

import static dev.paddock.itest.chaos.Settings.MILLI;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.paddock.itest.chaos.Event.Kind;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/**
 * One process's part of the history, in order of time. Nothing is buffered, so SIGKILL loses nothing that was written.
 * It also records when the process did not run, be that for a signal, a collection or a busy machine.
 */
final class Journal implements AutoCloseable {
    static final String SUFFIX = ".history";

    private static final long TICK = 20 * MILLI;
    private static final long SHORTEST_PAUSE = 10 * MILLI;

    final long origin;

    private final int node;
    private final OutputStream file;
    private final ReentrantLock lock = new ReentrantLock();
    private final AtomicLong ops;
    private final Crew pauseMeter = new Crew(this);
    private long lastTick;

    Journal(Path folder, int node, long origin) throws IOException {
        this.node = node;
        this.origin = origin;
        ops = new AtomicLong(node * 1_000_000_000L);
        // Unlike a channel, this stream survives the interrupt of a thread that writes to it.
        file = new FileOutputStream(folder.resolve(node + SUFFIX).toFile());
        lastTick = now();
        pauseMeter.repeat("pauses", this::tick);
    }

    long now() {
        return System.nanoTime() - origin;
    }

    long newOp() {
        return ops.incrementAndGet();
    }

    void add(Kind kind, long op, String subject, long value, String note) {
        add(kind, op, subject, 0, 0, value, note);
    }

    void add(Kind kind, long op, String subject, long since, long until, long value, String note) {
        lock.lock();
        try {
            Event event = new Event(now(), node, kind, op, subject, since, until, value, note);
            file.write((event.line() + "\n").getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write the history", e);
        } finally {
            lock.unlock();
        }
    }

    void sample(Gauge gauge, long value) {
        add(Kind.SAMPLE, 0, gauge.name(), value, "");
    }

    void silence(String store) {
        long now = now();
        add(Kind.SILENCE, 0, store, now - Settings.STORE_TIMEOUT, now, 0, "");
    }

    void error(String what) {
        add(Kind.ERROR, 0, "-", 0, what);
    }

    private void tick() throws InterruptedException {
        long due = lastTick + TICK;
        Crew.sleep(TICK);
        lastTick = now();
        if (lastTick - due > SHORTEST_PAUSE) {
            add(Kind.PAUSE, 0, "-", due, lastTick, 0, "");
        }
    }

    @Override
    public void close() throws IOException {
        pauseMeter.stop();
        file.close();
    }
}
