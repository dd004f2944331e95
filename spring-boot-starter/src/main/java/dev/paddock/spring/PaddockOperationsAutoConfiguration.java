package dev.paddock.spring;

import dev.paddock.cache.CacheHealth;
import dev.paddock.cache.CacheMetrics;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.LockException;
import dev.paddock.lock.LockMetrics;
import dev.paddock.lock.LockService;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Health indicators and meters, where Boot's health module and Micrometer are on the class path. */
@AutoConfiguration(after = {PaddockLockAutoConfiguration.class, PaddockCacheAutoConfiguration.class})
public final class PaddockOperationsAutoConfiguration {
    PaddockOperationsAutoConfiguration() {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HealthIndicator.class)
    static class WithHealth {
        @Bean
        @ConditionalOnSingleCandidate(LockService.class)
        @ConditionalOnEnabledHealthIndicator("paddock")
        @ConditionalOnMissingBean(name = "paddockLocksHealthIndicator")
        HealthIndicator paddockLocksHealthIndicator(LockService locks) {
            return () -> {
                try {
                    locks.inspect("paddock:health");
                    return Health.up().build();
                } catch (LockException | IllegalStateException e) {
                    return Health.down(e).build();
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                    return Health.unknown().build();
                }
            };
        }

        @Bean
        @ConditionalOnSingleCandidate(RebuildCoordinator.class)
        @ConditionalOnEnabledHealthIndicator("paddock")
        @ConditionalOnMissingBean(name = "paddockCacheHealthIndicator")
        HealthIndicator paddockCacheHealthIndicator(RebuildCoordinator coordinator) {
            return () -> {
                CacheHealth health = coordinator.health();
                return Health.status(health.isHealthy() ? Status.UP : Status.DOWN)
                        .withDetail("redisAvailable", health.redisAvailable())
                        .withDetail("locksAvailable", health.locksAvailable())
                        .withDetail("nearCachesLeased", health.nearCachesLeased())
                        .withDetail("retryBacklog", health.retryBacklog())
                        .withDetail("activeLoads", health.activeLoads())
                        .build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterBinder.class)
    static class WithMeters {
        @Bean
        @ConditionalOnMissingBean
        @ConditionalOnSingleCandidate(LockService.class)
        LockMetrics paddockLockMetrics(LockService locks) {
            return new LockMetrics(locks);
        }

        @Bean
        @ConditionalOnMissingBean
        @ConditionalOnSingleCandidate(RebuildCoordinator.class)
        CacheMetrics paddockCacheMetrics(RebuildCoordinator coordinator) {
            return new CacheMetrics(coordinator);
        }
    }
}
