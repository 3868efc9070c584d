package dev.kernelveil.audit.report;

import dev.kernelveil.audit.Baseline;
import dev.kernelveil.audit.FileReport;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.Verdict;
import dev.kernelveil.audit.Verdict.Judged;
import dev.kernelveil.audit.rules.MeaningfulNamesRule;
import dev.kernelveil.audit.rules.SourcePathsRule;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.formats.text.Json;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.core.JsonGenerator;

/** The report for programs. It also serves as a later audit's {@link Baseline}. */
public final class JsonReport {
    /** Names and paths are listed in full, so this cuts only repetitions of them. */
    private static final int MOST_EVIDENCE = 50;

    private final Verdict verdict;
    private final JsonGenerator json;

    JsonReport(Verdict verdict, JsonGenerator json) {
        this.verdict = verdict;
        this.json = json;
    }

    public static void write(Verdict verdict, PrintWriter out) {
        verdict.names().prepare(verdict.audit().findings());
        Json.printObject(out, json -> new JsonReport(verdict, json).report());
    }

    private void report() {
        json.writeStringProperty("format", Baseline.FORMAT);
        json.writeNumberProperty("version", Baseline.VERSION);
        summary();
        Json.objects(json, "findings", verdict.findings(), judged -> {
            finding(judged);
            json.writeStringProperty("relativePath", judged.finding().place().relative());
            Json.strings(
                    json,
                    "fingerprints",
                    judged.finding().evidence().stream()
                            .map(verdict.names()::fingerprint)
                            .toList());
        });
        Json.objects(json, "files", verdict.audit().files(), this::file);
        Json.strings(json, "names", subjects(MeaningfulNamesRule.ID));
        Json.strings(json, "paths", subjects(SourcePathsRule.ID));
    }

    private Set<String> subjects(String rule) {
        Set<String> subjects = new LinkedHashSet<>();
        for (Finding finding : verdict.audit().findings()) {
            if (finding.rule().id().equals(rule)) {
                finding.evidence()
                        .forEach(evidence -> subjects.add(verdict.names().of(evidence)));
            }
        }
        return subjects;
    }

    void summary() {
        Json.strings(
                json,
                "inputs",
                verdict.audit().inputs().stream().map(Path::toString).toList());
        json.writeObjectPropertyStart("summary");
        json.writeNumberProperty("filesRead", verdict.audit().filesRead());
        json.writeNumberProperty("kernels", verdict.audit().kernelCount());
        images(verdict.audit().images());
        for (Severity severity : List.of(Severity.values()).reversed()) {
            json.writeNumberProperty(severity.label(), verdict.openCount(severity));
        }
        json.writeEndObject();
    }

    private void images(Map<GpuCode.Kind, Integer> images) {
        json.writeObjectPropertyStart("images");
        images.forEach((kind, number) -> json.writeNumberProperty(kind.label(), number));
        json.writeEndObject();
    }

    void finding(Judged judged) {
        Finding finding = judged.finding();
        json.writeStringProperty("rule", finding.rule().id());
        json.writeStringProperty("severity", finding.severity().label());
        json.writeStringProperty("state", judged.state().label());
        json.writeStringProperty("file", finding.place().path());
        json.writeStringProperty("title", finding.rule().title());
        json.writeStringProperty("message", judged.message());
        json.writeStringProperty("fix", finding.rule().fix());
        Json.strings(json, "reasons", judged.reasons());
        json.writeNumberProperty("evidenceCount", judged.shown().size());
        Json.objects(
                json, "evidence", judged.shown().stream().limit(MOST_EVIDENCE).toList(), evidence -> {
                    json.writeStringProperty("subject", verdict.names().of(evidence));
                    json.writeStringProperty("where", evidence.where());
                    json.writeStringProperty("detail", evidence.detail());
                    Json.strings(
                            json,
                            "kernels",
                            evidence.users().stream()
                                    .map(verdict.names()::ofSymbol)
                                    .toList());
                });
    }

    void file(FileReport file) {
        json.writeStringProperty("file", file.place().path());
        json.writeNumberProperty("size", file.size());
        json.writeNumberProperty("kernels", file.kernelCount());
        images(file.images());
        Json.strings(
                json, "layers", file.label() == null ? List.of() : file.label().layers());
        Json.objects(json, "coverage", file.coverage().gpus(), gpu -> {
            json.writeStringProperty("gpu", gpu.name());
            json.writeStringProperty("status", gpu.status().label());
            json.writeNumberProperty("sass", gpu.sass());
            json.writeNumberProperty("jit", gpu.jit());
            json.writeNumberProperty("nothing", gpu.nothing());
        });
    }
}
