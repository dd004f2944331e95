package dev.paddock.lock;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The re-entry table: which names each thread holds through scoped forms, and how deep. An exclusive hold covers
 * shared scopes inside it, and is downgraded if it ends before they do.
 */
final class Scopes {
    @SuppressWarnings("ThreadLocalUsage") // One table per service; an entry lives only while its thread holds a name.
    private final ThreadLocal<@Nullable Map<String, Hold>> holds = new ThreadLocal<>();

    private static final class Hold {
        GrantLease lease;
        int exclusiveDepth;
        int sharedDepth;

        Hold(GrantLease lease) {
            this.lease = lease;
        }

        int depth(Terms terms) {
            return terms.isExclusive() ? exclusiveDepth : sharedDepth;
        }

        void deepen(Terms terms, int by) {
            if (terms.isExclusive()) {
                exclusiveDepth += by;
            } else {
                sharedDepth += by;
            }
        }
    }

    /** The lease under which this thread holds the name, in any mode. */
    @Nullable
    GrantLease lease(String name) {
        Hold hold = hold(name);
        return hold == null ? null : hold.lease;
    }

    /** The names that this thread must still acquire. Throws if it holds one in a way that it cannot re-enter. */
    List<String> missing(List<String> names, Terms terms) {
        List<String> missing = new ArrayList<>(names.size());
        for (String name : names) {
            GrantLease held = lease(name);
            if (held == null) {
                missing.add(name);
            } else if (!held.terms.isExclusive() && held.terms.mode() != terms.mode()) {
                throw selfWait(held);
            } else if (!held.isValid()) {
                throw held.lossFailure();
            }
        }
        return missing;
    }

    /** Enters a scope over the names, given new leases for those that were missing. */
    void enter(List<String> names, Terms terms, List<GrantLease> acquired) {
        Map<String, Hold> table = holds.get();
        if (table == null) {
            table = new HashMap<>(4);
            holds.set(table);
        }
        for (GrantLease lease : acquired) {
            table.put(lease.name(), new Hold(lease));
        }
        for (String name : names) {
            Objects.requireNonNull(table.get(name)).deepen(terms, 1);
        }
    }

    /** The leases of a scope that this thread is inside, or null. */
    @Nullable
    List<GrantLease> leases(List<String> names, Terms terms) {
        List<GrantLease> leases = new ArrayList<>(names.size());
        for (String name : names) {
            Hold hold = hold(name);
            if (hold == null || hold.depth(terms) == 0) {
                return null;
            }
            leases.add(hold.lease);
        }
        return leases;
    }

    /** Leaves a scope, and throws if one of its leases was lost. */
    void exit(List<String> names, Terms terms) {
        Map<String, Hold> table = holds.get();
        if (table == null || leases(names, terms) == null) {
            throw new IllegalMonitorStateException(Names.subject(names.get(0)) + " is not held by this thread");
        }
        LeaseLostException loss = null;
        List<GrantLease> ended = new ArrayList<>(names.size());
        for (String name : names) {
            Hold hold = Objects.requireNonNull(table.get(name));
            hold.deepen(terms, -1);
            boolean valid = hold.lease.isValid();
            if (!valid && loss == null) {
                loss = hold.lease.lossFailure();
            }
            if (hold.exclusiveDepth == 0 && hold.sharedDepth == 0) {
                table.remove(name);
                ended.add(hold.lease);
            } else if (hold.exclusiveDepth == 0 && terms.isExclusive() && valid) {
                ended.add(hold.lease);
                hold.lease = hold.lease.startDowngrade();
            }
        }
        if (table.isEmpty()) {
            holds.remove();
        }
        MultiLease.closeAll(ended);
        if (loss != null) {
            throw loss;
        }
    }

    static IllegalStateException selfWait(GrantLease held) {
        return new IllegalStateException(Names.subject(held.name()) + " is held by this thread, which would wait for "
                + "itself: "
                + (held.terms.isExclusive()
                        ? "re-enter it through withLock, runWithLock or asJavaLock"
                        : "a shared hold cannot be upgraded, so release it first"));
    }

    private @Nullable Hold hold(String name) {
        Map<String, Hold> table = holds.get();
        return table == null ? null : table.get(name);
    }
}
