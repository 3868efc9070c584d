package dev.kernelveil.audit.report;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.audit.Audit;
import dev.kernelveil.audit.Coverage;
import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.FileReport;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.Verdict;
import dev.kernelveil.audit.Verdict.Judged;
import dev.kernelveil.audit.Verdict.State;
import dev.kernelveil.formats.text.Display;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** The report for a terminal: a summary of one screen whatever the audit's size, or every finding. */
public final class TextReport {
    private static final int ROWS = 23;
    private static final int EVIDENCE_IN_FULL = 10;
    private static final String INDENT = " ".repeat(8);

    private final Verdict verdict;
    private final int columns;
    private final List<String> lines = new ArrayList<>();

    private TextReport(Verdict verdict, int columns) {
        this.verdict = verdict;
        this.columns = columns;
    }

    public static void writeSummary(Verdict verdict, int columns, PrintWriter out) {
        TextReport report = new TextReport(verdict, columns);
        report.summary();
        report.print(out);
    }

    public static void writeInFull(Verdict verdict, PrintWriter out) {
        TextReport report = new TextReport(verdict, Integer.MAX_VALUE);
        report.lines.add(report.heading());
        verdict.findings().forEach(report::inFull);
        report.lines.addAll(List.of("", report.totals()));
        report.print(out);
    }

    private void print(PrintWriter out) {
        lines.forEach(line -> out.println(Display.cut(Display.printable(line), columns)));
    }

    private void summary() {
        Map<String, List<Judged>> byRule = new LinkedHashMap<>();
        for (Judged judged : verdict.inState(State.OPEN)) {
            byRule.computeIfAbsent(judged.finding().rule().id(), _ -> new ArrayList<>())
                    .add(judged);
        }
        // Each rule gets a row. What is left goes to the extras, and then to examples, most severe first.
        List<String> extras = new ArrayList<>(coverage());
        if (!byRule.isEmpty()) {
            extras.addFirst("Evidence and fixes: add --verbose, or --format html > audit.html");
        }
        int spare = ROWS - 2 - byRule.size();
        boolean roomy = spare >= extras.size() + 2;
        spare -= roomy ? extras.size() + 2 : 0;
        lines.add(heading());
        lines.addAll(roomy && !byRule.isEmpty() ? List.of("") : List.of());
        for (List<Judged> findings : byRule.values()) {
            Judged first = findings.getFirst();
            lines.add("%-7s %-20s %s"
                    .formatted(
                            first.finding().severity().name(),
                            first.finding().rule().id(),
                            headline(findings)));
            String example = example(findings);
            if (!example.isEmpty() && spare-- > 0) {
                lines.add(INDENT + example);
            }
        }
        if (roomy) {
            lines.add("");
            lines.addAll(extras.subList(byRule.isEmpty() ? 0 : 1, extras.size()));
        }
        lines.add(totals());
        lines.addAll(roomy && !byRule.isEmpty() ? extras.subList(0, 1) : List.of());
    }

    private String heading() {
        Audit audit = verdict.audit();
        String images = audit.images().entrySet().stream()
                .map(kind -> kind.getValue() + " " + kind.getKey().label())
                .collect(Collectors.joining(", "));
        String found =
                images.isEmpty() ? "no readable GPU code found" : images + "; " + count(audit.kernelCount(), "kernel");
        return "Read " + count(audit.filesRead(), "file") + ": " + found;
    }

    private static String headline(List<Judged> findings) {
        if (findings.size() == 1) {
            return findings.getFirst().message();
        }
        long files = findings.stream()
                .map(judged -> judged.finding().place())
                .distinct()
                .count();
        return count(findings.size(), "finding") + " in " + count(files, "file") + ": "
                + findings.getFirst().finding().rule().title();
    }

    private String example(List<Judged> findings) {
        Judged first = findings.getFirst();
        String subject = verdict.names().of(first.shown().getFirst());
        String text = findings.size() > 1 && first.message().contains(subject) ? first.message() : subject;
        boolean repeats = findings.size() == 1 && first.message().contains(subject);
        if (verdict.audit().filesRead() == 1 && first.finding().place().depth() == 0) {
            return repeats ? "" : "e.g. " + text;
        }
        String path = first.finding().place().relative();
        String file = path.length() > columns / 2 ? "..." + path.substring(path.length() - columns / 2) : path;
        return repeats ? "in " + file : "e.g. " + file + ": " + text;
    }

    private List<String> coverage() {
        List<Coverage> all = verdict.audit().files().stream()
                .map(FileReport::coverage)
                .filter(coverage -> !coverage.gpus().isEmpty())
                .toList();
        return Coverage.sum(all).summary(Coverage.Status.values()).stream()
                .map(line -> "GPUs with " + line)
                .toList();
    }

    private String totals() {
        StringJoiner totals = new StringJoiner(", ");
        for (Severity severity : List.of(Severity.HIGH, Severity.MEDIUM, Severity.LOW)) {
            totals.add(verdict.openCount(severity) + " " + severity.label());
        }
        int known = verdict.inState(State.BASELINE).size();
        int suppressed = verdict.inState(State.SUPPRESSED).size();
        return "Findings: " + totals + (known == 0 ? "" : "; " + known + " in the baseline")
                + (suppressed == 0 ? "" : "; " + suppressed + " suppressed");
    }

    private void inFull(Judged judged) {
        Finding finding = judged.finding();
        lines.add("");
        lines.add("%-7s %s in %s"
                .formatted(finding.severity().name(), finding.rule().id(), finding.place()));
        lines.add(INDENT + judged.message());
        if (judged.state() != State.OPEN) {
            lines.add(INDENT
                    + (judged.state() == State.BASELINE
                            ? "In the baseline"
                            : "Suppressed: " + String.join("; ", judged.reasons())));
            return;
        }
        for (Evidence evidence : judged.shown().stream().limit(EVIDENCE_IN_FULL).toList()) {
            lines.add(INDENT + "- " + verdict.names().of(evidence)
                    + (evidence.where().isEmpty() ? "" : "  [" + evidence.where() + "]"));
            evidence.detail().lines().forEach(line -> lines.add(INDENT + "    " + line));
            evidence.users().stream()
                    .limit(EVIDENCE_IN_FULL)
                    .forEach(user ->
                            lines.add(INDENT + "    used by " + verdict.names().ofSymbol(user)));
        }
        if (judged.shown().size() > EVIDENCE_IN_FULL) {
            lines.add(INDENT + "- and " + (judged.shown().size() - EVIDENCE_IN_FULL) + " more");
        }
        lines.add(INDENT + "Fix: " + finding.rule().fix());
    }
}
