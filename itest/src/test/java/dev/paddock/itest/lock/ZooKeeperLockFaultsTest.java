package dev.paddock.itest.lock;

class ZooKeeperLockFaultsTest extends LockFaults {
    ZooKeeperLockFaultsTest() {
        super(new Store.ZooKeeper());
    }
}
