package dev.paddock.spring;

import dev.paddock.lock.LockService;
import org.springframework.aop.Advisor;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.integration.support.locks.LockRegistry;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.util.Assert;

/** The {@link LockService}, {@link Locked}, and the hooks into transactions. */
@AutoConfiguration(afterName = "org.springframework.boot.autoconfigure.aop.AopAutoConfiguration")
@EnableConfigurationProperties(PaddockProperties.class)
@Import(PaddockLockAutoConfiguration.Proxies.class)
public final class PaddockLockAutoConfiguration {
    /** Outside caching and transactions, which come last by default, and inside security. */
    private static final int LOCKED_ORDER = Ordered.LOWEST_PRECEDENCE - 100;

    PaddockLockAutoConfiguration(PaddockProperties properties) {
        // Either would otherwise be ignored, and rows would stay cached.
        PaddockProperties.Binlog binlog = properties.binlog();
        Assert.state(binlog.uri() != null || binlog.tables().isEmpty(), "paddock.binlog.uri is missing");
        Assert.state(
                binlog.uri() == null || Libraries.BINLOG,
                "paddock.binlog.uri needs the dependency dev.paddock:paddock-cache-binlog");
    }

    @Bean
    ApplicationRedis paddockApplicationRedis(ListableBeanFactory beans, Environment environment) {
        return new ApplicationRedis(beans, environment);
    }

    @Bean
    @ConditionalOnMissingBean
    LockService paddockLockService(PaddockProperties properties, ApplicationRedis redis, BeanFactory beans) {
        return LockServices.open(properties, redis, beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockedInterceptor paddockLockedInterceptor(ConfigurableListableBeanFactory beans) {
        return new LockedInterceptor(beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Advisor paddockLockedAdvisor(LockedInterceptor interceptor) {
        var advisor = new DefaultPointcutAdvisor(new AnnotationMatchingPointcut(null, Locked.class, true), interceptor);
        advisor.setOrder(LOCKED_ORDER);
        return advisor;
    }

    static final class Proxies implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(PlatformTransactionManager.class)
    static class WithTransactions {
        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static TransactionHooks paddockTransactionHooks() {
            return new TransactionHooks();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(LockRegistry.class)
    static class WithIntegration {
        @Bean
        @ConditionalOnMissingBean(LockRegistry.class)
        PaddockLockRegistry paddockLockRegistry(LockService locks) {
            return new PaddockLockRegistry(locks);
        }
    }
}
