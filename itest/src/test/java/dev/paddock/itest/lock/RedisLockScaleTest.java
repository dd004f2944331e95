package dev.paddock.itest.lock;

class RedisLockScaleTest extends LockScale {
    RedisLockScaleTest() {
        super(new Store.Redis());
    }
}
