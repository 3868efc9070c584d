package dev.kernelveil.audit.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.audit.Baseline;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Names;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Rules;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.Verdict;
import dev.kernelveil.audit.Verdict.Judged;
import dev.kernelveil.formats.archive.Place;
import dev.kernelveil.formats.text.Display;
import dev.kernelveil.formats.text.Json;
import java.io.PrintWriter;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.List;
import tools.jackson.core.JsonGenerator;

/** The report for code-scanning services, in SARIF 2.1.0. */
public final class SarifReport {
    private static final String SCHEMA =
            "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
    private static final int EXAMPLES = 3;
    private static final int LONGEST_EXAMPLE = 300;

    private final Verdict verdict;
    private final JsonGenerator json;
    private final List<Rule.About> rules = Rules.descriptions();

    private SarifReport(Verdict verdict, JsonGenerator json) {
        this.verdict = verdict;
        this.json = json;
    }

    public static void write(Verdict verdict, PrintWriter out) {
        Json.printObject(out, json -> {
            json.writeStringProperty("$schema", SCHEMA);
            json.writeStringProperty("version", "2.1.0");
            Json.objects(json, "runs", List.of(new SarifReport(verdict, json)), SarifReport::run);
        });
    }

    private void run() {
        json.writeObjectPropertyStart("tool");
        json.writeObjectPropertyStart("driver");
        json.writeStringProperty("name", "kernelveil");
        Json.objects(json, "rules", rules, rule -> {
            json.writeStringProperty("id", rule.id());
            object("shortDescription", "text", rule.title());
            object("help", "text", rule.fix());
            object("defaultConfiguration", "level", level(rule.severity()));
        });
        json.writeEndObject();
        json.writeEndObject();
        Json.objects(json, "results", verdict.findings(), this::result);
    }

    private void object(String name, String key, String value) {
        json.writeObjectPropertyStart(name);
        json.writeStringProperty(key, value);
        json.writeEndObject();
    }

    private static String level(Severity severity) {
        return switch (severity) {
            case HIGH -> "error";
            case MEDIUM -> "warning";
            case LOW, INFO -> "note";
        };
    }

    private void result(Judged judged) {
        Finding finding = judged.finding();
        json.writeStringProperty("ruleId", finding.rule().id());
        json.writeNumberProperty("ruleIndex", rules.indexOf(finding.rule()));
        json.writeStringProperty("level", level(finding.severity()));
        object("message", "text", message(judged));
        Json.objects(json, "locations", List.of(finding.place()), place -> {
            json.writeObjectPropertyStart("physicalLocation");
            object("artifactLocation", "uri", uri(place));
            json.writeEndObject();
        });
        // Some rules make one finding for each secret, and then the secret tells them apart.
        String subject =
                finding.message().startsWith(finding.evidence().getFirst().subject())
                        ? finding.evidence().getFirst().subject()
                        : "";
        object(
                "partialFingerprints",
                "kernelveil/v1",
                Names.digest(Baseline.key(finding.rule().id(), finding.place().relative()) + subject));
        object("properties", "severity", finding.severity().label());
        if (judged.state() == Verdict.State.BASELINE) {
            json.writeStringProperty("baselineState", "unchanged");
        }
        List<String> reasons = judged.state() == Verdict.State.SUPPRESSED ? judged.reasons() : List.of();
        Json.objects(json, "suppressions", reasons.stream().distinct().toList(), reason -> {
            json.writeStringProperty("kind", "external");
            json.writeStringProperty("justification", reason);
        });
    }

    /** Viewers read square brackets as links and braces as placeholders, so both are escaped. */
    private String message(Judged judged) {
        StringBuilder text = new StringBuilder(judged.finding().place() + ": " + judged.message() + ".");
        List<String> examples = judged.shown().stream()
                .limit(EXAMPLES)
                .map(verdict.names()::of)
                .filter(subject -> !judged.message().contains(subject))
                .map(subject -> Display.cut(subject, LONGEST_EXAMPLE))
                .toList();
        text.append(examples.isEmpty() ? "" : " For example: " + String.join("; ", examples));
        return Display.printable(text.toString())
                .replaceAll("[\\[\\]]", "\\\\$0")
                .replaceAll("[{}]", "$0$0");
    }

    /** Of the file on disk; the message names the member inside it. */
    private static String uri(Place place) {
        Path file = place.onDisk();
        return file.isAbsolute()
                ? file.toUri().toASCIIString()
                : URLEncoder.encode(file.normalize().toString().replace('\\', '/'), UTF_8)
                        .replace("%2F", "/")
                        .replace("+", "%20");
    }
}
