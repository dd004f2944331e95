package dev.paddock.spring;

import dev.paddock.cache.spi.Transaction;
import dev.paddock.cache.spi.Transactions;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;

/** Listens to every transaction manager and entity manager factory, Boot's and the application's own. */
final class TransactionHooks implements BeanPostProcessor, PriorityOrdered {
    /** The calling thread's transaction, for a coordinator. */
    static final Transactions TRANSACTIONS = new Transactions() {
        @Override
        public @Nullable Transaction current() {
            return SpringTransaction.current();
        }

        @Override
        public Duration viewAge() {
            return View.ageOutsideTransaction();
        }
    };

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractPlatformTransactionManager manager) {
            manager.addListener(new Listener());
        } else if (Libraries.JPA) {
            PersistenceContexts.stampThoseOf(bean);
        }
        return bean;
    }

    private static final class Listener implements TransactionExecutionListener {
        @Override
        public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
            if (failure == null && execution.isNewTransaction()) {
                SpringTransaction.begun();
            }
        }

        /** The last moment before the commit. JPA would flush later still, and can wait long for row locks there. */
        @Override
        public void beforeCommit(TransactionExecution execution) {
            SpringTransaction transaction = SpringTransaction.current();
            if (transaction != null && transaction.isUnderLock() && execution.isNewTransaction()) {
                if (!execution.isReadOnly()
                        && !execution.isRollbackOnly()
                        && execution instanceof TransactionStatus status) {
                    status.flush();
                }
                transaction.requireLeases();
            }
        }
    }
}
