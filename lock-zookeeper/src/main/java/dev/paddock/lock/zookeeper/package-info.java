/**
 * Locks on ZooKeeper. Open a {@code zookeeper://} URI with {@link dev.paddock.lock.LockService#open}, or use {@link
 * dev.paddock.lock.zookeeper.ZooKeeperLocks} with the application's own Curator client.
 */
@NullMarked
package dev.paddock.lock.zookeeper;

import org.jspecify.annotations.NullMarked;
