package dev.paddock.spring;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.cache.binlog.BinlogFollower;
import dev.paddock.cache.binlog.BinlogMetrics;
import dev.paddock.cache.binlog.ChangeInvalidator;
import dev.paddock.cache.binlog.FollowerHealth;
import dev.paddock.spring.PaddockProperties.Binlog.Table;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** A {@link BinlogFollower} for {@code paddock.binlog.*}, with its health indicator and meters. */
@AutoConfiguration(after = PaddockCacheAutoConfiguration.class)
@ConditionalOnClass(BinlogFollower.class)
@ConditionalOnProperty("paddock.binlog.uri")
public final class PaddockBinlogAutoConfiguration {
    PaddockBinlogAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean({ChangeInvalidator.class, BinlogFollower.class})
    ChangeInvalidator paddockChangeInvalidator(
            PaddockProperties properties,
            ObjectProvider<GuardedCache<?, ?>> direct,
            ConfigurableListableBeanFactory beans) {
        List<Table> tables = properties.binlog().tables();
        Assert.state(!tables.isEmpty(), "paddock.binlog.tables is missing: give each a table, a column and a cache");
        ChangeInvalidator.Builder builder = ChangeInvalidator.builder();
        for (int i = 0; i < tables.size(); i++) {
            Table mapping = tables.get(i);
            String property = "paddock.binlog.tables[" + i + "]";
            String table = required(property + ".table", mapping.table());
            String column = required(property + ".column", mapping.column());
            String name = required(property + ".cache", mapping.cache());
            Setting.opening(
                    property,
                    () -> direct.stream()
                            .filter(cache -> cache.name().equals(name))
                            .findFirst()
                            .map(cache -> builder.column(table, column, cache))
                            .orElseGet(() -> {
                                Class<?> keyType = mapping.keyType() != null ? mapping.keyType() : keyType(name, beans);
                                var cache = (PaddockCache)
                                        beans.getBean(PaddockCacheManager.class).getCache(name);
                                return builder.column(table, column, cache.getNativeCache(), keyType);
                            }));
        }
        return builder.build();
    }

    @Bean
    @ConditionalOnMissingBean
    @DependsOnDatabaseInitialization
    BinlogFollower paddockBinlogFollower(
            PaddockProperties properties, ChangeInvalidator changes, RebuildCoordinator coordinator) {
        String uri = required("paddock.binlog.uri", properties.binlog().uri());
        return Setting.opening("the log at paddock.binlog.uri", () -> BinlogFollower.start(uri, changes, coordinator));
    }

    private static String required(String property, @Nullable String value) {
        Assert.state(StringUtils.hasText(value), property + " is missing");
        return value.strip();
    }

    /** A key of the wrong type would invalidate nothing, so it is taken from the methods, never guessed. */
    private static Class<?> keyType(String cache, ConfigurableListableBeanFactory beans) {
        CacheOperationSource source = new AnnotationCacheOperationSource(false);
        Set<Class<?>> types = new HashSet<>();
        BeanMethods.visit(beans, PaddockCacheManager.class, source::isCandidateClass, (method, type) -> {
            Objects.requireNonNullElse(source.getCacheOperations(method, type), List.<CacheOperation>of()).stream()
                    .filter(it -> it instanceof CacheableOperation
                            && it.getCacheNames().contains(cache))
                    .forEach(operation -> types.add(keyType(operation, method, type)));
            return false;
        });
        Assert.state(
                types.size() == 1 && !types.contains(Object.class),
                "no @Cacheable method of cache '" + cache + "' shows the one type of its keys: correct the cache's"
                        + " name, or set key-type to a class such as java.lang.Long");
        return types.iterator().next();
    }

    private static Class<?> keyType(CacheOperation operation, Method method, Class<?> type) {
        boolean keyIsParameter = method.getParameterCount() == 1
                && operation.getKeyGenerator().isEmpty()
                && operation.getKey().strip().matches("(#\\w+)?");
        return keyIsParameter
                ? ClassUtils.resolvePrimitiveIfNecessary(
                        ResolvableType.forMethodParameter(method, 0, type).toClass())
                : Object.class;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HealthIndicator.class)
    static class WithHealth {
        @Bean
        @ConditionalOnEnabledHealthIndicator("paddock")
        @ConditionalOnMissingBean(name = "paddockBinlogHealthIndicator")
        HealthIndicator paddockBinlogHealthIndicator(BinlogFollower follower) {
            return () -> {
                FollowerHealth health = follower.health();
                return Health.status(health.isHealthy() ? Status.UP : Status.DOWN)
                        .withDetail("leading", health.leading())
                        .withDetail("lag", health.lag().toString())
                        .withDetail("position", health.file() + ":" + health.position())
                        .withDetail("problem", health.problem())
                        .build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterBinder.class)
    static class WithMeters {
        @Bean
        @ConditionalOnMissingBean
        BinlogMetrics paddockBinlogMetrics(BinlogFollower follower) {
            return new BinlogMetrics(follower);
        }
    }
}
