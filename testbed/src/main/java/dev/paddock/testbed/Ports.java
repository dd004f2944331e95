package dev.paddock.testbed;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Free loopback ports. */
public final class Ports {
    /** The address that everything binds to. */
    public static final String HOST = "127.0.0.1";

    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    // Below the ephemeral range, so that no outgoing connection takes the port of a server while it restarts.
    private static final int FIRST = 10_000;
    private static final int COUNT = 22_000;

    // Test JVMs that run side by side start far apart, so that none takes a port that another has let go for a moment.
    private static final AtomicInteger next = new AtomicInteger(Integer.getInteger("paddock.fork", 0) * 5_500
            + ThreadLocalRandom.current().nextInt(3_000));

    private Ports() {}

    /** Returns a port on which nothing listens, and a different one each time. */
    public static int free() {
        for (int tried = 0; tried < COUNT; tried++) {
            int port = FIRST + next.getAndIncrement() % COUNT;
            if (canBind(port)) {
                return port;
            }
        }
        throw new IllegalStateException("No free port on " + HOST);
    }

    static InetSocketAddress address(int port) {
        return new InetSocketAddress(LOOPBACK, port);
    }

    private static boolean canBind(int port) {
        try (ServerSocket probe = new ServerSocket()) {
            probe.bind(address(port));
            return true;
        } catch (IOException taken) {
            return false;
        }
    }
}
