package dev.paddock.lock.zookeeper;

import dev.paddock.lock.spi.LockMode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A child of a lock's directory, and its place in the queue. Names are those of Curator's recipes: an id, a label for
 * the mode, and the sequence number that ZooKeeper appends.
 *
 * @param blocker the nearest node ahead that conflicts with this one
 * @param crowded whether this is a permit with no such node, but too many others, ahead
 */
record QueueNode(
        String name,
        long sequence,
        boolean exclusive,
        @Nullable String blocker,
        boolean crowded) {
    /** The counter stops at 2<sup>31</sup> - 1 and repeats or goes negative. No number from here on is used. */
    static final long SEQUENCE_LIMIT = Integer.MAX_VALUE - 1_000_000;

    /** The longest name that a claim can have. */
    static final int MAX_NAME_BYTES = 68;

    private static final String MUTEX = "lock-";
    private static final String READ = "__READ__";
    private static final String WRITE = "__WRIT__";
    private static final int ID_LENGTH = 40;
    private static final int DIGITS = 10;
    private static final Pattern LABEL =
            Pattern.compile("(__READ__(?:lock-)?|lock-|__WRIT__|permit(\\d{1,10})-)(-?\\d{9,10})");

    boolean isGranted() {
        return blocker == null && !crowded;
    }

    /** How the names of one claim's nodes begin. */
    static String id(UUID claim) {
        return "_c_" + claim + "-";
    }

    /** The start of a name, as far as an id would reach. */
    static String idOf(String name) {
        return name.substring(0, Math.min(name.length(), ID_LENGTH));
    }

    static String label(LockMode mode, int permits) {
        return switch (mode) {
            case MUTEX -> MUTEX;
            case WRITE -> WRITE;
            case READ -> READ;
            case PERMIT -> "permit" + permits + "-";
        };
    }

    /** The read node in the place of an exclusive one. A mutex keeps its label too, since Curator's sorts by that. */
    static String downgraded(String name) {
        String label = name.startsWith(MUTEX, ID_LENGTH) ? READ + MUTEX : READ;
        return idOf(name) + label + name.substring(name.length() - DIGITS);
    }

    /** Puts a listing in order, without the ignored children and those that are no lock nodes. */
    static List<QueueNode> queue(List<String> children, Predicate<String> ignored) {
        List<Parsed> parsed = new ArrayList<>(children.size());
        for (String child : children) {
            Parsed node = ignored.test(child) ? null : parse(child);
            if (node != null) {
                parsed.add(node);
            }
        }
        // Equal numbers are a Curator downgrade in progress: the write node still counts, and goes second.
        parsed.sort(Comparator.comparingLong(Parsed::sequence).thenComparing(Parsed::exclusive));
        List<QueueNode> queue = new ArrayList<>(parsed.size());
        String previous = null;
        String lastExclusive = null;
        for (Parsed node : parsed) {
            String blocker = node.exclusive ? previous : lastExclusive;
            boolean crowded = blocker == null && queue.size() >= node.permits;
            queue.add(new QueueNode(node.name, node.sequence, node.exclusive, blocker, crowded));
            previous = node.name;
            lastExclusive = node.exclusive ? node.name : lastExclusive;
        }
        return queue;
    }

    private static @Nullable Parsed parse(String name) {
        Matcher label = LABEL.matcher(name);
        if (name.startsWith("_c_") && name.length() > ID_LENGTH) {
            label.region(ID_LENGTH, name.length());
        }
        if (!label.matches()) {
            return null;
        }
        long sequence = Long.parseLong(label.group(3));
        String permits = label.group(2);
        return new Parsed(
                name,
                sequence < 0 ? sequence + (1L << 32) : sequence,
                permits == null && !label.group(1).startsWith(READ),
                permits == null ? Long.MAX_VALUE : Long.parseLong(permits));
    }

    private record Parsed(String name, long sequence, boolean exclusive, long permits) {}
}
