package dev.paddock.itest.lock;

class ZooKeeperLockProcessesTest extends LockProcesses {
    ZooKeeperLockProcessesTest() {
        super(new Store.ZooKeeper());
    }
}
