package dev.paddock.lock;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** The leases of several names as one. It is lost when any of them is. */
final class MultiLease implements Lease {
    private final List<String> sortedNames;
    private final List<GrantLease> parts;

    private MultiLease(List<String> sortedNames, List<GrantLease> parts) {
        this.sortedNames = sortedNames;
        this.parts = parts;
    }

    static Lease of(List<String> sortedNames, List<GrantLease> parts) {
        return parts.size() == 1 ? parts.get(0) : new MultiLease(sortedNames, parts);
    }

    /** Closes all the leases under one timeout. */
    static void closeAll(List<GrantLease> leases) {
        if (!leases.isEmpty()) {
            leases.get(0).engine().awaitSettled(vacate(leases));
        }
    }

    @Override
    public long fencingToken() {
        return parts.get(0).fencingToken();
    }

    @Override
    public long fencingToken(String name) {
        int index = Collections.binarySearch(sortedNames, Names.check(name));
        if (index < 0) {
            throw GrantLease.notHeld(name);
        }
        return parts.get(index).fencingToken();
    }

    @Override
    public boolean isValid() {
        return parts.stream().allMatch(GrantLease::isValid);
    }

    @Override
    public CompletionStage<Void> lost() {
        CompletableFuture<Void> any = new CompletableFuture<>();
        parts.forEach(part -> part.lost().thenRun(() -> any.complete(null)));
        return any;
    }

    @Override
    public Lease downgrade() {
        for (GrantLease part : parts) {
            part.requireDowngradable();
        }
        List<GrantLease> readers =
                parts.stream().map(GrantLease::startDowngrade).toList();
        close();
        return new MultiLease(sortedNames, readers);
    }

    @Override
    public CompletionStage<Void> closeAsync() {
        return parts.get(0).engine().whenSettled(vacate(parts));
    }

    @Override
    public void closeInBackground() {
        parts.forEach(GrantLease::closeInBackground);
    }

    @Override
    public void close() {
        closeAll(parts);
    }

    private static CompletableFuture<Void> vacate(List<GrantLease> leases) {
        return CompletableFuture.allOf(
                leases.stream().map(lease -> lease.vacate(true)).toArray(CompletableFuture<?>[]::new));
    }
}
