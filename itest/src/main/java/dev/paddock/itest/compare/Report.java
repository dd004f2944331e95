package dev.paddock.itest.compare;

import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** What one run measured. The table and the page are two views of it. */
record Report(List<Fact> setup, List<Section> sections) {
    static final Pair<String> BACKENDS = new Pair<>("Redis", "ZooKeeper");

    /** The same thing for each backend. */
    record Pair<T>(T redis, T zooKeeper) {
        <R> Pair<R> map(Function<T, R> function) {
            return new Pair<>(function.apply(redis), function.apply(zooKeeper));
        }

        List<T> both() {
            return List.of(redis, zooKeeper);
        }
    }

    record Fact(String name, String value) {}

    record Section(
            String title,
            String method,
            List<Row> rows,
            @Nullable Pair<Timeline> timelines) {}

    /** One measure on both backends. Only those with amounts are charted. */
    record Row(String label, Pair<String> texts, @Nullable Pair<Double> amounts, boolean moreIsBetter) {
        static <T> Row rate(String label, Pair<T> results, ToDoubleFunction<T> perSecond) {
            Pair<Double> amounts = results.map(perSecond::applyAsDouble);
            return new Row(label, amounts.map(rate -> format("%,.0f/s", rate)), amounts, true);
        }

        static <T> Row time(String label, Pair<T> results, ToDoubleFunction<T> seconds) {
            Pair<Double> amounts = results.map(seconds::applyAsDouble);
            return new Row(label, amounts.map(Report::seconds), amounts, false);
        }

        static <T> Row text(String label, Pair<T> results, Function<T, String> text) {
            return new Row(label, results.map(text), null, false);
        }
    }

    String table() {
        String line = "%-48s %14s %14s";
        StringBuilder table = new StringBuilder(format(line, "", BACKENDS.redis(), BACKENDS.zooKeeper()) + "\n");
        for (Section section : sections) {
            table.append(section.title()).append('\n');
            for (Row row : section.rows()) {
                table.append(format(
                                line,
                                "  " + row.label(),
                                row.texts().redis(),
                                row.texts().zooKeeper()))
                        .append('\n');
            }
        }
        return table.toString();
    }

    static String seconds(double seconds) {
        if (seconds >= 1) {
            return format("%.1f s", seconds);
        }
        return format(seconds >= 0.01 ? "%.0f ms" : seconds >= 0.001 ? "%.1f ms" : "%.2f ms", seconds * 1000);
    }

    @SuppressWarnings("AnnotateFormatMethod") // Its annotation is not a dependency.
    static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }
}
