package dev.paddock.lock.zookeeper;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.jspecify.annotations.Nullable;

/**
 * Sends an entry at once when idle, and otherwise gathers entries until the {@code multi} in flight is answered. Where
 * overlap is allowed, enough entries go sooner, so that the server syncs one batch while callers wake from another.
 *
 * <p>A {@code multi} fails as a whole, at its first bad operation. Only that entry is told. The others go again
 * together, and if that fails too, each on its own and all at once. So bad entries, however many, cost their neighbours
 * two round trips at most. A batch that overlaps can overtake that second try, as another client's request could.
 */
final class GroupCommit {
    /** A quarter of {@code jute.maxbuffer}, which bounds the request, the logged transaction and the reply. */
    private static final int MAX_BATCH_BYTES = 256 * 1024;

    /** Allows for an operation's data, ACL and chroot. */
    private static final int OP_OVERHEAD_BYTES = 400;

    private static final int ENOUGH_TO_OVERLAP = 16;

    /** Operations that stand or fall together. */
    interface Entry {
        /** Called just before each sending. No operations: the entry withdraws and hears no more. */
        List<Op> ops();

        /** Gives the entry's own results, or none if the code is not {@code OK}. */
        void answered(Code code, List<OpResult> results);
    }

    private final Session session;
    private final Strand strand;
    private final int maxInFlight;
    private final Queue<Entry> gathered = new ArrayDeque<>();
    private int inFlight;

    GroupCommit(Session session, Strand strand, int maxInFlight) {
        this.maxInFlight = maxInFlight;
        this.session = session;
        this.strand = strand;
    }

    void add(Entry entry) {
        gathered.add(entry);
        sendIfDue();
    }

    /** Sends all that is gathered, so that a request made next cannot overtake it. */
    void flush() {
        while (!gathered.isEmpty()) {
            send(gathered, false);
        }
    }

    /** Sends an entry that is likely to fail, now and without neighbours. */
    void sendAlone(Entry entry) {
        send(new ArrayDeque<>(List.of(entry)), false);
    }

    private void sendIfDue() {
        while (inFlight < maxInFlight && gathered.size() >= (inFlight == 0 ? 1 : ENOUGH_TO_OVERLAP)) {
            send(gathered, false);
        }
    }

    private void send(Queue<Entry> entries, boolean secondTry) {
        List<Op> ops = new ArrayList<>();
        List<Part> parts = new ArrayList<>();
        for (int bytes = 0; bytes < MAX_BATCH_BYTES && !entries.isEmpty(); ) {
            Entry entry = entries.remove();
            int from = ops.size();
            for (Op op : entry.ops()) {
                ops.add(op);
                bytes += 3 * op.getPath().length() + OP_OVERHEAD_BYTES;
            }
            if (ops.size() > from) {
                parts.add(new Part(entry, from, ops.size()));
            }
        }
        if (!ops.isEmpty()) {
            inFlight++;
            session.multi(ops, (code, results) -> {
                // Queued behind what the answers set off, so that all of it shares the next batch.
                try {
                    answered(parts, code, results, secondTry);
                } finally {
                    strand.run(this::landed);
                }
            });
        }
    }

    private void landed() {
        inFlight--;
        sendIfDue();
    }

    private void answered(List<Part> parts, Code code, @Nullable List<OpResult> results, boolean secondTry) {
        if (results == null || Failures.isTransient(code)) {
            parts.forEach(part -> part.entry.answered(code, List.of()));
        } else if (code == Code.OK) {
            parts.forEach(part -> part.entry.answered(code, results.subList(part.from, part.to)));
        } else {
            int bad = 0;
            while (((OpResult.ErrorResult) results.get(bad)).getErr() == Code.OK.intValue()) {
                bad++;
            }
            Queue<Entry> again = new ArrayDeque<>();
            for (Part part : parts) {
                if (part.from <= bad && bad < part.to) {
                    part.entry.answered(code, List.of());
                } else if (secondTry) {
                    sendAlone(part.entry);
                } else {
                    again.add(part.entry);
                }
            }
            while (!again.isEmpty()) {
                send(again, true);
            }
        }
    }

    private record Part(Entry entry, int from, int to) {}
}
