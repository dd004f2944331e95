package dev.paddock.itest.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the manual true to the code: each Java example is a marked region of a compiled test source. */
class DocsTest {
    static final Path ROOT = Path.of("..");
    static final Pattern EXAMPLE = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);
    static final Pattern REGION = Pattern.compile("// doc: start\n(.*?)// doc: end", Pattern.DOTALL);
    static final Pattern LOCAL_LINK = Pattern.compile("]\\((?!https?:)([^)#]+)");

    static final Set<String> COMPILED = files(ROOT, "*/src/test/java/**.java").stream()
            .flatMap(source -> matches(REGION, source))
            .map(DocsTest::essence)
            .collect(Collectors.toSet());

    static List<Path> pages() {
        return files(ROOT, "{README.md,docs/**.md}");
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyJavaExampleIsCompiled(Path page) {
        assertThat(matches(EXAMPLE, page).filter(example -> !COMPILED.contains(essence(example))))
                .as("examples in %s that no test source has", page)
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyLinkLeadsToAFile(Path page) {
        assertThat(matches(LOCAL_LINK, page).filter(link -> !Files.exists(page.resolveSibling(link))))
                .as("broken links in %s", page)
                .isEmpty();
    }

    static String essence(String code) {
        return code.replaceAll("(?m)^import .*$", "").replaceAll("\\s", "");
    }

    static Stream<String> matches(Pattern pattern, Path file) {
        try {
            return pattern.matcher(Files.readString(file)).results().map(match -> match.group(1));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<Path> files(Path root, String glob) {
        try (Stream<Path> files = Files.walk(root)) {
            return files.filter(file ->
                            root.getFileSystem().getPathMatcher("glob:" + glob).matches(root.relativize(file)))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
