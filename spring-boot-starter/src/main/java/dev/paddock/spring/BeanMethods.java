package dev.paddock.spring;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds annotated methods at start. */
final class BeanMethods {
    private BeanMethods() {}

    /**
     * Shows the methods of every candidate bean to {@code uses}. A bean for which it answers true comes to depend on
     * the service, so that it is destroyed first and can use its annotations to the last.
     */
    static void visit(
            ConfigurableListableBeanFactory beans,
            Class<?> service,
            Predicate<Class<?>> candidate,
            BiPredicate<Method, Class<?>> uses) {
        String[] services = beans.getBeanNamesForType(service, true, false);
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> found = beans.getBeanDefinition(name).isAbstract()
                    ? null
                    : AutoProxyUtils.determineTargetClass(beans, name);
            if (found == null) {
                continue;
            }
            // A repository is a JDK proxy: its annotations are on its interfaces.
            List<Class<?>> types = Proxy.isProxyClass(found)
                    ? List.of(found.getInterfaces())
                    : List.of(ClassUtils.getUserClass(found));
            for (Class<?> type : types.stream().filter(candidate).toList()) {
                for (Method method :
                        ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS)) {
                    if (uses.test(method, type)) {
                        List.of(services).forEach(used -> beans.registerDependentBean(used, name));
                    }
                }
            }
        }
    }
}
