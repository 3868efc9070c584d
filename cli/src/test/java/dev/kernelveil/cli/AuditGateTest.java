package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The audit as a CI gate: exit statuses, baselines and suppressions. */
class AuditGateTest {
    @TempDir
    Path folder;

    private Path module(String name, String... kernels) throws IOException {
        Files.createDirectories(folder.resolve(name).getParent());
        return Files.writeString(folder.resolve(name), AuditSamples.ptx("sm_80", List.of(kernels)));
    }

    private Path config(String text) throws IOException {
        return Files.writeString(folder.resolve("kernelveil.toml"), text);
    }

    @Test
    void aProtectedLibraryPassesAndItsOriginalDoesNot() {
        Path sealed = folder.resolve("libsdk.so");
        kernelveil("protect", Samples.SDK, "-o", sealed).succeeded();
        assertThat(kernelveil("audit", Samples.SDK).status()).isZero();
        assertThat(kernelveil("audit", Samples.SDK, "--fail-on", "high").status())
                .isOne();
        assertThat(kernelveil("audit", sealed, "--fail-on", "high").status()).isZero();
        assertThat(kernelveil("audit", sealed, "--fail-on", "medium").status()).isZero();
        assertThat(kernelveil("audit", sealed, "--fail-on", "low").status()).isOne();
    }

    @Test
    void aBaselineAcceptsTheNextReleaseUntilItLeaksMore() throws IOException {
        module("old/sdk-1.9.0/a.ptx", "blur");
        Path baseline = Files.writeString(
                folder.resolve("baseline.json"),
                JsonOutput.audit(folder.resolve("old")).json().toString());
        module("new/sdk-1.10.2/a.ptx", "blur");
        Object[] gate = {"audit", folder.resolve("new"), "--baseline", baseline, "--fail-on", "low", "--format", "json"
        };
        assertThat(JsonOutput.of(kernelveil(gate).succeeded()).json().findValuesAsString("state"))
                .containsOnly("baseline");

        module("new/sdk-1.10.2/a.ptx", "blur", "sharpen");
        assertThat(kernelveil(gate).status()).isOne();
        assertThat(JsonOutput.of(kernelveil(gate)).subjects("readable-ptx")).containsExactly("sharpen");

        module("new/sdk-1.10.2/a.ptx", "blur");
        module("new/sdk-1.10.2/b.ptx", "blur");
        assertThat(kernelveil(gate).status()).isOne();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"format": "kernelveil-audit", "version": 2} | newer kernelveil
            {"runs": []}                                 | not a baseline
            ''                                           | not a baseline
            {"format":                                   | line 1
            """)
    void refusesWhatIsNoBaseline(String content, String cause) throws IOException {
        Path baseline = Files.writeString(folder.resolve("baseline.json"), content);
        kernelveil("audit", Samples.SDK, "--baseline", baseline).wasRefused("baseline.json", cause);
    }

    @Test
    void aSuppressionCoversOnlyWhatItNamesAndKeepsItsReason() throws IOException {
        Path config = config("""
                [audit]
                fail-on = "high"

                [[audit.suppress]]
                rule = "readable-ptx"
                file = "samples/*"
                subject = "demo_*"
                reason = "Published as a tutorial"

                [[audit.suppress]]
                rule = "lto-ir"
                reason = "Left over"
                """);
        module("dist/samples/a.ptx", "demo_add");
        Object[] gate = {"audit", folder.resolve("dist"), "--config", config, "--format", "json"};
        Outcome passed = kernelveil(gate).succeeded();
        assertThat(JsonOutput.of(passed).findings("readable-ptx").toString())
                .contains("suppressed", "Published as a tutorial");
        assertThat(passed.err()).contains("lto-ir", "matches nothing").doesNotContain("readable-ptx");

        module("dist/samples/a.ptx", "demo_add", "denoise");
        assertThat(kernelveil(gate).status()).isOne();

        module("dist/samples/a.ptx", "demo_add");
        module("dist/lib/a.ptx", "demo_add");
        assertThat(kernelveil(gate).status()).isOne();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            suppress = [{rule = 'unread'}]                           | needs a reason
            suppress = [{rule = 'unread', reason = ' '}]             | needs a reason
            suppress = [{rule = 'ptx', reason = 'r'}]                | no rule called 'ptx'
            suppress = [{rule = 'unread', reason = 'r', path = 'p'}] | 'path'
            suppress = {rule = 'unread', reason = 'r'}               | two brackets
            supress = [{rule = 'unread', reason = 'r'}]              | 'supress'
            """)
    void refusesABadSuppression(String line, String cause) throws IOException {
        kernelveil("audit", Samples.SDK, "--config", config("[audit]\n" + line)).wasRefused("kernelveil.toml", cause);
    }

    @Test
    void aMissingInputIsBadInputAndADamagedOneIsAFinding() throws IOException {
        kernelveil("audit", folder.resolve("absent")).wasRefused("absent", "no such file");
        Path cut = Files.write(folder.resolve("cut.dll"), Arrays.copyOf(AuditSamples.bytes("asks.dll"), 0x900));
        assertThat(JsonOutput.audit(cut).messages("unread"))
                .singleElement()
                .asString()
                .contains("truncated");
        kernelveil("list", cut).wasRefused("cut.dll", "truncated");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "planted.fatbin",
                "planted-90.cubin",
                "planted.ptx",
                "silent.dll",
                "silent.obj",
                "objects.a",
                "amd.hsaco"
            })
    void damagedFilesNeverCrashAnyCommand(String sample) throws IOException {
        Random random = new Random(sample.hashCode());
        Path damaged = Files.createDirectory(folder.resolve("damaged"));
        for (int i = 0; i < Integer.getInteger("damaged.copies", 60); i++) {
            byte[] bytes = AuditSamples.bytes(sample);
            for (int changes = 1 + random.nextInt(8); changes > 0; changes--) {
                // Headers and tables lie at the two ends.
                int distance = random.nextInt(random.nextBoolean() ? bytes.length : Math.min(bytes.length, 1500));
                bytes[random.nextBoolean() ? distance : bytes.length - 1 - distance] = (byte) random.nextInt(256);
            }
            Files.write(
                    damaged.resolve("copy" + i),
                    i % 10 == 0 ? Arrays.copyOf(bytes, random.nextInt(bytes.length)) : bytes);
        }
        assertThat(kernelveil("audit", damaged, "--format", "html").succeeded().out())
                .contains("\"rule\":\"unread\"");
        Outcome extract = kernelveil("extract", damaged, "--readable", "-o", folder.resolve("out"));
        assertThat(extract.status()).as(extract.err()).isEqualTo(2);
    }
}
