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
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.Ordered;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A thread's Spring transaction, with the cache changes and the locks that end with it. It ends before the
 * application's own after-completion callbacks run, so those see the changes finished.
 *
 * <p>A second manager's transaction leaves the connection of the one around it bound to the thread, so that any
 * statement may still run there. It is therefore a guest: its changes, loads and locks end with its host.
 */
final class SpringTransaction implements Transaction, TransactionSynchronization {
    private static final Logger LOG = LoggerFactory.getLogger(SpringTransaction.class);
    private static final ThreadLocal<@Nullable SpringTransaction> INNERMOST = new ThreadLocal<>();
    private static final ThreadLocal<Integer> ROLLBACKS = ThreadLocal.withInitial(() -> 0);

    private final View view;
    private final boolean readOnly = TransactionSynchronizationManager.isCurrentTransactionReadOnly();
    private final List<Consumer<Boolean>> callbacks = new ArrayList<>();
    private final Map<String, DistributedLock> locks = new LinkedHashMap<>();
    private final @Nullable SpringTransaction outer;

    /** Itself, unless it is a guest. */
    private final SpringTransaction host;

    /** The connections and sessions that it brought to the thread. */
    private final List<Object> resources;

    private boolean suspended;
    private boolean partlyRolledBack;
    private volatile boolean ended;

    private SpringTransaction(View view, @Nullable SpringTransaction outer) {
        this.view = view;
        this.outer = outer;
        SpringTransaction around = hostInReach(outer);
        host = around != null ? around : this;
        resources = View.resources()
                .filter(it -> it instanceof ResourceHolderSupport holder && holder.isSynchronizedWithTransaction())
                .filter(it -> outer == null || !outer.hasBrought(it))
                .toList();
    }

    /** Notes that the thread's transaction began just now. */
    static void begun() {
        track(View::fromNow);
    }

    static @Nullable SpringTransaction current() {
        // A transaction manager that is no bean reports no beginning.
        return hostInReach(track(View::ofUnknownAge));
    }

    static int rollbacks() {
        return ROLLBACKS.get();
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

    /** The thread's innermost transaction, which is followed from now on if it was not yet. */
    private static @Nullable SpringTransaction track(Supplier<View> view) {
        SpringTransaction innermost = INNERMOST.get();
        while (innermost != null && innermost.ended) {
            innermost = innermost.outer;
        }
        if ((innermost == null || innermost.suspended) && isOpen()) {
            innermost = new SpringTransaction(view.get(), innermost);
            TransactionSynchronizationManager.registerSynchronization(innermost);
            INNERMOST.set(innermost);
        }
        return innermost;
    }

    /** A transaction that its own manager has suspended, as for REQUIRES_NEW, is out of the thread's reach. */
    private static @Nullable SpringTransaction hostInReach(@Nullable SpringTransaction innermost) {
        for (SpringTransaction each = innermost; each != null; each = each.outer) {
            if (each.suspended ? View.resources().anyMatch(each.resources::contains) : isOpen()) {
                return each.host;
            }
        }
        return null;
    }

    private boolean hasBrought(Object resource) {
        return resources.contains(resource) || (outer != null && outer.hasBrought(resource));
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
        return readOnly && !suspended; // A guest may write.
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
        suspended = true;
    }

    @Override
    public void resume() {
        suspended = false;
    }

    @Override
    public void savepointRollback(Object savepoint) {
        host.partlyRolledBack = true;
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        host.requireLeases();
    }

    @Override
    public void afterCompletion(int status) {
        ended = true;
        if (equals(INNERMOST.get())) { // JTA may end it on another thread.
            INNERMOST.set(outer);
        }
        if (status != STATUS_COMMITTED && !readOnly) {
            ROLLBACKS.set(ROLLBACKS.get() + 1);
        }
        host.partlyRolledBack |= status != STATUS_COMMITTED;
        boolean committed = !partlyRolledBack;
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
