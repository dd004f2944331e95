package dev.paddock.spring;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.LockService;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** What one {@link Locked} annotation says, parsed and checked. */
final class LockedMethod {
    private static final Duration DEFAULT_WAIT = Duration.ofSeconds(10);

    final Duration maxWait;
    final boolean skipIfBusy;

    private final Class<?> returnType;
    private final LockName name;
    private final Locked.Mode mode;
    private final @Nullable Duration minHold;
    private final @Nullable Duration maxHold;

    private LockedMethod(Locked locked, Method method, Class<?> type, ConfigurableBeanFactory beans) {
        returnType = method.getReturnType();
        mode = locked.mode();
        skipIfBusy = locked.skipIfBusy();
        String text = resolve(locked.name(), beans);
        name = new LockName(
                text.isEmpty() ? ClassUtils.getQualifiedMethodName(method, type) : text,
                method,
                new BeanFactoryResolver(beans));
        maxWait = Objects.requireNonNullElse(
                duration("maxWait", locked.maxWait(), beans), skipIfBusy ? Duration.ZERO : DEFAULT_WAIT);
        minHold = duration("minHold", locked.minHold(), beans);
        maxHold = duration("maxHold", locked.maxHold(), beans);
        Assert.isTrue(
                minHold == null || maxHold == null || minHold.compareTo(maxHold) <= 0,
                "minHold is longer than maxHold");
        Assert.isTrue(
                (method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) == 0,
                "a private, static or final method cannot be intercepted: remove the modifier");
        Assert.isTrue(
                !skipIfBusy || !returnType.isPrimitive() || returnType == void.class,
                "a skipped call has no primitive to return: return void, a wrapper or an Optional");
        Assert.isTrue(
                !isPublisher(method),
                "a reactive method would do its work after the lock is released: use DistributedLock.acquireAsync");
    }

    static LockedMethod of(Locked locked, Method method, Class<?> type, ConfigurableBeanFactory beans) {
        try {
            return new LockedMethod(locked, method, ClassUtils.getUserClass(type), beans);
        } catch (RuntimeException e) {
            throw new IllegalStateException(
                    "@Locked on " + ClassUtils.getQualifiedMethodName(method) + " is wrong: " + e.getMessage(), e);
        }
    }

    DistributedLock lock(LockService locks, @Nullable Object target, @Nullable Object[] arguments) {
        String lockName = name.evaluate(target, arguments);
        DistributedLock lock =
                mode == Locked.Mode.READ ? locks.readWriteLock(lockName).readLock() : locks.lock(lockName);
        lock = maxHold == null ? lock : lock.withMaxHold(maxHold);
        return minHold == null ? lock : lock.withMinHold(minHold);
    }

    @Nullable
    Object skipped() {
        if (returnType == Optional.class) {
            return Optional.empty();
        }
        return returnType != Object.class && returnType.isAssignableFrom(CompletableFuture.class)
                ? CompletableFuture.completedFuture(null)
                : null;
    }

    private static boolean isPublisher(Method method) {
        Class<?> type = method.getReturnType();
        return KotlinDetector.isSuspendingFunction(method)
                || (!type.isAssignableFrom(CompletableFuture.class)
                        && ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null);
    }

    private static String resolve(String text, ConfigurableBeanFactory beans) {
        String resolved = Objects.toString(beans.resolveEmbeddedValue(text), "").strip();
        Assert.isTrue(!resolved.contains("${"), () -> "the property in " + text + " is not set");
        return resolved;
    }

    private static @Nullable Duration duration(String attribute, String text, ConfigurableBeanFactory beans) {
        String resolved = resolve(text, beans);
        if (resolved.isEmpty()) {
            return null;
        }
        try {
            Duration duration = DurationStyle.detectAndParse(resolved.replace(" ", ""));
            Assert.isTrue(!duration.isNegative(), "negative");
            return duration;
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    attribute + " is '" + resolved + "': give a duration such as 500ms or 10s", e);
        }
    }
}
