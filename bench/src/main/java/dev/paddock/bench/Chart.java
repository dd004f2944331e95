package dev.paddock.bench;

import dev.paddock.bench.Outcome.Comparison;
import java.util.List;
import java.util.Locale;

/** A self-contained SVG with one bar for each goal against a peer: Paddock's ratio, on a logarithmic axis. */
final class Chart {
    private static final int WIDTH = 960;
    private static final int AXIS_LEFT = 430;
    private static final int AXIS_WIDTH = 400;
    private static final int TOP = 76;
    private static final int ROW = 24;

    private final StringBuilder svg = new StringBuilder();
    private final double least;
    private final double most;

    private record Bar(String title, Comparison comparison) {}

    private Chart(List<Bar> bars) {
        least = bars.stream().mapToDouble(bar -> bar.comparison().ratio()).reduce(0.5, Math::min);
        most = bars.stream().mapToDouble(bar -> bar.comparison().ratio()).reduce(20, Math::max);
    }

    static String of(List<Outcome> outcomes) {
        List<Bar> bars = outcomes.stream()
                .filter(outcome -> outcome.scenario().isMain())
                .flatMap(outcome -> outcome.comparisons().stream()
                        .map(comparison -> new Bar(outcome.scenario().title(), comparison)))
                .toList();
        return new Chart(bars).draw(bars);
    }

    private String draw(List<Bar> bars) {
        int bottom = TOP + ROW * bars.size();
        add(
                "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' font-size='12'>",
                WIDTH, bottom + 28);
        add("<rect width='100%%' height='100%%' fill='#fff'/>");
        add(
                "<text x='16' y='28' font-size='16' font-weight='bold'>Paddock's speed as a multiple of the fastest peer's</text>");
        add(
                "<text x='16' y='48' fill='#555'>A black tick marks the goal. Blue bars meet it; orange bars miss it.</text>");
        for (double tick : new double[] {0.5, 1, 2, 5, 10, 20}) {
            add("<path d='M%d %dV%d' stroke='%s'/>", x(tick), TOP - 4, bottom, tick == 1 ? "#555" : "#ddd");
            add(
                    "<text x='%d' y='%d' text-anchor='middle' fill='#555'>%s</text>",
                    x(tick), bottom + 16, Report.ratio(tick));
        }
        int y = TOP;
        for (Bar bar : bars) {
            Comparison each = bar.comparison();
            int end = x(each.ratio());
            add("<text x='%d' y='%d' text-anchor='end'>%s</text>", AXIS_LEFT - 8, y + 13, escape(bar.title()));
            add(
                    "<path d='M%d %dH%d' stroke-width='16' stroke='%s'/>",
                    x(1), y + 9, end, each.met() ? "#2b6cb0" : "#dd7a1f");
            add("<path d='M%d %dv20' stroke-width='2' stroke='#000'/>", x(each.target()), y - 1);
            add(
                    "<text x='%d' y='%d'>%s <tspan fill='#555'>%s</tspan></text>",
                    Math.max(end, x(each.target())) + 6,
                    y + 13,
                    Report.ratio(each.ratio()),
                    escape(each.rival().name()));
            y += ROW;
        }
        return svg + "</svg>\n";
    }

    private int x(double ratio) {
        return AXIS_LEFT + (int) Math.round(AXIS_WIDTH * Math.log(ratio / least) / Math.log(most / least));
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;");
    }
}
