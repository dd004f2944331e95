package dev.paddock.itest.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.paddock.cache.CacheMetrics;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.LockMetrics;
import dev.paddock.lock.LockService;
import dev.paddock.testbed.Processes;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class AlertsTest {
    static final Path RULES = DocsTest.ROOT.resolve("docs/alerts.yml");

    @Test
    void eachAlertFiresOnItsTroubleAndNotBefore() {
        String promtool = Processes.find("promtool", "Install Prometheus, or run ./paddock test.")
                .toString();
        assertThatNoException().isThrownBy(() -> {
            Processes.run(List.of(promtool, "check", "rules", RULES.toString()));
            Processes.run(List.of(promtool, "test", "rules", "src/test/resources/alerts-test.yml"));
        });
    }

    @Test
    void theRulesUseRealMetersAndThePageListsEveryMeter() throws Exception {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        try (LockService locks = LockService.open("local:alerts");
                RebuildCoordinator coordinator =
                        RebuildCoordinator.builder(locks).localOnly().build()) {
            // doc: start
            new LockMetrics(locks).bindTo(registry);
            new CacheMetrics(coordinator).bindTo(registry);
            // doc: end
            coordinator
                    .cache("posts", Long.class, String.class)
                    .ttl(Duration.ofMinutes(1))
                    .build(id -> "post");

            String scrape = registry.scrape();
            assertThat(DocsTest.matches(Pattern.compile("(?<!:)(paddock_\\w+)"), RULES))
                    .isNotEmpty()
                    .allSatisfy(series -> assertThat(scrape).containsPattern("(?m)^" + series + "[ {]"));
            String page = Files.readString(RULES.resolveSibling("operations.md"));
            assertThat(registry.getMeters())
                    .allSatisfy(meter ->
                            assertThat(page).contains("`" + meter.getId().getName() + "`"));
        }
    }
}
