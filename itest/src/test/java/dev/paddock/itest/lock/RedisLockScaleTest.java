package dev.paddock.itest.lock;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import java.util.List;
import org.junit.jupiter.api.Test;

class RedisLockScaleTest extends LockScale {
    RedisLockScaleTest() {
        super(new Store.Redis());
    }

    @Test
    void aHeldLockTakesAboutAKilobyteOfHeap() {
        LockService locks = store.open(LONG_LEASE);
        long before = usedHeap();
        List<Lease> leases = holdAll(locks, 10_000);
        long each = (usedHeap() - before) / leases.size();
        assertThat(each).isLessThan(1_500);
    }
}
