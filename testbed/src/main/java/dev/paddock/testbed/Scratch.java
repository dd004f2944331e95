package dev.paddock.testbed;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;

/** Temporary folders that go when the JVM does. */
public final class Scratch {
    private static final Path ROOT = Support.call(() -> Files.createTempDirectory("paddock-"));

    static {
        Runtime.getRuntime().addShutdownHook(Support.daemon("cleanup", () -> {
            Processes.killAll();
            delete(ROOT);
        }));
    }

    private Scratch() {}

    /** Creates an empty folder. */
    public static Path folder(String prefix) {
        return Support.call(() -> Files.createTempDirectory(ROOT, prefix + "-"));
    }

    static void delete(Path folder) {
        empty(folder);
        folder.toFile().delete();
    }

    static void empty(Path folder) {
        File[] children = folder.toFile().listFiles();
        if (children != null) {
            for (File child : children) {
                delete(child.toPath());
            }
        }
    }
}
