package dev.paddock.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Starts and signals operating system processes that cannot outlive this JVM. */
public final class Processes {
    private static final Set<Process> running = ConcurrentHashMap.newKeySet();

    private Processes() {}

    /** Starts a process that is killed when this JVM ends, however it ends. */
    public static Process start(ProcessBuilder builder) {
        Process process = Support.call(builder::start);
        running.add(process);
        // A killed JVM runs no shutdown hook, but its pipes close, which ends the watcher's read.
        Process watcher = Support.call(new ProcessBuilder(
                        "sh", "-c", "trap '' INT HUP; read line; kill -KILL \"$0\"", Long.toString(process.pid()))
                .redirectOutput(Redirect.DISCARD)
                .redirectError(Redirect.DISCARD)::start);
        process.onExit().thenRun(() -> {
            running.remove(process);
            kill(watcher);
        });
        return process;
    }

    /** Finds a program on the PATH, or fails with the given advice on how to get it. */
    public static Path find(String program, String advice) {
        return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder, program).toAbsolutePath())
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(program + " is not on the PATH. " + advice));
    }

    /** Sends SIGKILL and waits for the end. Output that was not read yet stays readable. */
    public static void kill(Process process) {
        process.toHandle().destroyForcibly();
        Support.run(process::waitFor);
    }

    /** Sends a signal by name, such as STOP or CONT. */
    public static void signal(Process process, String signal) {
        if (!process.isAlive()) {
            throw new IllegalStateException("Cannot send SIG" + signal + ": process " + process.pid() + " has ended");
        }
        run(List.of("sh", "-c", "kill -" + signal + " " + process.pid()));
        // Linux stops the threads only once one of them has been scheduled to take the signal.
        Path status = Path.of("/proc", Long.toString(process.pid()), "status");
        if (signal.equals("STOP") && Files.exists(status)) {
            Support.await(
                    "process " + process.pid() + " to stop",
                    () -> Support.call(() -> Files.readString(status)).contains("State:\tT"));
        }
    }

    /** Runs a command to its end, and fails with its output unless it succeeds. */
    public static void run(List<String> command) {
        Support.run(() -> {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            process.getOutputStream().close();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.waitFor() != 0) {
                throw new IllegalStateException(command.get(0) + " failed:\n" + output);
            }
        });
    }

    static void killAll() {
        running.forEach(Processes::kill);
    }
}
