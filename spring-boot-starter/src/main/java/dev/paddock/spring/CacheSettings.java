package dev.paddock.spring;

import dev.paddock.cache.CacheBuilder;
import dev.paddock.spring.PaddockProperties.Cache.Settings;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.util.Assert;

/** Applies to a builder a cache's own properties, else the defaults, else what Spring's Redis cache was told. */
final class CacheSettings {
    private static final String SPRING_TTL = "spring.cache.redis.time-to-live";
    private static final String SPRING_NULLS = "spring.cache.redis.cache-null-values";

    private final PaddockProperties.Cache properties;
    private final Map<String, String> byRelaxedName = new HashMap<>();
    private final Setting<Duration> springTtl;
    private final Setting<Duration> springAbsentTtl;

    CacheSettings(PaddockProperties.Cache properties, Binder binder) {
        this.properties = properties;
        properties.caches().keySet().forEach(name -> byRelaxedName.putIfAbsent(relaxed(name), name));
        springTtl = new Setting<>(
                SPRING_TTL, binder.bind(SPRING_TTL, Duration.class).orElse(null));
        boolean nulls = binder.bind(SPRING_NULLS, Boolean.class).orElseGet(() -> true);
        springAbsentTtl = new Setting<>(SPRING_NULLS, nulls ? null : Duration.ZERO);
    }

    Set<String> names() {
        return properties.caches().keySet();
    }

    /** Gives the builder every setting, the required TTL included. */
    void apply(String cache, CacheBuilder<?, ?> builder) {
        Assert.state(
                find(cache, "ttl", Settings::ttl).or(springTtl).value() != null,
                () -> "Cache '" + cache + "' has no TTL: set paddock.cache.defaults.ttl or paddock.cache.caches."
                        + cache + ".ttl");
        applyThoseSet(cache, builder);
    }

    void applyThoseSet(String cache, CacheBuilder<?, ?> builder) {
        find(cache, "ttl", Settings::ttl).or(springTtl).to(builder::ttl);
        find(cache, "absent-ttl", Settings::absentTtl).or(springAbsentTtl).to(builder::absentTtl);
        find(cache, "ttl-jitter", Settings::ttlJitter).to(builder::ttlJitter);
        find(cache, "near-cache", Settings::nearCache).to(entries -> {
            if (entries != 0 && isOn(cache, Settings::eventualNearCache)) {
                builder.eventualNearCache(entries);
            } else if (entries != 0) {
                builder.nearCache(entries);
            }
        });
        find(cache, "max-wait", Settings::maxWait).to(builder::maxWait);
        find(cache, "load-timeout", Settings::loadTimeout).to(builder::loadTimeout);
        find(cache, "max-batch-size", Settings::maxBatchSize).to(builder::maxBatchSize);
        find(cache, "stale-while-refresh", Settings::staleWhileRefresh).to(builder::staleWhileRefresh);
        find(cache, "stale-if-error", Settings::staleIfError).to(builder::staleIfError);
        find(cache, "source-lag", Settings::sourceLag).to(builder::sourceLag);
        find(cache, "lock-wait", Settings::lockWait).to(builder::lockWait);
        find(cache, "max-value-bytes", Settings::maxValueBytes)
                .to(size -> builder.maxValueBytes(Math.toIntExact(size.toBytes())));
        if (isOn(cache, Settings::earlyRefresh)) {
            builder.earlyRefresh();
            find(cache, "early-refresh-eagerness", Settings::earlyRefreshEagerness)
                    .to(builder::earlyRefresh);
        }
        if (isOn(cache, Settings::shareValues)) {
            builder.shareValues();
        }
        if (isOn(cache, Settings::neverExpire)) {
            builder.neverExpire(key -> true);
        }
        if (isOn(cache, Settings::strictLocking)) {
            builder.strictLocking();
        }
        if (isOn(cache, Settings::writeDuringOutage)) {
            builder.writeDuringOutage();
        }
    }

    private boolean isOn(String cache, Function<Settings, @Nullable Boolean> getter) {
        return Objects.requireNonNullElse(find(cache, "", getter).value(), false);
    }

    private <T> Setting<T> find(String cache, String property, Function<Settings, @Nullable T> getter) {
        String name = properties.caches().containsKey(cache) ? cache : byRelaxedName.get(relaxed(cache));
        Settings own = name == null ? null : properties.caches().get(name);
        return new Setting<T>("paddock.cache.caches." + name + "." + property, own == null ? null : getter.apply(own))
                .or(new Setting<>("paddock.cache.defaults." + property, getter.apply(properties.defaults())));
    }

    /** An environment variable cannot spell {@code userProfiles} or {@code user-profiles}. */
    private static String relaxed(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[-_]", "");
    }
}
