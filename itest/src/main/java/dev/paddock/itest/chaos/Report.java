package dev.paddock.itest.chaos;

import com.google.errorprone.annotations.FormatMethod;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The summary of one run, as text. */
final class Report {
    private final StringBuilder text = new StringBuilder();

    private Report() {}

    static String of(Plan plan, Checker checker) {
        Report report = new Report();
        report.line(
                "%n== %s, %d s, seed %d ==",
                plan.backend().label(), plan.length().toSeconds(), plan.seed());
        report.counts(checker);
        report.promises(checker);
        report.resources(checker);
        for (Promise promise : Promise.values()) {
            report.slice(promise, checker);
        }
        checker.errors.forEach(error -> report.line("%n%s", error));
        List<String> failures = checker.failures();
        report.line("%nHistory and logs: %s", plan.folder());
        report.line("%s: %s", plan.backend().label(), failures.isEmpty() ? "passed" : "FAILED: " + failures);
        return report.text.toString();
    }

    private void counts(Checker checker) {
        line("%n%-36s %,10d", "Operations", total(checker.operations));
        checker.operations.forEach((what, count) -> line("  %-34s %,10d", what, count));
        line("%n%-36s %,10d", "Faults", total(checker.faults));
        checker.faults.forEach((fault, count) -> line("  %-34s %,10d", fault.label(), count));
    }

    private void promises(Checker checker) {
        line("%n%-36s %10s %10s %10s", "Promises", "judged", "excused", "violations");
        for (Promise promise : Promise.values()) {
            Verdict verdict = checker.verdict(promise);
            line(
                    "  %s %-31s %,10d %,10d %,10d  %s",
                    promise, promise.title, verdict.judged, verdict.excused, verdict.violations, promise.counted);
        }
    }

    private void resources(Checker checker) {
        line("%n%-36s %10s %10s %10s", "Resources", "early", "late", "peak");
        checker.trends.forEach((gauge, trend) -> line(
                "  %-34s %,10d %,10d %,10d  %s",
                gauge.label, trend.early(), trend.late(), trend.peak(), trend.flat() ? "flat" : "GROWS"));
    }

    private void slice(Promise promise, Checker checker) {
        Verdict.Violation violation = checker.verdict(promise).shortest;
        if (violation != null) {
            line("%n%s %s: %s. The shortest slice, in seconds:", promise, promise.title, violation.reason());
            violation.slice().forEach(event -> line("%s", event));
            line("  Faults in it and shortly before:");
            checker.disturbances
                    .faults(violation.from() - Settings.RECOVERY, violation.to())
                    .forEach(fault -> line("%s", fault));
        }
    }

    private static long total(Map<?, Long> counts) {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }

    @FormatMethod
    private void line(String format, Object... args) {
        text.append(String.format(Locale.ROOT, format, args)).append(System.lineSeparator());
    }
}
