package dev.paddock.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Runs a bean's method under a distributed lock, re-entrantly per thread. {@link CurrentLease} gives it its lease.
 *
 * <p>The lock is taken before the method's transaction begins. Inside an outer transaction it is held until that ends.
 * A transaction whose lease was lost is rolled back with {@link dev.paddock.lock.LeaseLostException}. If the method
 * returns a future, the call keeps the lock and waits until that is done.
 *
 * <p>Durations are written as in Boot's properties, such as {@code 500ms}, and may be {@code ${placeholders}}.
 */
@Documented
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface Locked {
    /** The same as {@link #name}. */
    @AliasFor("name")
    String value() default "";

    /**
     * The lock's name: SpEL over the arguments ({@code "'stock:' + #id"}), a template ({@code "stock:#{#id}"}) or plain
     * text. Default: the names of the class and the method.
     */
    @AliasFor("value")
    String name() default "";

    /** How long to wait for a busy lock. Default: 10 s, or no time with {@link #skipIfBusy}. */
    String maxWait() default "";

    /** Whether other readers may run at the same time. */
    Mode mode() default Mode.WRITE;

    /**
     * Whether a busy lock skips the call, which then returns null, an empty {@code Optional} or a future of null.
     * Otherwise it throws {@link dev.paddock.lock.LockTimeoutException}. A store that is down always throws.
     */
    boolean skipIfBusy() default false;

    /** Keeps others out for at least this long, so that a quick job does not run again on a node with a late clock. */
    String minHold() default "";

    /** Gives the lock up, as lost, after this long. Default: never. */
    String maxHold() default "";

    /** How a lock is held. */
    enum Mode {
        /** Shared with other readers. */
        READ,
        /** Alone. */
        WRITE
    }
}
