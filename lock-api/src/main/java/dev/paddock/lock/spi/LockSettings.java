package dev.paddock.lock.spi;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Objects;

/**
 * The settings that every backend has.
 *
 * @param lease how long the store keeps a claim that is not renewed
 * @param timeout how long the store may take to answer
 */
public record LockSettings(Duration lease, Duration timeout) {
    /** A lease of 10 s and a timeout of 1 s. */
    public static final LockSettings DEFAULT = new LockSettings(Duration.ofSeconds(10), Duration.ofSeconds(1));

    public LockSettings {
        requireRange("lease", lease, 100);
        requireRange("timeout", timeout, 10);
    }

    public LockSettings withLease(Duration lease) {
        return new LockSettings(lease, timeout);
    }

    public LockSettings withTimeout(Duration timeout) {
        return new LockSettings(lease, timeout);
    }

    /** This process as {@code pid@host}, for a store to record beside its claims. The first call may block. */
    public static String process() {
        return Self.NAME;
    }

    private static void requireRange(String setting, Duration value, long minMillis) {
        Objects.requireNonNull(value, () -> setting + " is null: give a duration");
        if (value.compareTo(Duration.ofMillis(minMillis)) < 0 || value.compareTo(Duration.ofDays(1)) > 0) {
            throw new IllegalArgumentException(
                    setting + " is " + value + ": give a duration between " + minMillis + " ms and 24 h");
        }
    }

    private static final class Self {
        static final String NAME = ProcessHandle.current().pid() + "@" + host();

        private static String host() {
            try {
                return InetAddress.getLocalHost().getHostName();
            } catch (UnknownHostException e) {
                return "unknown-host";
            }
        }
    }
}
