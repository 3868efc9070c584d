package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class KeptNamesTest {
    private static final String STUB = "_Z17customer_launchedPf";

    @TempDir
    Path folder;

    private final Path strings = Samples.named("libstrings.so");

    private static String exports(Path library) {
        return Tools.run(Tools.workbench("nm"), "--dynamic", "--defined-only", library)
                .succeeded()
                .out();
    }

    @Test
    void stringsThatShareBytesWithANameStayWhole() throws IOException {
        assertThat(Tools.text(strings))
                .as("the linker shares the bytes")
                .doesNotContain("\0suffix\0")
                .contains("long_tail_kernel\0");
        Path result = Cli.protect(strings, folder);
        Recording recording = Recording.ofScript(folder, "open", result, "call", "message_length");
        assertThat(recording.outcome().after("returned")).containsExactly("3306");
        assertThat(recording.registeredNames()).hasSize(4).allMatch(name -> name.startsWith("kv"));
        assertThat(Tools.text(result)).doesNotContain("head_then").contains("cannot start the long_tail_kernel\0");
    }

    @Test
    void exportedStubsAreHiddenAndReportedButOrdinaryFunctionsStay() throws IOException {
        assertThat(exports(strings)).contains(STUB, "__device_stub_", "secret_inlined", "_Z4twinPf");
        Path result = folder.resolve("result.so");
        assertThat(kernelveil("protect", strings, "-o", result).succeeded().out())
                .contains("No longer exported", STUB);
        assertThat(exports(result))
                .contains("_Z4twinPf", "sample_main")
                .doesNotContain("customer_launched", "__device_stub_", "secret_");
        assertThat(Tools.text(result)).doesNotContain("customer_launched");
        Outcome lookups = Recording.ofScript(folder, "open", result, "call", STUB, "call", "_Z4twinPf")
                .outcome();
        assertThat(lookups.after("missing")).containsExactly(STUB);
    }

    @Test
    void aLinkerStillTakesALibraryWhoseStubsAreHidden() throws IOException {
        Path result = Cli.protect(strings, folder);
        Path source = Files.writeString(
                folder.resolve("user.c"), "int message_length(void); int main(void) { return message_length(); }");
        for (String linker : List.of("bfd", "gold", "lld")) {
            Outcome linking = Tools.run(
                    Tools.cuda().resolve("bin/x86_64-conda-linux-gnu-gcc"),
                    source,
                    result,
                    "-B",
                    Tools.workbench(""),
                    "-fuse-ld=" + linker,
                    "-Wl,-rpath-link," + Tools.cuda().resolve("lib"),
                    "-Wl,--allow-shlib-undefined",
                    "-o",
                    folder.resolve("user"));
            assertThat(linking.succeeded().err()).isEmpty();
        }
    }

    @Test
    void aStubThatAFileBesideTheInputImportsStays() throws IOException {
        Path input = Samples.copy(strings, folder.resolve("in/libstrings.so"));
        Samples.copy(Samples.named("parts/libcustomer.so"), folder.resolve("in/libcustomer.so"));
        Files.writeString(folder.resolve("in/notes.txt"), "head_then_suffix");
        Path result = folder.resolve("result.so");
        assertThat(kernelveil("protect", input, "-o", result).succeeded().out())
                .contains("libcustomer.so imports their launch stubs", "To hide them");
        assertThat(exports(result)).contains(STUB).doesNotContain("head_then_suffix");
        assertThat(Recording.of(result, folder).registeredNames()).contains(STUB);
        kernelveil("verify", input, result).succeeded();
    }

    @Test
    void usedByCountsImportsAndMentions() throws IOException {
        Path script = Files.writeString(folder.resolve("driver.py"), "library.head_then_suffix\r\n");
        Path result =
                Cli.protect(strings, folder, "--used-by", Samples.named("parts/libcustomer.so"), "--used-by", script);
        assertThat(exports(result)).contains(STUB, "head_then_suffix").doesNotContain("tail_kernel");
        kernelveil("protect", strings, "-o", result, "--used-by", folder.resolve("absent"))
                .wasRefused("absent", "no such file");
    }

    @Test
    void namesThatAreLookedUpAreKeptWithTheirReason() throws IOException {
        Path result = folder.resolve("libembedded.so");
        var report = new JsonMapper()
                .readTree(kernelveil("protect", Samples.named("libembedded.so"), "-o", result, "--format", "json")
                        .succeeded()
                        .out());
        assertThat(report.get("kept").values())
                .extracting(kept -> kept.get("reason").asString() + " " + kept.get("names"))
                .containsExactly("no-wrapper [\"public_wave\"]", "used-by-host [\"looked_up_scale\"]");
        assertThat(Recording.of(result, folder).registeredNames()).contains("looked_up_scale");
    }

    @Test
    void ltoIrKeepsTheNamesThatItHoldsAndSaysSo() {
        Outcome outcome = kernelveil("protect", Samples.named("link-time-optimised"), "-o", folder.resolve("result"));
        assertThat(outcome.succeeded().out()).contains("LTO IR", "secret_second_stage", "--ptx drop");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "_ZN7imaging17bilateral*",
                "imaging::bilateral_denoise",
                "bilateral_denoise",
                "*bilateral_denoise<3>*",
                "imaging::bilateral_denoise<3>",
                "imaging::bi?ateral_denoise<(int)3>(const float*, float*, int, int)"
            })
    void keepTakesMangledAndDemangledGlobs(String glob) throws IOException {
        Path result = Cli.protect(Samples.SDK, folder, "--keep", glob);
        assertThat(Recording.of(result, folder).registeredNames())
                .filteredOn(name -> !name.startsWith("kv"))
                .singleElement()
                .asString()
                .contains("bilateral_denoise");
        kernelveil("verify", Samples.SDK, result).succeeded();
    }

    @Test
    void aKeptKernelStaysExportedAndAnIdleGlobIsPointedOut() {
        Path result = folder.resolve("result.so");
        Outcome outcome =
                kernelveil("protect", strings, "-o", result, "--keep", "customer_launched", "--keep", "misspelt*");
        assertThat(outcome.succeeded().err())
                .contains("'misspelt*' matches no name")
                .doesNotContain("customer_launched");
        assertThat(exports(result)).contains(STUB);
    }

    @Test
    void anotherSecretGivesOtherNames() throws IOException {
        Path other = folder.resolve("other.so");
        Cli.OTHER_VENDOR.run("protect", Samples.SDK, "-o", other).succeeded();
        assertThat(Recording.of(other, folder).registeredNames())
                .doesNotContainAnyElementsOf(
                        Recording.of(Cli.protect(Samples.SDK, folder), folder).registeredNames());
    }
}
