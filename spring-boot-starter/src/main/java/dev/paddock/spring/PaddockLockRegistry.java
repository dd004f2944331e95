package dev.paddock.spring;

import dev.paddock.lock.LockService;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import org.springframework.integration.support.locks.LockRegistry;

/** Spring Integration's locks on a {@link LockService}. They are re-entrant together with {@link Locked}. */
public final class PaddockLockRegistry implements LockRegistry<Lock> {
    private final LockService locks;

    /** A registry whose keys are the service's lock names. */
    public PaddockLockRegistry(LockService locks) {
        this.locks = locks;
    }

    /** The lock for a key that is text, a number or a UUID. */
    @Override
    public Lock obtain(Object key) {
        if (key instanceof CharSequence || key instanceof Number || key instanceof UUID) {
            return locks.lock(key.toString()).asJavaLock();
        }
        throw new IllegalArgumentException("A lock key of " + key.getClass()
                + " may not read the same on every node: give text, a number or a UUID");
    }
}
