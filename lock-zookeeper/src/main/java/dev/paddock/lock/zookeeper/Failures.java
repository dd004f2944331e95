package dev.paddock.lock.zookeeper;

import dev.paddock.lock.LockException;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;

/** Sorts ZooKeeper's error codes into "unknown, try again" and "refused". */
final class Failures {
    private Failures() {}

    /** Whether a later request may succeed. A write that ends this way may or may not have been applied. */
    static boolean isTransient(Code code) {
        return switch (code) {
            case CONNECTIONLOSS,
                    SESSIONEXPIRED,
                    SESSIONMOVED,
                    UNKNOWNSESSION,
                    OPERATIONTIMEOUT,
                    REQUESTTIMEOUT,
                    THROTTLEDOP,
                    NOTREADONLY,
                    SYSTEMERROR -> true;
            default -> false;
        };
    }

    /** ZooKeeper's own exception for a transient code, else a {@link LockException} that names the fix. */
    static Exception of(Code code, String path) {
        return isTransient(code) ? KeeperException.create(code, path) : refusal(code, path);
    }

    static LockException refusal(Code code, String path) {
        String fix = switch (code) {
            case NOAUTH, AUTHFAILED, SESSIONCLOSEDREQUIRESASLAUTH ->
                "check the credentials, and that the ACLs there let them read, write, create and delete";
            case INVALIDACL -> "authenticate, or give an ACL that needs no identity";
            case NONODE -> "create the client's chroot first";
            case NOCHILDRENFOREPHEMERALS -> "an ephemeral node is in the way, so use another path";
            case QUOTAEXCEEDED -> "raise the quota there";
            default -> "see the server's log";
        };
        return new LockException(
                "ZooKeeper refused " + path + " with " + code + ": " + fix, KeeperException.create(code, path));
    }
}
