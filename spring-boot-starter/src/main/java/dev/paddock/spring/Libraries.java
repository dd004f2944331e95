package dev.paddock.spring;

import org.springframework.util.ClassUtils;

/** Which optional libraries are there. Code that uses one sits in a class of its own, behind its flag. */
final class Libraries {
    static final boolean TRANSACTIONS = has("org.springframework.transaction.PlatformTransactionManager");
    static final boolean JDBC = has("org.springframework.jdbc.datasource.ConnectionHolder");
    static final boolean JPA =
            has("org.springframework.orm.jpa.EntityManagerHolder") && has("jakarta.persistence.EntityManager");
    static final boolean HIBERNATE = has("org.hibernate.Session");
    static final boolean REACTOR = has("reactor.core.publisher.Mono");
    static final boolean PAGES = has("org.springframework.data.domain.Page");
    static final boolean DATA_REDIS = has("org.springframework.data.redis.connection.RedisConnectionFactory");
    static final boolean REDIS_LOCKS = has("dev.paddock.lock.redis.RedisLocks");
    static final boolean ZOOKEEPER_LOCKS = has("dev.paddock.lock.zookeeper.ZooKeeperLocks");
    static final boolean BINLOG = has("dev.paddock.cache.binlog.BinlogFollower");

    private Libraries() {}

    private static boolean has(String type) {
        return ClassUtils.isPresent(type, Libraries.class.getClassLoader());
    }
}
