package dev.kernelveil.cli;

import dev.kernelveil.audit.Audit;
import dev.kernelveil.audit.Baseline;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.Suppression;
import dev.kernelveil.audit.Verdict;
import dev.kernelveil.audit.report.HtmlReport;
import dev.kernelveil.audit.report.JsonReport;
import dev.kernelveil.audit.report.SarifReport;
import dev.kernelveil.audit.report.TextReport;
import dev.kernelveil.formats.BadInputException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
        description = "Shows what an outsider can learn from files, folders and archives.",
        footer = {"", "Example:", "  kernelveil audit dist/ --fail-on high"})
final class AuditCommand implements Callable<Integer> {
    enum Format {
        TEXT,
        JSON,
        SARIF,
        HTML
    }

    enum Threshold {
        LOW,
        MEDIUM,
        HIGH
    }

    private static final int DEFAULT_COLUMNS = 100;

    @Parameters(paramLabel = "IN", arity = "1..*")
    private List<Path> inputs = new ArrayList<>();

    @Option(names = "--format", paramLabel = "FORMAT", description = "text (the default), json, sarif or html.")
    private Format format = Format.TEXT;

    @Option(
            names = "--fail-on",
            paramLabel = "LEVEL",
            description = "Exit with 1 on a finding at or above low, medium or high.")
    private @Nullable Threshold failOn;

    @Option(
            names = "--baseline",
            paramLabel = "FILE",
            description = "Accept what this earlier JSON report already shows.")
    private @Nullable Path baseline;

    @Option(
            names = {"-v", "--verbose"},
            description = "Print every finding with its evidence and fix, not a summary.")
    private boolean verbose;

    @Mixin
    final Config config = new Config();

    private final Terminal terminal;

    AuditCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        Baseline known = baseline == null ? Baseline.NONE : Baseline.read(baseline);
        List<Suppression> suppressions =
                config.file().map(AuditCommand::suppressionsIn).orElse(List.of());
        Verdict verdict = Verdict.of(Audit.of(inputs, format == Format.HTML), known, suppressions);
        PrintWriter out = terminal.out();
        switch (format) {
            case JSON -> JsonReport.write(verdict, out);
            case SARIF -> SarifReport.write(verdict, out);
            case HTML -> HtmlReport.write(verdict, out);
            case TEXT -> {
                if (verbose) {
                    TextReport.writeInFull(verdict, out);
                } else {
                    TextReport.writeSummary(verdict, columns(), out);
                }
            }
        }
        for (Suppression idle : verdict.idle()) {
            terminal.note("the suppression of " + idle.rule() + " (" + idle.reason() + ") matches nothing");
        }
        return failOn != null && verdict.fails(Severity.valueOf(failOn.name())) ? Main.NO : Main.DONE;
    }

    private static List<Suppression> suppressionsIn(Path file) {
        JsonNode audit = Config.Toml.read(file).path("audit");
        for (Map.Entry<String, JsonNode> entry : audit.properties()) {
            if (!entry.getKey().equals("suppress")
                    && (entry.getValue().isObject() || entry.getValue().path(0).isObject())) {
                throw new BadInputException(
                        file + ": audit has no table called '" + entry.getKey() + "'; it has 'suppress'");
            }
        }
        return BadInputException.naming(file, () -> Suppression.allIn(audit.path("suppress")));
    }

    private int columns() {
        String columns = terminal.environment().getOrDefault("COLUMNS", "");
        return columns.matches("[4-9]\\d|[1-9]\\d\\d") ? Integer.parseInt(columns) : DEFAULT_COLUMNS;
    }
}
