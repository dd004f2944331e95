package dev.paddock.spring;

import jakarta.persistence.EntityManager;
import java.time.Duration;
import java.util.function.Consumer;
import org.hibernate.Session;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;
import org.springframework.orm.jpa.EntityManagerHolder;

/** A JPA persistence context answers with the entities it already has, so it is a view as old as itself. */
final class PersistenceContexts {
    private static final String OPENED_AT = "dev.paddock.openedAt";

    private PersistenceContexts() {}

    /** If the bean is a factory of entity managers, makes each of them note when it was opened. */
    @SuppressWarnings("unchecked")
    static void stampThoseOf(Object bean) {
        if (bean instanceof AbstractEntityManagerFactoryBean factory) {
            Consumer<EntityManager> stamp = manager -> manager.setProperty(OPENED_AT, System.nanoTime());
            // There is no getter, and the application's own initializer must not be lost.
            Object own = new DirectFieldAccessor(factory).getPropertyValue("entityManagerInitializer");
            factory.setEntityManagerInitializer(own == null ? stamp : stamp.andThen((Consumer<EntityManager>) own));
        }
    }

    static boolean isOne(Object resource) {
        return resource instanceof EntityManagerHolder;
    }

    static Duration age(Object holder, Duration unstamped) {
        EntityManager manager = ((EntityManagerHolder) holder).getEntityManager();
        if (Libraries.HIBERNATE && Hibernate.isEmpty(manager)) {
            return Duration.ZERO;
        }
        return manager.getProperties().get(OPENED_AT) instanceof Long openedAt ? View.since(openedAt) : unstamped;
    }

    private static final class Hibernate {
        static boolean isEmpty(EntityManager manager) {
            return manager.getDelegate() instanceof Session session
                    && session.getStatistics().getEntityCount() == 0;
        }
    }
}
