package dev.kernelveil.audit.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.audit.FileReport;
import dev.kernelveil.audit.Kernel;
import dev.kernelveil.audit.Names;
import dev.kernelveil.audit.Verdict;
import dev.kernelveil.audit.image.Graph;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.text.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.zip.DeflaterOutputStream;
import tools.jackson.core.JsonGenerator;

/**
 * The report as one page that needs no other file. Whatever comes from the audited files travels as JSON, and the
 * page's script only ever makes text nodes of it.
 */
public final class HtmlReport {
    /** Graphs are compressed in batches of this many kernels, and the page unpacks one when it is first needed. */
    private static final int BATCH = 64;

    private record Row(int file, Kernel kernel) {}

    private HtmlReport() {}

    /** The audit has to have been made with its kernels. */
    public static void write(Verdict verdict, PrintWriter out) {
        List<Row> rows = new ArrayList<>();
        List<FileReport> files = verdict.audit().files();
        for (int i = 0; i < files.size(); i++) {
            for (Kernel kernel : files.get(i).kernels()) {
                rows.add(new Row(i, kernel));
            }
        }
        List<List<Row>> batches = new ArrayList<>();
        for (int at = 0; at < rows.size(); at += BATCH) {
            batches.add(rows.subList(at, Math.min(rows.size(), at + BATCH)));
        }
        verdict.names().prepare(verdict.audit().findings());
        String data = Json.compactObject(json -> {
            JsonReport report = new JsonReport(verdict, json);
            report.summary();
            Json.objects(json, "findings", verdict.findings(), report::finding);
            Json.objects(json, "files", files, report::file);
            Json.objects(json, "kernels", rows, row -> kernel(json, row, verdict.names()));
            json.writeNumberProperty("batch", BATCH);
            Json.strings(json, "graphs", Parallel.map(batches, HtmlReport::packedGraphs));
        });
        String script = resource("graph.js") + resource("report.js");
        String style = resource("report.css");
        out.print(resource("report.html")
                .replace(
                        "{{policy}}",
                        "default-src 'none'; script-src " + hashOf(script) + "; style-src " + hashOf(style))
                .replace("{{style}}", style)
                .replace("{{script}}", script)
                // Last, so that no placeholder is looked for in it; and with no '<', it cannot end its element.
                .replace("{{data}}", data.replace("<", "\\u003c")));
    }

    private static void kernel(JsonGenerator json, Row row, Names names) {
        json.writeStringProperty("name", names.ofSymbol(row.kernel.symbol()));
        json.writeNumberProperty("file", row.file);
        json.writeNumberProperty("size", row.kernel.size());
        json.writeStringProperty("from", row.kernel.drawnFrom());
        Json.strings(json, "images", row.kernel.images());
    }

    private static String packedGraphs(List<Row> batch) {
        String graphs = Json.compactObject(json -> Json.objects(json, "graphs", batch, row -> {
            Graph graph = row.kernel.graph();
            List<Graph.Node> nodes = graph == null ? List.of() : graph.nodes();
            Json.objects(json, "nodes", nodes, node -> {
                json.writeStringProperty("title", node.title());
                json.writeNumberProperty("size", node.instructions());
                Json.strings(json, "lines", node.lines());
                json.writeArrayPropertyStart("next");
                node.successors().forEach(json::writeNumber);
                json.writeEndArray();
            });
        }));
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream deflated = new DeflaterOutputStream(packed)) {
            deflated.write(graphs.getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Base64.getEncoder().encodeToString(packed.toByteArray());
    }

    private static String hashOf(String element) {
        return "'sha256-" + Base64.getEncoder().encodeToString(Names.sha256(element)) + "'";
    }

    /** With the line ends that a browser sees, since the policy's hashes depend on them. */
    private static String resource(String name) {
        try (InputStream in = Objects.requireNonNull(HtmlReport.class.getResourceAsStream(name))) {
            return new String(in.readAllBytes(), UTF_8).replace("\r\n", "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
