package dev.paddock.cache.binlog;

import com.github.shyiko.mysql.binlog.network.ServerException;
import dev.paddock.cache.binlog.LogDecoder.PositionLostException;
import java.io.IOException;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A thread that reads the log into the next batch while the leader applies the last. An idle leader takes each event
 * at once. A full batch stops the reading, so a transaction of any size needs the memory of two batches.
 */
final class LogReader implements AutoCloseable {
    private static final int CANNOT_READ_LOG = 1236;

    private final Connection connection;
    private final LogDecoder decoder;
    private final ChangeInvalidator changes;
    private final Thread thread = new Thread(this::run, "paddock-binlog-reader");
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private Batch next;
    private @Nullable IOException failure;

    /** Starts to read from a connection on which the log was requested. */
    LogReader(Connection connection, LogDecoder decoder, ChangeInvalidator changes) {
        this.connection = connection;
        this.decoder = decoder;
        this.changes = changes;
        next = new Batch(changes.newInvalidations());
        thread.setDaemon(true);
        thread.start();
    }

    private void run() {
        try {
            while (true) {
                byte[] packet = connection.readEvent();
                lock.lockInterruptibly();
                try {
                    while (next.isFull()) {
                        changed.await();
                    }
                    decoder.decode(packet, next);
                    if (!next.isEmpty()) {
                        changed.signalAll();
                    }
                } finally {
                    lock.unlock();
                }
            }
        } catch (ServerException e) {
            fail(
                    e.getErrorCode() == CANNOT_READ_LOG
                            ? new PositionLostException(e.getMessage())
                            : Database.explain(e, "REPLICATION SLAVE"));
        } catch (IOException e) {
            fail(e);
        } catch (InterruptedException | RuntimeException | Error e) {
            fail(new IOException("The reader ended with " + e, e));
        }
    }

    private void fail(IOException cause) {
        lock.lock();
        try {
            failure = cause;
            changed.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /** What was read so far, which is empty if nothing came in time. Throws once the stream has nothing more. */
    Batch take(long waitNanos) throws IOException, InterruptedException {
        lock.lockInterruptibly();
        try {
            for (long left = waitNanos; next.isEmpty() && failure == null && left > 0; ) {
                left = changed.awaitNanos(left);
            }
            if (next.isEmpty() && failure != null) {
                throw failure;
            }
            Batch taken = next;
            next = new Batch(changes.newInvalidations());
            changed.signalAll();
            return taken;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        connection.close();
        BinlogFollower.end(thread);
    }
}
