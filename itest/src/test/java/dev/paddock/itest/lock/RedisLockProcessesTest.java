package dev.paddock.itest.lock;

class RedisLockProcessesTest extends LockProcesses {
    RedisLockProcessesTest() {
        super(new Store.Redis());
    }
}
