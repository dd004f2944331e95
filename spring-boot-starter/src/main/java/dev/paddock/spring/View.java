package dev.paddock.spring;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * How old the data may be that a thread's next query returns. A transaction counts as a snapshot from its beginning,
 * unless all that it has bound is known to read afresh: connections at READ COMMITTED, and empty persistence contexts.
 * A persistence context can also outlive transactions, as it does with Boot's open-in-view.
 */
final class View {
    /** Older than any ticket, so that nothing is stored. */
    static final Duration UNKNOWN = Duration.ofDays(365);

    private final @Nullable Long beganAt;
    private @Nullable Object askedHolder;
    private int isolation;

    private View(@Nullable Long beganAt) {
        this.beganAt = beganAt;
    }

    static View fromNow() {
        return new View(System.nanoTime());
    }

    static View ofUnknownAge() {
        return new View(null);
    }

    static Duration ageOutsideTransaction() {
        if (TransactionSynchronizationManager.isActualTransactionActive()) {
            // An after-completion callback still has the connection, where its first query opens another snapshot.
            return ofUnknownAge().age();
        }
        return oldest(resources()
                .filter(resource -> Libraries.JPA && PersistenceContexts.isOne(resource))
                .map(resource -> PersistenceContexts.age(resource, UNKNOWN)));
    }

    Duration age() {
        Duration snapshot = beganAt == null ? UNKNOWN : since(beganAt);
        boolean knowsIsolation = Libraries.JDBC && resources().anyMatch(Jdbc::isConnection);
        Duration ofResources = oldest(resources().map(resource -> age(resource, snapshot)));
        return knowsIsolation ? ofResources : oldest(Stream.of(ofResources, snapshot));
    }

    private Duration age(Object resource, Duration snapshot) {
        if (Libraries.JPA && PersistenceContexts.isOne(resource)) {
            return PersistenceContexts.age(resource, snapshot);
        }
        if (!Libraries.JDBC || !Jdbc.isConnection(resource)) {
            return snapshot;
        }
        if (!resource.equals(askedHolder)) { // Asking costs some drivers a round trip.
            isolation = Jdbc.isolation(resource);
            askedHolder = resource;
        }
        return switch (isolation) {
            case Connection.TRANSACTION_READ_COMMITTED -> Duration.ZERO;
            case Connection.TRANSACTION_READ_UNCOMMITTED -> UNKNOWN;
            default -> snapshot;
        };
    }

    static Duration since(long nanoTime) {
        return Duration.ofNanos(System.nanoTime() - nanoTime);
    }

    static Stream<Object> resources() {
        return TransactionSynchronizationManager.getResourceMap().values().stream();
    }

    private static Duration oldest(Stream<Duration> ages) {
        return ages.max(Comparator.naturalOrder()).orElse(Duration.ZERO);
    }

    private static final class Jdbc {
        static boolean isConnection(Object resource) {
            return resource instanceof ConnectionHolder holder && holder.getConnectionHandle() != null;
        }

        static int isolation(Object holder) {
            try {
                return ((ConnectionHolder) holder).getConnection().getTransactionIsolation();
            } catch (SQLException e) {
                return Connection.TRANSACTION_READ_UNCOMMITTED; // The loader will meet the same failure.
            }
        }
    }
}
