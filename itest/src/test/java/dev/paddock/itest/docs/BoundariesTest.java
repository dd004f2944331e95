package dev.paddock.itest.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keeps the source true to the architecture page: which of Paddock's packages each module may name. */
class BoundariesTest {
    static final Pattern PACKAGE_OF_A_TYPE = Pattern.compile("(?m)^(?!\\s*/?\\*).*?dev\\.paddock\\.([a-z.]+)\\.[A-Z]");

    @ParameterizedTest
    @CsvSource({
        "lock-api, lock lock.spi lock.internal",
        "redis-support, redis",
        "lock-redis, lock lock.spi lock.redis redis",
        "lock-zookeeper, lock lock.spi lock.zookeeper",
        "lock-contract, lock lock.spi lock.contract",
        "cache-rebuild, lock lock.internal redis cache cache.spi",
        "cache-binlog, lock lock.spi cache cache.spi cache.binlog",
        "spring-boot-starter, lock lock.spi lock.redis lock.zookeeper cache cache.spi cache.binlog spring"
    })
    void aModuleUsesOnlyThePackagesBelowIt(String module, String allowed) {
        List<Path> sources = DocsTest.files(DocsTest.ROOT.resolve(module), "src/main/java/**.java");
        assertThat(sources)
                .isNotEmpty()
                .allSatisfy(source ->
                        assertThat(DocsTest.matches(PACKAGE_OF_A_TYPE, source)).isSubsetOf(allowed.split(" ", -1)));
    }
}
