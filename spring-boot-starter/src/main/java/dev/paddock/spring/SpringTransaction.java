package dev.paddock.spring;

import dev.paddock.cache.spi.Transaction;
import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.LeaseLostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.Ordered;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A thread's Spring transaction, with the cache changes and the locks that end with it. It ends before the
 * application's own after-completion callbacks run, so those see the changes finished.
 */
final class SpringTransaction implements Transaction, TransactionSynchronization {
    private static final Logger LOG = LoggerFactory.getLogger(SpringTransaction.class);
    private static final ThreadLocal<@Nullable SpringTransaction> CURRENT = new ThreadLocal<>();

    private final View view;
    private final boolean readOnly = TransactionSynchronizationManager.isCurrentTransactionReadOnly();
    private final List<Consumer<Boolean>> callbacks = new ArrayList<>();
    private final Map<String, DistributedLock> locks = new LinkedHashMap<>();
    private boolean partlyRolledBack;
    private volatile boolean ended;

    private SpringTransaction(View view) {
        this.view = view;
    }

    /** Notes that the thread's transaction began just now. */
    static void begun() {
        if (isOpen() && tracked() == null) {
            track(View.fromNow());
        }
    }

    static @Nullable SpringTransaction current() {
        if (!isOpen()) {
            return null;
        }
        SpringTransaction tracked = tracked();
        // A transaction manager that is no bean reports no beginning.
        return tracked != null ? tracked : track(View.ofUnknownAge());
    }

    /** Enters a lock that the thread holds once more, and leaves it when the thread's transaction ends. */
    @SuppressWarnings("LockNotBeforeTry") // Released in afterCompletion.
    static void holdUntilEnd(DistributedLock lock) {
        SpringTransaction transaction = current();
        // A name is held in at most two modes, and the first covers the second.
        if (transaction != null && !transaction.locks.containsKey(lock.name())) {
            lock.asJavaLock().lock();
            transaction.locks.put(lock.name(), lock);
        }
    }

    private static boolean isOpen() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive();
    }

    private static @Nullable SpringTransaction tracked() {
        SpringTransaction transaction = CURRENT.get();
        return transaction == null || transaction.ended ? null : transaction;
    }

    private static SpringTransaction track(View view) {
        SpringTransaction transaction = new SpringTransaction(view);
        TransactionSynchronizationManager.registerSynchronization(transaction);
        CURRENT.set(transaction);
        return transaction;
    }

    boolean isUnderLock() {
        return !locks.isEmpty() || HeldLock.current() != null;
    }

    /** Throws if a lease was lost: one held until the end, or one of a method around the transaction. */
    void requireLeases() {
        locks.values().forEach(HeldLock::requireValid);
        for (HeldLock held = HeldLock.current(); held != null; held = held.outer()) {
            HeldLock.requireValid(held.lock());
        }
    }

    @Override
    public Duration viewAge() {
        return view.age();
    }

    @Override
    public boolean isReadOnly() {
        return readOnly;
    }

    @Override
    public void afterCompletion(Consumer<Boolean> callback) {
        callbacks.add(callback);
    }

    @Override
    public int getOrder() {
        return Ordered.HIGHEST_PRECEDENCE;
    }

    @Override
    public void suspend() {
        CURRENT.remove();
    }

    @Override
    public void resume() {
        CURRENT.set(this);
    }

    @Override
    public void savepointRollback(Object savepoint) {
        partlyRolledBack = true;
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        requireLeases();
    }

    @Override
    public void afterCompletion(int status) {
        ended = true;
        CURRENT.remove();
        boolean committed = status == STATUS_COMMITTED && !partlyRolledBack;
        try {
            callbacks.forEach(callback -> callback.accept(committed));
        } finally {
            locks.values().forEach(lock -> release(lock, status == STATUS_COMMITTED));
        }
    }

    private static void release(DistributedLock lock, boolean committed) {
        try {
            lock.asJavaLock().unlock();
        } catch (LeaseLostException e) {
            if (committed) {
                LOG.warn("The lease of lock '{}' was lost while its transaction committed", lock.name(), e);
            }
        }
    }
}
