package dev.paddock.itest.lock;

import dev.paddock.lock.contract.LockContract;
import java.time.Duration;
import java.util.Collection;

class RedisLockContractTest extends LockContract {
    private final Store store = new Store.Redis();

    @Override
    protected String uri(Duration lease) {
        return store.uri(lease);
    }

    @Override
    protected Collection<String> leftovers() {
        return store.leftovers();
    }
}
