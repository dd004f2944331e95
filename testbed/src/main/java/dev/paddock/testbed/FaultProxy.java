package dev.paddock.testbed;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/** A loopback TCP proxy that stands for a faulty network between a client and one of the test's own servers. */
public final class FaultProxy extends Faults implements AutoCloseable {
    private final int port = Ports.free();
    private final AtomicInteger accepted = new AtomicInteger();
    private final Duration patience;
    private volatile int target;
    private volatile Listener listener;

    /** With patience, a client waits that long for a target that does not listen yet, instead of being reset. */
    FaultProxy(int target, Duration patience) {
        super(new Switchboard(), "");
        this.target = target;
        this.patience = patience;
        listener = listen();
    }

    private record Listener(ServerSocket socket, Thread thread) {}

    /** Starts a proxy to a port of 127.0.0.1. */
    public static FaultProxy to(int port) {
        return new FaultProxy(port, Duration.ZERO);
    }

    public int port() {
        return port;
    }

    /** Returns {@code 127.0.0.1:port}. */
    public String address() {
        return Ports.HOST + ":" + port;
    }

    /** Picks the connections whose first 64 KB of requests contain the text, such as "SUBSCRIBE". */
    public Faults only(String sentText) {
        return new Faults(board, sentText);
    }

    /** Resets the open connections and refuses new ones, like a server that is down. */
    public void refuse() {
        Support.run(() -> {
            listener.socket().close();
            listener.thread().join();
        });
        reset();
    }

    /** Accepts connections again after {@link #refuse()}. */
    public void accept() {
        if (listener.socket().isClosed()) {
            listener = listen();
        }
    }

    /** Delays each direction by this much, so a round trip by twice as much. Throughput is not capped. */
    public void delay(Duration oneWay) {
        board.delayNanos = oneWay.toNanos();
    }

    /** Sends new connections to another port. Call {@link #reset()} to move the open ones too. */
    public void retarget(int port) {
        target = port;
    }

    /** Counts the connections accepted since the start. */
    public int connectionsAccepted() {
        return accepted.get();
    }

    /** Counts the bytes forwarded since the start. */
    public long bytes(Direction direction) {
        return board.bytes(direction).sum();
    }

    @Override
    public void close() {
        refuse();
    }

    private Listener listen() {
        return Support.call(() -> {
            ServerSocket socket = new ServerSocket();
            socket.bind(Ports.address(port), 1024);
            Thread thread = Support.daemon("proxy", () -> {
                try {
                    while (true) {
                        connect(socket.accept());
                    }
                } catch (IOException closed) {
                    // refuse() closed the socket.
                }
            });
            thread.start();
            return new Listener(socket, thread);
        });
    }

    private void connect(Socket client) {
        accepted.incrementAndGet();
        long deadline = System.nanoTime() + patience.toNanos();
        while (!link(client)) {
            if (System.nanoTime() - deadline >= 0) {
                Link.close(client, true);
                return;
            }
            Support.run(() -> Thread.sleep(20));
        }
    }

    private boolean link(Socket client) {
        Socket server = new Socket();
        try {
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            server.connect(Ports.address(target), 5_000);
            new Link(board, client, server).start();
            return true;
        } catch (IOException serverIsDown) {
            Link.close(server, true);
            return false;
        }
    }
}
