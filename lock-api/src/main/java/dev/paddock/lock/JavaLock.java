package dev.paddock.lock;

import dev.paddock.lock.Patience.WhenBusy;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/** A distributed lock's scopes, as a {@link Lock}. */
record JavaLock(NamedLock target) implements Lock {
    private static final Duration FOREVER = Duration.ofNanos(Terms.FOREVER);

    @Override
    public void lock() {
        target.enterUninterruptibly(target.patience(FOREVER, WhenBusy.EXPLAIN));
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        target.enter(target.patience(FOREVER, WhenBusy.EXPLAIN));
    }

    @Override
    public boolean tryLock() {
        return target.enterUninterruptibly(target.patience(Duration.ZERO, WhenBusy.DECLINE));
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        // Lock's contract makes a negative time mean no wait.
        return target.enter(target.patience(Duration.ofNanos(Math.max(unit.toNanos(time), 0)), WhenBusy.DECLINE));
    }

    @Override
    public void unlock() {
        target.exit();
    }

    @Override
    public Condition newCondition() {
        throw new UnsupportedOperationException("A distributed lock has no conditions");
    }
}
