package dev.paddock.spring;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.context.expression.MethodBasedEvaluationContext;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.expression.BeanResolver;
import org.springframework.expression.Expression;
import org.springframework.expression.ParserContext;
import org.springframework.expression.common.CompositeStringExpression;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.Assert;

/** The parsed name of a {@link Locked} method. Arguments are data to it, and are never parsed. */
final class LockName {
    private static final SpelExpressionParser PARSER = new SpelExpressionParser();
    private static final ParameterNameDiscoverer PARAMETERS = new DefaultParameterNameDiscoverer();
    private static final Pattern SPEL_SIGNS = Pattern.compile("[#'\"@(]");

    private final Method method;
    private final Expression expression;

    /** Holds the accessors, whose reflection is cached, for all calls. */
    private final StandardEvaluationContext shared = new StandardEvaluationContext();

    LockName(String text, Method method, BeanResolver beans) {
        this.method = method;
        boolean bareSpel = !text.contains("#{") && SPEL_SIGNS.matcher(text).find();
        expression = bareSpel
                ? PARSER.parseExpression(text)
                : PARSER.parseExpression(text, ParserContext.TEMPLATE_EXPRESSION);
        shared.setBeanResolver(beans);
        checkVariables(expression);
    }

    String evaluate(@Nullable Object target, @Nullable Object[] arguments) {
        StandardEvaluationContext context = new MethodBasedEvaluationContext(target, method, arguments, PARAMETERS);
        shared.applyDelegatesTo(context);
        String name = expression.getValue(context, String.class);
        if (name == null || name.isEmpty()) {
            throw new IllegalArgumentException("The lock name " + expression.getExpressionString() + " of " + method
                    + " is null or empty for these arguments");
        }
        return name;
    }

    /** SpEL takes an unknown variable for null, which would put all calls under one wrong name. */
    private void checkVariables(Expression part) {
        if (part instanceof CompositeStringExpression template) {
            List.of(template.getExpressions()).forEach(this::checkVariables);
        } else if (part instanceof SpelExpression spel) {
            List<@Nullable String> known = new ArrayList<>(List.of("root", "this"));
            @Nullable String[] names = PARAMETERS.getParameterNames(method);
            for (int i = 0; i < method.getParameterCount(); i++) {
                known.add("a" + i);
                known.add("p" + i);
                known.add(names == null ? null : names[i]);
            }
            checkVariables(Objects.requireNonNull(spel.getAST()), known);
        }
    }

    private static void checkVariables(SpelNode node, List<@Nullable String> known) {
        Assert.isTrue(
                !(node instanceof VariableReference)
                        || known.contains(node.toStringAST().substring(1)),
                () -> node.toStringAST() + " is no parameter: correct it, compile with -parameters, or write #p0");
        for (int i = 0; i < node.getChildCount(); i++) {
            checkVariables(node.getChild(i), known);
        }
    }
}
