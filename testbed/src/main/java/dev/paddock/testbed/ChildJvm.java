package dev.paddock.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * Another JVM on this one's class path, spoken to in lines over its standard input and output. Its standard error is
 * kept, and quoted when an expected line does not come.
 */
public final class ChildJvm implements AutoCloseable {
    private final String name;
    private final Process process;
    private final Path folder = Scratch.folder("jvm");
    private final Path errors = folder.resolve("stderr");
    /** An empty element marks the end of the output. */
    private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>();

    private ChildJvm(List<String> jvmOptions, Class<?> main, String... args) {
        name = main.getSimpleName();
        process =
                Processes.start(command(jvmOptions, main.getName(), args).redirectError(Redirect.to(errors.toFile())));
        Support.daemon("jvm-output", this::collectOutput).start();
    }

    /** Starts a main class cheaply: C1 only, serial GC, 256 MB of heap. */
    public static ChildJvm start(Class<?> main, String... args) {
        return start(List.of(), main, args);
    }

    /** Starts a main class with JVM options that override the cheap defaults. */
    public static ChildJvm start(List<String> jvmOptions, Class<?> main, String... args) {
        return new ChildJvm(jvmOptions, main, args);
    }

    static ProcessBuilder command(List<String> jvmOptions, String main, String... args) {
        List<String> command = new ArrayList<>(List.of(
                jdkTool("java"),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "--enable-native-access=ALL-UNNAMED",
                "-Xms16m",
                "-Xmx256m",
                "-Dfile.encoding=UTF-8",
                "-Dstdout.encoding=UTF-8",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"));
        command.addAll(jvmOptions);
        command.add(main);
        command.addAll(List.of(args));
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        return builder;
    }

    static String jdkTool(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }

    private void collectOutput() {
        try (BufferedReader output = process.inputReader(UTF_8)) {
            for (String line = output.readLine(); line != null; line = output.readLine()) {
                lines.add(Optional.of(line));
            }
        } catch (IOException ended) {
            // The same as the end of the output.
        }
        lines.add(Optional.empty());
    }

    /** Writes a line to the child's standard input. */
    public void send(String line) {
        Support.run(() -> {
            process.getOutputStream().write((line + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
        });
    }

    /** Returns the next line, or nothing if none comes in time or the output has ended. */
    public Optional<String> poll(Duration timeout) {
        return Support.call(() -> {
            Optional<String> line = lines.poll(timeout.toNanos(), NANOSECONDS);
            if (line == null) {
                return Optional.empty();
            }
            if (line.isEmpty()) {
                lines.add(line);
            }
            return line;
        });
    }

    /** Returns the next line, and fails if none comes in time. */
    public String readLine(Duration timeout) {
        return expect("", timeout);
    }

    /** Like {@link #expect(String, Duration)}, with time enough for a slow machine. */
    public String expect(String prefix) {
        return expect(prefix, Support.PATIENCE);
    }

    /** Skips to the next line that starts with the prefix, and returns the rest of that line, stripped. */
    public String expect(String prefix, Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        List<String> skipped = new ArrayList<>();
        while (true) {
            String line = poll(Duration.ofNanos(deadline - System.nanoTime()))
                    .orElseThrow(() -> new IllegalStateException(
                            "%s (%s) printed no line starting with \"%s\" within %s. It printed %s and, as errors:%n%s"
                                    .formatted(
                                            name,
                                            isAlive() ? "running" : "ended",
                                            prefix,
                                            timeout,
                                            skipped,
                                            errors())));
            if (line.startsWith(prefix)) {
                return line.substring(prefix.length()).strip();
            }
            skipped.add(line);
        }
    }

    /** Waits for the child to end by itself, and returns its exit code. */
    public int awaitExit(Duration timeout) {
        if (!Support.call(() -> process.waitFor(timeout.toNanos(), NANOSECONDS))) {
            throw new IllegalStateException(name + " still runs after " + timeout + ". Its errors:\n" + errors());
        }
        return process.exitValue();
    }

    /** Returns what the child has written to its standard error so far. */
    public String errors() {
        return Support.call(() -> Files.exists(errors) ? new String(Files.readAllBytes(errors), UTF_8) : "");
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** Stops all its threads with SIGSTOP, like an endless garbage collection. */
    public void freeze() {
        Processes.signal(process, "STOP");
    }

    public void thaw() {
        Processes.signal(process, "CONT");
    }

    /** Ends it with SIGKILL. */
    public void kill() {
        Processes.kill(process);
    }

    @Override
    public void close() {
        kill();
        Scratch.delete(folder);
    }
}
