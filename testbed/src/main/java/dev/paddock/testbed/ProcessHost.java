package dev.paddock.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A server in a local process, with a data folder of its own. */
final class ProcessHost implements Host {
    private final Path data = Scratch.folder("server");
    private final Path log = data.resolve("server.log");
    private final Launcher launcher;
    private volatile @Nullable Process process;

    /** Prepares the data folder before each start, and gives the command. */
    interface Launcher {
        ProcessBuilder command(Path data) throws Exception;
    }

    ProcessHost(Launcher launcher) {
        this.launcher = launcher;
    }

    @Override
    public void start() {
        process = Processes.start(Support.call(() -> launcher.command(Files.createDirectories(data)))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile()));
    }

    @Override
    public void checkRunning() {
        if (!process().isAlive()) {
            throw new IllegalStateException(
                    "The server has ended:\n" + Support.call(() -> new String(Files.readAllBytes(log), UTF_8)));
        }
    }

    @Override
    public void stop() {
        Process current = process;
        if (current != null && current.isAlive()) {
            thaw();
            current.destroy();
            Support.await("the server to shut down", () -> !current.isAlive());
        }
    }

    @Override
    public void kill() {
        if (process != null) {
            Processes.kill(process);
        }
    }

    @Override
    public void freeze() {
        Processes.signal(process(), "STOP");
    }

    @Override
    public void thaw() {
        Processes.signal(process(), "CONT");
    }

    @Override
    public void wipe() {
        Scratch.delete(data);
    }

    @Override
    public String kind() {
        return "local process";
    }

    private Process process() {
        if (process == null) {
            throw new IllegalStateException("The server was never started");
        }
        return process;
    }
}
