package dev.paddock.itest.lock;

class RedisLockFaultsTest extends LockFaults {
    RedisLockFaultsTest() {
        super(new Store.Redis());
    }
}
