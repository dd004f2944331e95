package dev.paddock.spring;

import java.util.Objects;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.StringUtils;

/** When the cache's beans are made. */
final class CacheConditions {
    private CacheConditions() {}

    /** The application has not picked one of Boot's providers. */
    static final class NoCacheType extends SpringBootCondition {
        @Override
        public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return new ConditionOutcome(
                    !hasCacheType(context), "Paddock's manager needs spring.cache.type to be unset");
        }
    }

    /** Fails only for an application that just locks, on ZooKeeper or locally, and so may have no Redis. */
    static final class CacheWanted extends SpringBootCondition {
        @Override
        public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
            Environment environment = context.getEnvironment();
            ListableBeanFactory beans = Objects.requireNonNull(context.getBeanFactory());
            String locks = environment.getProperty("paddock.locks.uri");
            boolean wanted = (StringUtils.hasText(locks) ? LockServices.isRedis(locks) : Libraries.REDIS_LOCKS)
                    || ApplicationRedis.hasPropertiesUnder("paddock.cache", environment)
                    || ApplicationRedis.hasPropertiesUnder("paddock.binlog", environment)
                    || ApplicationRedis.hasPropertiesUnder(RedisTarget.PREFIX, environment)
                    || (Libraries.DATA_REDIS && ConnectionFactories.isDefined(beans))
                    || (has(beans, CacheAspectSupport.class)
                            && !has(beans, CacheManager.class)
                            && !hasCacheType(context));
            return new ConditionOutcome(
                    wanted, "Paddock's coordinator needs a Redis, paddock.cache.* or @EnableCaching");
        }
    }

    static boolean has(ListableBeanFactory beans, Class<?> type) {
        return beans.getBeanNamesForType(type, true, false).length > 0;
    }

    private static boolean hasCacheType(ConditionContext context) {
        return StringUtils.hasText(context.getEnvironment().getProperty("spring.cache.type"));
    }
}
