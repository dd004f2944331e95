package dev.paddock.lock;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.spi.Claim;
import dev.paddock.lock.spi.ClaimListener;
import dev.paddock.lock.spi.ClaimRequest;
import dev.paddock.lock.spi.LockSettings;
import dev.paddock.lock.spi.LockStore;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** A store that answers only when and as the test says, for schedules that no real server can be made to follow. */
final class ScriptedStore implements LockStore {
    final BlockingQueue<Asked> claims = new LinkedBlockingQueue<>();
    final CompletableFuture<LockStatus> status = new CompletableFuture<>();
    final CompletableFuture<Boolean> revoked = new CompletableFuture<>();
    private final LockSettings settings;

    ScriptedStore(LockSettings settings) {
        this.settings = settings;
    }

    record Asked(
            ClaimRequest request,
            ClaimListener listener,
            BlockingQueue<CompletableFuture<Boolean>> renewals,
            CompletableFuture<Void> released)
            implements Claim {
        void grant(long number) {
            listener.granted(number, System.nanoTime());
        }

        @Override
        public CompletionStage<Boolean> renew() {
            CompletableFuture<Boolean> answer = new CompletableFuture<>();
            renewals.add(answer);
            return answer;
        }

        @Override
        public CompletionStage<Void> downgrade() {
            return CompletableFuture.completedFuture(null);
        }

        @Override
        public CompletionStage<Void> release() {
            released.complete(null);
            return released;
        }
    }

    static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
        T next = queue.poll(30, TimeUnit.SECONDS);
        assertThat(next).isNotNull();
        return next;
    }

    @Override
    public LockSettings settings() {
        return settings;
    }

    @Override
    public Claim claim(ClaimRequest request, ClaimListener listener) {
        Asked asked = new Asked(request, listener, new LinkedBlockingQueue<>(), new CompletableFuture<>());
        claims.add(asked);
        return asked;
    }

    @Override
    public CompletionStage<LockStatus> inspect(String name) {
        return status;
    }

    @Override
    public CompletionStage<Boolean> revoke(String name) {
        return revoked;
    }

    @Override
    public void close() {}
}
