package dev.paddock.itest.compare;

import com.sun.management.OperatingSystemMXBean;
import dev.paddock.itest.compare.Report.Fact;
import dev.paddock.itest.compare.Report.Pair;
import dev.paddock.testbed.Server;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/** The versions and hardware of this run. */
final class Setup {
    private Setup() {}

    static List<Fact> describe(Pair<Server> servers) {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        Pair<String> versions = servers.map(server -> server.version() + ", " + server.runsIn());
        return List.of(
                new Fact("Redis", versions.redis() + ". One server that keeps its data in memory only."),
                new Fact("ZooKeeper", versions.zooKeeper() + ". One server that syncs each write to disk."),
                new Fact("Java", System.getProperty("java.vm.name") + " " + Runtime.version()),
                new Fact("System", system.getName() + " " + system.getVersion() + " on " + system.getArch()),
                new Fact(
                        "Hardware",
                        Report.format(
                                "%d cores%s, %.0f GiB of memory",
                                system.getAvailableProcessors(),
                                processor().map(name -> " of " + name).orElse(""),
                                system.getTotalMemorySize() / (double) (1 << 30))),
                new Fact("Load average at the start", Report.format("%.1f", system.getSystemLoadAverage())),
                new Fact(
                        "Started", Instant.now().truncatedTo(ChronoUnit.SECONDS).toString()));
    }

    private static Optional<String> processor() {
        try {
            return Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
                    .filter(line -> line.startsWith("model name"))
                    .map(line -> line.substring(line.indexOf(':') + 1).strip())
                    .findFirst();
        } catch (IOException notLinux) {
            return Optional.empty();
        }
    }
}
