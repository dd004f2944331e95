package dev.paddock.itest.lock;

class ZooKeeperLockScaleTest extends LockScale {
    ZooKeeperLockScaleTest() {
        super(new Store.ZooKeeper());
    }
}
