package dev.paddock.lock.contract;

import dev.paddock.lock.LockStatus;
import dev.paddock.lock.spi.Claim;
import dev.paddock.lock.spi.ClaimListener;
import dev.paddock.lock.spi.ClaimRequest;
import dev.paddock.lock.spi.LockSettings;
import dev.paddock.lock.spi.LockStore;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Records which claims are open, and any use of one after its release. */
final class WatchedStore implements LockStore {
    private final LockStore store;
    private final Set<WatchedClaim> open = ConcurrentHashMap.newKeySet();
    private final Queue<String> misuses = new ConcurrentLinkedQueue<>();

    WatchedStore(LockStore store) {
        this.store = store;
    }

    List<ClaimRequest> openClaims() {
        return open.stream().map(claim -> claim.request).toList();
    }

    List<String> misuses() {
        return List.copyOf(misuses);
    }

    @Override
    public LockSettings settings() {
        return store.settings();
    }

    @Override
    public Claim claim(ClaimRequest request, ClaimListener listener) {
        WatchedClaim claim = new WatchedClaim(request, store.claim(request, listener));
        open.add(claim);
        return claim;
    }

    @Override
    public CompletionStage<LockStatus> inspect(String name) {
        return store.inspect(name);
    }

    @Override
    public CompletionStage<Boolean> revoke(String name) {
        return store.revoke(name);
    }

    @Override
    public void close() {
        store.close();
    }

    private final class WatchedClaim implements Claim {
        final ClaimRequest request;
        private final Claim claim;
        private volatile boolean released;

        WatchedClaim(ClaimRequest request, Claim claim) {
            this.request = request;
            this.claim = claim;
        }

        @Override
        public CompletionStage<Boolean> renew() {
            use("renewed");
            return claim.renew();
        }

        @Override
        public CompletionStage<Void> downgrade() {
            use("downgraded");
            return claim.downgrade();
        }

        @Override
        public CompletionStage<Void> release() {
            use("released");
            released = true;
            return claim.release().whenComplete((done, failure) -> open.remove(this));
        }

        private void use(String how) {
            if (released) {
                misuses.add(request + " was " + how + " after its release");
            }
        }
    }
}
