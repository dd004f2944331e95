package dev.paddock.testbed;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One proxied connection, with a thread for each direction. */
final class Link {
    private static final int REMEMBERED_BYTES = 64 * 1024;

    private final Switchboard board;
    private final Socket client;
    private final Socket server;
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
    private final AtomicInteger openDirections = new AtomicInteger(2);
    private final AtomicReference<@Nullable Hold> nextReply = new AtomicReference<>();
    private volatile String firstRequests = "";

    Link(Switchboard board, Socket client, Socket server) {
        this.board = board;
        this.client = client;
        this.server = server;
    }

    void start() {
        board.links.add(this);
        Support.daemon("proxy-requests", new Pump(Direction.REQUESTS, client, server))
                .start();
        Support.daemon("proxy-replies", new Pump(Direction.REPLIES, server, client))
                .start();
    }

    boolean hasSent(String text) {
        return firstRequests.contains(text);
    }

    boolean isOpen() {
        return !closed.isDone();
    }

    void reset() {
        close(true);
    }

    private void close(boolean abruptly) {
        closed.complete(true);
        board.links.remove(this);
        close(client, abruptly);
        close(server, abruptly);
        board.wake();
    }

    static void close(Socket socket, boolean abruptly) {
        try (socket) {
            socket.setSoLinger(abruptly, 0);
        } catch (IOException alreadyClosed) {
            // Closed is what was asked for.
        }
    }

    private final class Pump implements Runnable {
        private final Direction direction;
        private final Socket from;
        private final Socket to;
        /** Delayed traffic waits here, so that reading goes on. Once in use it carries everything, to keep order. */
        private @Nullable ExecutorService delayLine;

        Pump(Direction direction, Socket from, Socket to) {
            this.direction = direction;
            this.from = from;
            this.to = to;
        }

        @Override
        public void run() {
            byte[] buffer = new byte[64 * 1024];
            try {
                for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
                    byte[] traffic = Arrays.copyOf(buffer, length);
                    if (!passesTraps(traffic)) {
                        reset();
                        return;
                    }
                    forward(() -> {
                        board.bytes(direction).add(traffic.length);
                        to.getOutputStream().write(traffic);
                    });
                }
                forward(() -> {
                    to.shutdownOutput();
                    if (openDirections.decrementAndGet() == 0) {
                        close(false);
                    }
                });
            } catch (IOException broken) {
                forward(Link.this::reset);
            } finally {
                if (delayLine != null) {
                    delayLine.shutdown();
                }
            }
        }

        private boolean passesTraps(byte[] traffic) {
            if (direction == Direction.REQUESTS && firstRequests.length() < REMEMBERED_BYTES) {
                firstRequests = firstRequests.concat(new String(traffic, ISO_8859_1));
            }
            Hold awaited = direction == Direction.REPLIES ? nextReply.getAndSet(null) : null;
            if (awaited != null) {
                return awaited.catchTraffic(closed);
            }
            Switchboard.Trap trap = board.spring(Link.this, direction, traffic);
            if (trap != null && trap.holdsReply()) {
                nextReply.set(trap.hold());
                return true;
            }
            return trap == null || trap.hold().catchTraffic(closed);
        }

        private void forward(Support.Action write) {
            long delay = board.delayNanos;
            if (delayLine == null) {
                if (delay == 0) {
                    deliver(write);
                    return;
                }
                delayLine = Executors.newSingleThreadExecutor(task -> Support.daemon("proxy-delay", task));
            }
            long due = System.nanoTime() + delay;
            delayLine.execute(() -> {
                for (long left; (left = due - System.nanoTime()) > 0; ) {
                    LockSupport.parkNanos(left);
                }
                deliver(write);
            });
        }

        private void deliver(Support.Action write) {
            try {
                board.awaitPassage(Link.this, direction);
                write.run();
            } catch (Exception broken) {
                reset();
            }
        }
    }
}
