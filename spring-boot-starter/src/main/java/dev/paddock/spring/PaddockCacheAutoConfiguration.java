package dev.paddock.spring;

import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.LockService;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cache.CacheManager;
import org.springframework.cache.config.CacheManagementConfigUtils;
import org.springframework.cache.interceptor.BeanFactoryCacheOperationSourceAdvisor;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;
import tools.jackson.databind.json.JsonMapper;

/** The {@link RebuildCoordinator}, and a {@link PaddockCacheManager} in place of Boot's. */
@AutoConfiguration(
        after = PaddockLockAutoConfiguration.class,
        afterName = {
            "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration",
            // Advisors of equal order keep the order of their definitions, and changes belong inside the transaction.
            "org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration"
        },
        beforeName = "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration")
@ConditionalOnBooleanProperty(name = "paddock.cache.enabled", matchIfMissing = true)
public final class PaddockCacheAutoConfiguration {
    PaddockCacheAutoConfiguration() {}

    @Configuration(proxyBeanMethods = false)
    @Order(1)
    static class Coordinator {
        @Bean
        @ConditionalOnMissingBean
        @Conditional(CacheConditions.CacheWanted.class)
        RebuildCoordinator paddockCoordinator(
                LockService locks,
                PaddockProperties properties,
                ApplicationRedis redis,
                Environment environment,
                ObjectProvider<JsonMapper> mapper) {
            JsonMapper json = mapper.getIfUnique(JsonMapper::shared);
            RebuildCoordinator.Builder builder =
                    RebuildCoordinator.builder(locks).jsonMapper(Libraries.PAGES ? Pages.addTo(json) : json);
            return Coordinators.open(builder, properties, redis, environment);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Order(2)
    @ConditionalOnBean(RebuildCoordinator.class)
    @ConditionalOnMissingBean(CacheManager.class)
    @Conditional(CacheConditions.NoCacheType.class)
    static class Manager {
        @Bean
        PaddockCacheManager cacheManager(
                RebuildCoordinator coordinator,
                PaddockProperties properties,
                Environment environment,
                ObjectProvider<PaddockCacheCustomizer> customizers) {
            Binder binder = Binder.get(environment);
            PaddockCacheManager manager = new PaddockCacheManager(
                    coordinator, new CacheSettings(properties.cache(), binder), customizers::orderedStream);
            binder.bind("spring.cache.cache-names", Bindable.listOf(String.class))
                    .ifBound(names -> names.forEach(manager::getCache));
            return manager;
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        @ConditionalOnBean(name = CacheManagementConfigUtils.CACHE_ADVISOR_BEAN_NAME)
        static ChangeAdvisor paddockChangeAdvisor(
                BeanFactoryCacheOperationSourceAdvisor spring, ConfigurableListableBeanFactory beans) {
            // Advisors are made before the first proxy, so no call has met Spring's interceptor yet.
            var interceptor = new PaddockCacheInterceptor((CacheInterceptor) spring.getAdvice(), beans);
            spring.setAdvice(interceptor);
            if (spring.getOrder() == Ordered.LOWEST_PRECEDENCE) {
                spring.setOrder(Ordered.LOWEST_PRECEDENCE - 1);
            }
            return new ChangeAdvisor(spring, interceptor);
        }
    }

    @SuppressWarnings("serial")
    static final class ChangeAdvisor extends DefaultPointcutAdvisor implements SmartInitializingSingleton {
        private final PaddockCacheInterceptor interceptor;

        ChangeAdvisor(BeanFactoryCacheOperationSourceAdvisor spring, PaddockCacheInterceptor interceptor) {
            super(spring.getPointcut(), (MethodInterceptor) interceptor::change);
            this.interceptor = interceptor;
        }

        @Override
        public void afterSingletonsInstantiated() {
            interceptor.afterSingletonsInstantiated();
        }
    }
}
