package dev.paddock.itest.compare;

import static dev.paddock.itest.compare.Report.BACKENDS;
import static dev.paddock.itest.compare.Report.format;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.paddock.itest.compare.Report.Pair;
import dev.paddock.itest.compare.Report.Row;
import dev.paddock.itest.compare.Report.Section;
import dev.paddock.itest.compare.Timeline.Turn;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A report as one HTML page that needs no script and no other file. */
final class Page {
    /** Timelines begin this many seconds before the fault. */
    private static final double LEAD_IN = 2;

    private Page() {}

    static String render(Report report) throws IOException {
        try (InputStream template = Objects.requireNonNull(Page.class.getResourceAsStream("page.html"))) {
            return new String(template.readAllBytes(), UTF_8)
                    .replace("<!-- speed -->", sections(report, false))
                    .replace("<!-- faults -->", sections(report, true))
                    .replace(
                            "<!-- setup -->",
                            join(
                                    report.setup(),
                                    fact -> format(
                                            "<dt>%s</dt><dd>%s</dd>", escape(fact.name()), escape(fact.value()))));
        }
    }

    private static String sections(Report report, boolean faults) {
        return join(report.sections(), section -> (section.timelines() != null) == faults ? section(section) : "");
    }

    private static String section(Section section) {
        Pair<Timeline> timelines = section.timelines();
        return format(
                """
                <section><h3>%s</h3><p>%s</p>%s
                <div class="measures"><div>%s</div>%s</div></section>""",
                escape(section.title()),
                escape(section.method()),
                timelines == null ? "" : timelines(timelines),
                join(section.rows(), Page::bars),
                table(section.rows().stream()
                        .filter(row -> row.amounts() == null)
                        .toList()));
    }

    private static String bars(Row row) {
        Pair<Double> amounts = row.amounts();
        if (amounts == null) {
            return "";
        }
        double largest = Math.max(Collections.max(amounts.both()), Double.MIN_NORMAL);
        String bar = "<span>%s</span><div><i class=\"%s\" style=\"width:%.1f%%\"></i></div><b>%s</b>";
        return format(
                "<h4>%s <small>%s is better</small></h4><div class=\"bars\">%s%s</div>",
                escape(row.label()),
                row.moreIsBetter() ? "more" : "less",
                format(
                        bar,
                        BACKENDS.redis(),
                        "redis",
                        100 * amounts.redis() / largest,
                        escape(row.texts().redis())),
                format(
                        bar,
                        BACKENDS.zooKeeper(),
                        "zookeeper",
                        100 * amounts.zooKeeper() / largest,
                        escape(row.texts().zooKeeper())));
    }

    private static String table(List<Row> rows) {
        if (rows.isEmpty()) {
            return "";
        }
        return format(
                "<table><tr><td></td><th>%s</th><th>%s</th></tr>%s</table>",
                BACKENDS.redis(),
                BACKENDS.zooKeeper(),
                join(
                        rows,
                        row -> format(
                                "<tr><th scope=\"row\">%s</th>%s</tr>",
                                escape(row.label()),
                                join(row.texts().both(), text -> "<td>" + escape(text) + "</td>"))));
    }

    private static String timelines(Pair<Timeline> timelines) {
        Axis axis = new Axis(Collections.max(timelines.map(Timeline::end).both()));
        return timeline(BACKENDS.redis(), "redis", timelines.redis(), axis)
                + timeline(BACKENDS.zooKeeper(), "zookeeper", timelines.zooKeeper(), axis)
                + axis.labels();
    }

    private static String timeline(String backend, String colour, Timeline timeline, Axis axis) {
        String lanes = join(
                IntStream.range(0, Contest.CLIENTS).boxed().toList(),
                client -> format(
                        "<div class=\"lane\" data-client=\"%c\">%s</div>",
                        'A' + client,
                        join(timeline.turns(), turn -> turn.client() == client ? turn(turn, colour, axis) : "")));
        return format("""
                <h4>%1$s</h4><div class="timeline" role="img" aria-label="Who held the lock on %1$s">
                <i class="fault" style="%2$s"></i><i class="over" style="%3$s"></i>%4$s</div>""", backend, axis.place(0, timeline.repaired()), axis.place(timeline.end(), axis.end()), lanes);
    }

    private static String turn(Turn turn, String colour, Axis axis) {
        if (turn.to() < -LEAD_IN) {
            return "";
        }
        return format(
                "<i class=\"%s\" style=\"%s\" title=\"Token %d, from %.2f s to %.2f s\"></i>",
                turn.lost() ? colour + " lost" : colour,
                axis.place(turn.from(), turn.to()),
                turn.token(),
                turn.from(),
                turn.to());
    }

    /** The time scale that both backends' timelines share. */
    private record Axis(double end) {
        String place(double from, double to) {
            return format("left:%.2f%%;width:%.2f%%", percent(from), percent(to) - percent(from));
        }

        String labels() {
            int step = (int) Math.ceil(end / 6);
            List<Integer> marks = IntStream.iterate(0, second -> percent(second) < 97, second -> second + step)
                    .boxed()
                    .toList();
            return "<div class=\"axis\">"
                    + join(marks, second -> format("<span style=\"left:%.2f%%\">%d s</span>", percent(second), second))
                    + "</div>";
        }

        private double percent(double second) {
            return Math.max(0, Math.min(100, 100 * (second + LEAD_IN) / (end + LEAD_IN)));
        }
    }

    private static <T> String join(List<T> items, Function<T, String> html) {
        return items.stream().map(html).collect(Collectors.joining());
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace("\"", "&quot;");
    }
}
