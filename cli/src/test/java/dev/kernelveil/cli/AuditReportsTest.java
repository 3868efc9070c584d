package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class AuditReportsTest {
    static final String HOSTILE = "</script><img src=x onerror=alert(1)>{{data}}[a](b){0}\33[2J\r\n\u009b\u202e";

    @TempDir
    Path folder;

    /** A member of an archive and a kernel of a cubin, both with names that try to get out of the text. */
    static Path hostileArchive(Path folder) throws IOException {
        String cubin = new String(AuditSamples.bytes("planted-90.cubin"), ISO_8859_1)
                .replace("check_password", "<b>\33[31m</b>'\"");
        return AuditSamples.zip(folder.resolve("a b#.zip"), Map.of(HOSTILE + ".cubin", cubin.getBytes(ISO_8859_1)));
    }

    @Test
    void theSummaryFitsOneScreenWhateverWasFound() throws IOException {
        Map<String, byte[]> members = new HashMap<>();
        for (int i = 0; i < 5000; i++) {
            members.put(
                    "some/long/folder/".repeat(9) + i + ".ptx",
                    AuditSamples.ptx("sm_" + (70 + i % 3 * 10), List.of("kernel_" + i))
                            .getBytes(UTF_8));
        }
        Path many = AuditSamples.zip(folder.resolve("many.zip"), members);
        Path secret =
                Files.writeString(folder.resolve("secret"), Cli.SECRET + "\nkernelveil-map 1\nkvaaaaaaaaaaaa\tf\n");
        Path sevenZip = Files.writeString(folder.resolve("a.7z"), "7z\274\257\47\34", ISO_8859_1);
        Outcome few = kernelveil("audit", many);
        Outcome most = kernelveil("audit", many, secret, sevenZip, AuditSamples.get(""));
        assertThat(few.out()).contains("5000 ptx", "5000 findings in 5000 files", "GPUs with nothing: sm_35-sm_62");
        assertThat(most.out())
                .contains("vendor-secret", "name-map", "unread", "amd-code", "gpu-coverage", "Findings: ");
        for (Outcome summary : List.of(few, most)) {
            assertThat(summary.out().lines()).hasSizeLessThan(24).allMatch(line -> line.length() <= 100);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "audit",
                "audit -v",
                "audit --format json",
                "audit --format sarif",
                "audit --format html",
                "list",
                "list --format json"
            })
    void noControlCharacterReachesTheTerminal(String command) throws IOException {
        Object[] arguments = Stream.concat(Stream.of(command.split(" ", -1)), Stream.of(hostileArchive(folder)))
                .toArray();
        assertThat(kernelveil(arguments).succeeded().out())
                .containsIgnoringCase("\\u001b")
                .doesNotContainPattern("[\\p{Cc}\\p{Cf}&&[^\n]]");
    }

    @Test
    void jsonKeepsNamesExactly() throws IOException {
        JsonOutput audit = JsonOutput.audit(hostileArchive(folder));
        assertThat(audit.findings("readable-sass").getFirst().get("file").asString())
                .endsWith("!/" + HOSTILE + ".cubin");
        assertThat(audit.strings("names")).anyMatch(name -> name.contains("<b>\33[31m</b>'\""));
    }

    @Test
    void sarifIsValidAgainstItsSchema() throws IOException {
        Path baseline = Files.writeString(
                folder.resolve("known.json"),
                JsonOutput.audit(Samples.SDK).json().toString());
        Path config = Files.writeString(
                folder.resolve("config"), "audit.suppress = [{rule = 'lto-ir', reason = 'For linking'}]");
        JsonNode sarif = JsonOutput.of(kernelveil(
                                "audit",
                                AuditSamples.get(""),
                                Samples.SDK,
                                hostileArchive(folder),
                                "--format",
                                "sarif",
                                "--baseline",
                                baseline,
                                "--config",
                                config)
                        .succeeded())
                .json();
        Schema schema = SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7)
                .getSchema(getClass().getResourceAsStream("/schema/sarif-schema-2.1.0.json"));

        assertThat(schema.validate(sarif)).isEmpty();
        assertThat(sarif.findValuesAsString("justification")).containsExactly("For linking");
        assertThat(sarif.findValuesAsString("baselineState")).contains("unchanged");
        assertThat(sarif.findValuesAsString("uri")).anyMatch(uri -> uri.endsWith("/a%20b%23.zip"));
        assertThat(sarif.findValuesAsString("text")).anyMatch(text -> text.contains("\\[a\\](b){{0}}"));

        ((ObjectNode) sarif.at("/runs/0/results/0")).put("level", "high");
        assertThat(schema.validate(sarif)).isNotEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"json", "sarif", "html"})
    void theSameInputGivesTheSameReport(String format) {
        Object[] command = {"audit", AuditSamples.get("planted.fatbin"), Samples.SDK, "--format", format};
        assertThat(kernelveil(command).succeeded().out())
                .isEqualTo(kernelveil(command).out());
    }
}
