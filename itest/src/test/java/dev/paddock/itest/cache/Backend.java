package dev.paddock.itest.cache;

/** Where a test's locks and entries live. */
enum Backend {
    /** Both in Redis. */
    REDIS,
    /** Locks in ZooKeeper, entries in Redis. */
    ZOOKEEPER,
    /** Both in this process. */
    LOCAL
}
