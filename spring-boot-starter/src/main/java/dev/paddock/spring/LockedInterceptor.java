package dev.paddock.spring;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.LockException;
import dev.paddock.lock.LockService;
import dev.paddock.lock.LockTimeoutException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodClassKey;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.function.SingletonSupplier;

/** Runs {@link Locked} methods, and checks all their annotations at start. */
final class LockedInterceptor implements MethodInterceptor, SmartInitializingSingleton {
    private static final Logger LOG = LoggerFactory.getLogger(LockedInterceptor.class);

    private final ConfigurableListableBeanFactory beans;
    private final Supplier<LockService> locks;
    private final Map<MethodClassKey, LockedMethod> methods = new ConcurrentHashMap<>();

    LockedInterceptor(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        locks = SingletonSupplier.of(() -> beans.getBean(LockService.class));
    }

    @Override
    public void afterSingletonsInstantiated() {
        BeanMethods.visit(
                beans,
                LockService.class,
                type -> AnnotationUtils.isCandidateClass(type, Locked.class),
                (method, type) -> {
                    Locked locked = AnnotatedElementUtils.findMergedAnnotation(method, Locked.class);
                    if (locked != null) {
                        LockedMethod.of(locked, method, type, beans);
                    }
                    return locked != null;
                });
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        LockedMethod method = describe(invocation);
        DistributedLock lock = method.lock(locks.get(), invocation.getThis(), invocation.getArguments());
        try {
            return lock.withLock(method.maxWait, lease -> Optional.ofNullable(proceed(invocation, lock)))
                    .orElse(null);
        } catch (Thrown thrown) {
            Throwable failure = Objects.requireNonNull(thrown.getCause());
            for (Throwable loss : thrown.getSuppressed()) {
                failure.addSuppressed(loss);
            }
            throw failure;
        } catch (LockTimeoutException busy) {
            if (!method.skipIfBusy) {
                throw busy;
            }
            LOG.debug("Skipped {}: {}", invocation.getMethod().getName(), busy.getMessage());
            return method.skipped();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockException("Interrupted while waiting for lock '" + lock.name() + "'", e);
        }
    }

    private static @Nullable Object proceed(MethodInvocation invocation, DistributedLock lock) throws Thrown {
        HeldLock held = HeldLock.enter(lock);
        try {
            if (Libraries.TRANSACTIONS) {
                SpringTransaction.holdUntilEnd(lock);
            }
            Object result = invocation.proceed();
            awaitIfFuture(result);
            return result;
        } catch (Throwable failure) {
            throw new Thrown(failure);
        } finally {
            held.exit();
        }
    }

    private static void awaitIfFuture(@Nullable Object result) {
        Object pending = result instanceof CompletionStage<?> stage ? stage.toCompletableFuture() : result;
        try {
            if (pending instanceof Future<?> future) {
                future.get();
            }
        } catch (ExecutionException | CancellationException e) {
            // The caller finds the failure in the future.
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockException("Interrupted while a @Locked method's future was still running", e);
        }
    }

    private LockedMethod describe(MethodInvocation invocation) {
        Class<?> type = AopUtils.getTargetClass(Objects.requireNonNull(invocation.getThis()));
        return methods.computeIfAbsent(new MethodClassKey(invocation.getMethod(), type), key -> {
            Method method = AopUtils.getMostSpecificMethod(invocation.getMethod(), type);
            Locked locked = AnnotatedElementUtils.findMergedAnnotation(method, Locked.class);
            return LockedMethod.of(Objects.requireNonNull(locked), method, type, beans);
        });
    }

    /** Keeps what the method threw, such as another lock's timeout, apart from this lock's own outcomes. */
    private static final class Thrown extends Exception {
        private static final long serialVersionUID = 1L;

        Thrown(Throwable cause) {
            super(null, cause, true, false);
        }
    }
}
