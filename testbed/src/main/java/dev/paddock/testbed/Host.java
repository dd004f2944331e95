package dev.paddock.testbed;

/** Where a server runs: a process, a container or this JVM. */
interface Host {
    /** Launches the server, on the data it left if any. It need not answer yet. */
    void start();

    /** Fails, with the server's log, if it has ended. */
    void checkRunning();

    /** Shuts the server down in good order, if it runs. */
    void stop();

    /** Ends the server abruptly, if it runs. */
    void kill();

    void freeze();

    void thaw();

    /** Deletes the data of a server that is not running. */
    void wipe();

    /** Says where the server runs, for reports. */
    String kind();
}
