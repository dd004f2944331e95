package dev.paddock.bench;

import dev.paddock.bench.Outcome.Comparison;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Outcomes as Markdown tables, padded so that they also read well in a terminal. */
final class Report {
    private Report() {}

    /** Each scenario's ratio, and whether it meets its goal. */
    static String summary(List<Outcome> outcomes) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("Work", "Paddock", "Compared with", "Ratio", "Goal"));
        for (Outcome outcome : outcomes) {
            Scenario scenario = outcome.scenario();
            for (Comparison each : outcome.comparisons()) {
                rows.add(List.of(
                        scenario.title(),
                        headline(each.paddock(), scenario),
                        each.rival().name() + ": " + headline(each.rival(), scenario),
                        ratio(each.ratio()),
                        Double.isNaN(each.target()) ? "" : number(each.target()) + "x, " + verdict(each.met())));
            }
            outcome.waitGoal()
                    .ifPresent(goal -> outcome.paddock().ifPresent(paddock -> {
                        double worst = paddock.waitAt(100);
                        String verdict = "under " + goal.millis() + " ms, " + verdict(worst < goal.millis() * 1e6);
                        rows.add(List.of(scenario.title() + ": worst wait", time(worst), "", "", verdict));
                    }));
            for (Score score : outcome.scores()) {
                if (score.failure() != null) {
                    rows.add(List.of(scenario.title(), "", score.name() + " failed", "", ""));
                }
            }
        }
        return table(rows);
    }

    /** Every figure of every contender. */
    static String details(List<Outcome> outcomes) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of(
                "Scenario",
                "Contender",
                "ops/s",
                "±",
                "p50",
                "p99",
                "Worst",
                "Commands",
                "Bytes",
                "Client CPU",
                "Server CPU"));
        for (Outcome outcome : outcomes) {
            String id = outcome.scenario().id();
            for (Score score : outcome.scores()) {
                boolean failed = score.failure() != null;
                rows.add(List.of(
                        id,
                        score.name(),
                        failed ? "failed" : number(score.rate()),
                        failed ? "" : Math.round(score.spread() * 100) + "%",
                        time(score.waitAt(50)),
                        time(score.waitAt(99)),
                        time(score.waitAt(100)),
                        number(score.median(round -> round.cost().commands())),
                        number(Math.rint(score.median(round -> round.cost().allocatedBytes()))),
                        time(score.median(round -> round.cost().clientNanos())),
                        time(score.median(round -> round.cost().serverNanos()))));
                id = "";
            }
        }
        return table(rows);
    }

    /** Rounded down, so that a ratio never reads as a goal that it missed. */
    static String ratio(double ratio) {
        return number(ratio, new MathContext(ratio < 1 ? 2 : 3, RoundingMode.DOWN)) + "x";
    }

    static String number(double value) {
        return number(value, new MathContext(3));
    }

    static String time(double nanos) {
        if (!Double.isFinite(nanos)) {
            return "";
        }
        return nanos < 999_500 ? number(nanos / 1e3) + " µs" : number(nanos / 1e6) + " ms";
    }

    private static String number(double value, MathContext digits) {
        DecimalFormat format = new DecimalFormat("#,##0.###", DecimalFormatSymbols.getInstance(Locale.ROOT));
        return Double.isFinite(value) ? format.format(BigDecimal.valueOf(value).round(digits)) : "";
    }

    private static String headline(Score score, Scenario scenario) {
        return scenario.metric() == Scenario.Metric.THROUGHPUT ? number(score.rate()) + "/s" : time(score.waitAt(50));
    }

    private static String verdict(boolean met) {
        return met ? "met" : "**missed**";
    }

    private static String table(List<List<String>> rows) {
        int[] widths = new int[rows.get(0).size()];
        for (List<String> row : rows) {
            for (int column = 0; column < widths.length; column++) {
                widths[column] = Math.max(widths[column], row.get(column).length());
            }
        }
        StringBuilder text = new StringBuilder();
        for (int index = 0; index < rows.size(); index++) {
            StringBuilder rule = new StringBuilder();
            for (int column = 0; column < widths.length; column++) {
                String cell = rows.get(index).get(column);
                text.append("| ").append(cell).append(" ".repeat(widths[column] - cell.length() + 1));
                rule.append('|').append("-".repeat(widths[column] + 2));
            }
            text.append("|\n").append(index == 0 ? rule + "|\n" : "");
        }
        return text.toString();
    }
}
