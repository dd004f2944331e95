package dev.paddock.itest.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.LockStatus;
import dev.paddock.lock.redis.RedisLockProvider;
import dev.paddock.lock.spi.Claim;
import dev.paddock.lock.spi.ClaimListener;
import dev.paddock.lock.spi.ClaimRequest;
import dev.paddock.lock.spi.LockMode;
import dev.paddock.lock.spi.LockStore;
import dev.paddock.lock.spi.LockUri;
import dev.paddock.testbed.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random claims, releases and downgrades of one name, compared with a list in which the first few hold it. */
class RedisQueueModelTest extends OnRedis {
    private static final int PERMITS = 3;

    private final List<Entry> line = new ArrayList<>();
    private long highestNumber;

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void theScriptAgreesWithTheModel(long seed) throws Exception {
        Random random = new Random(seed);
        String uri = RedisServer.shared().uri() + "?lease=10m&timeout=10s&namespace=" + namespace;
        LockStore store = own(new RedisLockProvider().open(LockUri.parse(uri)));
        for (int step = 0; step < 400; step++) {
            if (random.nextInt(8) >= line.size()) {
                claim(store, List.of(LockMode.values()).get(random.nextInt(4)), random.nextInt(4) > 0);
            } else {
                Entry entry = line.get(random.nextInt(line.size()));
                if (entry.counted && entry.mode.isExclusive() && random.nextInt(3) == 0) {
                    entry.mode = LockMode.READ;
                    entry.claim.downgrade().toCompletableFuture().get();
                } else {
                    line.remove(entry);
                    entry.claim.release().toCompletableFuture().get();
                }
            }
            compare(store);
        }
        for (Entry entry : line) {
            entry.claim.release().toCompletableFuture().get();
        }
        assertThat(RedisServer.shared().keys(key("*"))).isEmpty();
    }

    private void claim(LockStore store, LockMode mode, boolean queue) {
        Entry entry = new Entry(mode);
        line.add(entry);
        entry.claim = store.claim(new ClaimRequest("a", mode, mode == LockMode.PERMIT ? PERMITS : 0, queue), entry);
        if (!queue && holders() < line.size()) {
            line.remove(entry);
        }
    }

    private int holders() {
        int count = 0;
        for (Entry entry : line) {
            boolean blocked =
                    count > 0 && (entry.mode.isExclusive() || line.get(0).mode.isExclusive());
            if (!entry.counted && (blocked || (entry.mode == LockMode.PERMIT && count >= PERMITS))) {
                break;
            }
            count++;
        }
        return count;
    }

    private void compare(LockStore store) throws Exception {
        int holders = holders();
        LockStatus status = store.inspect("a").toCompletableFuture().get();
        assertThat(status.holders())
                .hasSize(holders)
                .allMatch(holder -> holder.exclusive() == line.get(0).mode.isExclusive());
        assertThat(status.waiting()).isEqualTo(line.size() - holders);
        assertThat(line.subList(holders, line.size())).noneMatch(entry -> entry.number.isDone());
        for (Entry entry : line.subList(0, holders)) {
            long number = entry.number.get(10, TimeUnit.SECONDS);
            if (!entry.counted && entry.mode.isExclusive()) {
                assertThat(number).isGreaterThan(highestNumber);
            }
            entry.counted = true;
            highestNumber = Math.max(highestNumber, number);
            assertThat(entry.claim.renew().toCompletableFuture().get()).isTrue();
        }
    }

    private static final class Entry implements ClaimListener {
        final CompletableFuture<Long> number = new CompletableFuture<>();
        LockMode mode;
        Claim claim;
        boolean counted;

        Entry(LockMode mode) {
            this.mode = mode;
        }

        @Override
        public void granted(long granted, long confirmedAt) {
            number.complete(granted);
        }

        @Override
        public void busy() {}

        @Override
        public void failed(Throwable cause) {
            number.completeExceptionally(cause);
        }

        @Override
        public void refused(Throwable cause) {
            failed(cause);
        }
    }
}
