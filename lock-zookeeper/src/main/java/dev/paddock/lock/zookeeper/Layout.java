package dev.paddock.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.common.PathUtils;
import org.jspecify.annotations.Nullable;

/** Paths and node data, as docs/formats.md describes them. {@link QueueNode} has the node names. */
final class Layout {
    static final String DEFAULT_BASE = "/paddock/locks";
    static final byte[] NO_DATA = {};

    /** What Curator's revocable locks listen for. */
    private static final String CURATOR_REVOKE = "__REVOKE__";

    private static final HexFormat ESCAPE = HexFormat.of().withPrefix("%").withUpperCase();
    private static final Pattern OWNER = Pattern.compile("paddock/\\d+ (\\d{1,10}) (\\S+).*", Pattern.DOTALL);
    private static final int FOREIGN_BYTES_SHOWN = 200;

    private Layout() {}

    /** A base path as typed, made absolute and without a trailing slash. */
    static String basePath(String typed) {
        if (typed.isBlank()) {
            throw new IllegalArgumentException("The base path is empty: give one such as /locks");
        }
        String path = ZKPaths.makePath("/", typed.strip());
        try {
            PathUtils.validatePath(path);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(e.getMessage() + ": give a base path such as /shop/locks", e);
        }
        return path;
    }

    /** The directory of a name: one segment, percent-encoded only where ZooKeeper or reversibility demands it. */
    static String directory(String base, String name) {
        StringBuilder path = new StringBuilder(base.length() + name.length() + 1);
        path.append(base.equals("/") ? "" : base).append('/');
        boolean relative = name.equals(".") || name.equals("..");
        for (int i = 0; i < name.length(); ) {
            int c = name.codePointAt(i);
            if (relative || needsEscape(c)) {
                ESCAPE.formatHex(path, Character.toString(c).getBytes(UTF_8));
            } else {
                path.append((char) c);
            }
            i += Character.charCount(c);
        }
        return path.toString();
    }

    private static boolean needsEscape(int c) {
        return c == '/' || c == '%' || Character.isISOControl(c) || (c >= 0xD800 && c <= 0xF8FF) || c >= 0xFFF0;
    }

    static byte[] ownerData(Duration lease, String process) {
        return ("paddock/1 " + lease.toMillis() + " " + process).getBytes(UTF_8);
    }

    /** Reads the data of a queue node, whoever wrote it. */
    static Owner owner(byte @Nullable [] data) {
        byte[] bytes = data == null ? NO_DATA : data;
        Matcher ours = OWNER.matcher(new String(bytes, UTF_8));
        if (ours.matches()) {
            return new Owner(
                    shown(ours.group(2).getBytes(UTF_8)),
                    Optional.of(Duration.ofMillis(Long.parseLong(ours.group(1)))));
        }
        return new Owner(bytes.length == 0 ? "unknown" : shown(bytes), Optional.empty());
    }

    /** What to write into a node to revoke it. For Paddock's nodes the new data version says it all. */
    static byte[] revokedData(byte @Nullable [] data) {
        return data != null && owner(data).lease().isPresent() ? data : CURATOR_REVOKE.getBytes(UTF_8);
    }

    private static String shown(byte[] text) {
        return new String(text, 0, Math.min(text.length, FOREIGN_BYTES_SHOWN), UTF_8).replaceAll("\\p{Cc}", "?");
    }

    /** Who made a node. Other libraries record no lease. */
    record Owner(String process, Optional<Duration> lease) {}
}
