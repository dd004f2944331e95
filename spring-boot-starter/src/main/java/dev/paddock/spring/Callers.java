package dev.paddock.spring;

/** The calling thread's transaction, for code that must also run without spring-tx. */
final class Callers {
    private Callers() {}

    static boolean inTransaction() {
        return Libraries.TRANSACTIONS && SpringTransaction.current() != null;
    }

    /** Runs the step when the thread's transaction has ended, if there is one. The step must not throw. */
    static void afterTransaction(Runnable step) {
        SpringTransaction transaction = Libraries.TRANSACTIONS ? SpringTransaction.current() : null;
        if (transaction != null) {
            transaction.afterCompletion(committed -> step.run());
        }
    }

    /** How many writable transactions this thread has rolled back. */
    static int rollbacks() {
        return Libraries.TRANSACTIONS ? SpringTransaction.rollbacks() : 0;
    }

    static boolean inReadOnlyTransaction() {
        SpringTransaction transaction = Libraries.TRANSACTIONS ? SpringTransaction.current() : null;
        return transaction != null && transaction.isReadOnly();
    }
}
