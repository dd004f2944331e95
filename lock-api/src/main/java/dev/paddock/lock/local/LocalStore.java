package dev.paddock.lock.local;

import dev.paddock.lock.LockStatus;
import dev.paddock.lock.spi.Claim;
import dev.paddock.lock.spi.ClaimListener;
import dev.paddock.lock.spi.ClaimRequest;
import dev.paddock.lock.spi.LockMode;
import dev.paddock.lock.spi.LockSettings;
import dev.paddock.lock.spi.LockStore;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * The {@code local:} backend. Services opened on the same URI share their names, as they would on a server;
 * {@code local:other} is a separate space. Nothing expires, since a holder cannot die without the store.
 */
final class LocalStore implements LockStore {
    private static final Map<Key, Line> LINES = new ConcurrentHashMap<>();

    /** Starts from the time in microseconds, so that tokens also rise across restarts. */
    private static final AtomicLong NUMBERS = new AtomicLong(System.currentTimeMillis() * 1000);

    private final String space;
    private final LockSettings settings;
    private final String process = LockSettings.process();

    private record Key(String space, String name) {}

    LocalStore(String space, LockSettings settings) {
        this.space = space;
        this.settings = settings;
    }

    @Override
    public LockSettings settings() {
        return settings;
    }

    @Override
    public Claim claim(ClaimRequest request, ClaimListener listener) {
        LocalClaim claim = new LocalClaim(request, listener);
        change(request.name(), line -> {
            if (request.queue() || (line.waiting.isEmpty() && line.admits(claim))) {
                line.waiting.add(claim);
            }
        });
        if (!claim.granted) {
            listener.busy();
        }
        return claim;
    }

    @Override
    public CompletionStage<LockStatus> inspect(String name) {
        CompletableFuture<LockStatus> status = new CompletableFuture<>();
        change(
                name,
                line -> status.complete(new LockStatus(
                        line.holders.stream()
                                .map(claim -> new LockStatus.Holder(process, claim.since, claim.mode.isExclusive()))
                                .toList(),
                        line.waiting.size())));
        return status;
    }

    @Override
    public CompletionStage<Boolean> revoke(String name) {
        List<CompletableFuture<Void>> releases = new ArrayList<>();
        change(
                name,
                line -> line.holders.forEach(claim -> {
                    claim.revoked = true;
                    releases.add(claim.released);
                }));
        return CompletableFuture.allOf(releases.toArray(CompletableFuture<?>[]::new))
                .thenApply(gone -> !releases.isEmpty());
    }

    @Override
    public void close() {}

    /** Changes a name's line atomically, then tells the claims that the change let in. */
    private void change(String name, Consumer<Line> change) {
        List<LocalClaim> admitted = new ArrayList<>(1);
        LINES.compute(new Key(space, name), (key, existing) -> {
            Line line = existing == null ? new Line() : existing;
            change.accept(line);
            while (!line.waiting.isEmpty() && line.admits(line.waiting.getFirst())) {
                LocalClaim claim = line.waiting.removeFirst();
                claim.number = NUMBERS.incrementAndGet();
                claim.since = Instant.now();
                claim.granted = true;
                line.holders.add(claim);
                admitted.add(claim);
            }
            return line.holders.isEmpty() ? null : line;
        });
        admitted.forEach(claim -> claim.listener.granted(claim.number, System.nanoTime()));
    }

    private static final class Line {
        final Set<LocalClaim> holders = new LinkedHashSet<>(2);
        final Deque<LocalClaim> waiting = new ArrayDeque<>(1);

        boolean admits(LocalClaim claim) {
            if (holders.isEmpty()) {
                return true;
            }
            return !claim.mode.isExclusive()
                    && !holders.iterator().next().mode.isExclusive()
                    && (claim.mode == LockMode.READ || holders.size() < claim.request.permits());
        }
    }

    private final class LocalClaim implements Claim {
        final ClaimRequest request;
        final ClaimListener listener;
        final CompletableFuture<Void> released = new CompletableFuture<>();
        LockMode mode;
        long number;
        Instant since = Instant.EPOCH;
        volatile boolean granted;
        volatile boolean revoked;

        LocalClaim(ClaimRequest request, ClaimListener listener) {
            this.request = request;
            this.listener = listener;
            this.mode = request.mode();
        }

        @Override
        public CompletionStage<Boolean> renew() {
            return CompletableFuture.completedFuture(!revoked);
        }

        @Override
        public CompletionStage<Void> downgrade() {
            change(request.name(), line -> mode = LockMode.READ);
            return CompletableFuture.completedFuture(null);
        }

        @Override
        public CompletionStage<Void> release() {
            change(request.name(), line -> {
                if (!line.holders.remove(this)) {
                    line.waiting.remove(this);
                }
            });
            released.complete(null);
            return released;
        }
    }
}
