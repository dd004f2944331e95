package dev.paddock.testbed;

/** One real server on a loopback port, which it keeps across restarts. */
public abstract class Server implements AutoCloseable {
    private final Host host;
    private final int port;
    private volatile boolean shared;
    private volatile boolean up;

    Server(Host host, int port) {
        this.host = host;
        this.port = port;
    }

    abstract boolean answers();

    /** Returns the URI that Paddock opens, without path or options. */
    public abstract String uri();

    /** Returns that URI, leading through a proxy. */
    public String uri(FaultProxy proxy) {
        return uri().replace(address(), proxy.address());
    }

    /** Returns product and version as the server reports them, such as "Redis 7.0.15". */
    public abstract String version();

    public int port() {
        return port;
    }

    /** Returns {@code 127.0.0.1:port}. */
    public String address() {
        return Ports.HOST + ":" + port();
    }

    /** Tells whether the server was started, and has not been stopped, killed or frozen since. */
    public boolean isUp() {
        return up;
    }

    /** Says where the server runs, such as "local process". */
    public String runsIn() {
        return host.kind();
    }

    /** Starts a new proxy in front of this server. The caller closes it. */
    public FaultProxy proxy() {
        return FaultProxy.to(port());
    }

    /** Shuts the server down in good order, keeping its data. */
    public void stop() {
        ownHost().stop();
        up = false;
    }

    /** Ends the server with SIGKILL. Only what it had written to disk is kept. */
    public void kill() {
        ownHost().kill();
        up = false;
    }

    /** Stops the server with SIGSTOP: its sockets stay open and nothing answers. */
    public void freeze() {
        ownHost().freeze();
        up = false;
    }

    public void thaw() {
        ownHost().thaw();
        up = true;
    }

    /** Stops the server if it runs, and starts it on the data it has on disk. */
    public void restart() {
        stop();
        launch();
        awaitReady();
    }

    /** Kills the server if it runs, and starts it with no data. */
    public void restartEmpty() {
        kill();
        host.wipe();
        launch();
        awaitReady();
    }

    /** Kills the server and deletes its data. Does nothing to a shared server. */
    @Override
    public void close() {
        if (!shared) {
            kill();
            host.wipe();
        }
    }

    void launch() {
        host.start();
        up = true;
    }

    void awaitReady() {
        Support.await("an answer from " + address(), () -> {
            host.checkRunning();
            return answers();
        });
    }

    void share() {
        shared = true;
    }

    private Host ownHost() {
        if (shared) {
            throw new IllegalStateException("Other tests use the shared server. Start one of your own to disturb it.");
        }
        return host;
    }
}
