package dev.paddock.lock.zookeeper;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;

/** Where sessions and ACLs come from: a URI, or the application's Curator client. */
interface Connector {
    /** The hosts, and the chroot if there is one. */
    String connectString();

    /** A handle that may still be connecting. Does not wait for the network. */
    ZooKeeper connect() throws Exception;

    /** The ACL for a new node. */
    List<ACL> acl(String path);

    /** A tally for the bytes that a new {@link Session} holds, shared by all that use the same ZooKeeper session. */
    AtomicLong ephemeralBytes();

    /** Whether each handle is a new session, which the store must close. Otherwise all are the application's one. */
    boolean ownsSessions();

    /** Whether {@link #connect} will never work again. */
    boolean isClosed();
}
