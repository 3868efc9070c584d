package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.fatbin.FatbinEntry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ArchitectureChoiceTest {
    @TempDir
    Path folder;

    private Path result() {
        return folder.resolve("result.so");
    }

    private List<String> images() throws IOException {
        kernelveil("verify", Samples.SDK, result()).succeeded();
        return Recording.of(result(), folder).images().stream()
                .map(FatbinEntry::describe)
                .toList();
    }

    @Test
    void ptxStaysByDefaultAndTheGpusThatCompileItAreNamed() throws IOException {
        String report =
                kernelveil("protect", Samples.SDK, "-o", result()).succeeded().out();
        assertThat(report)
                .contains("caches in the clear: sm_100, sm_103, sm_110, sm_120, sm_121, newer.")
                .doesNotContain("lost");
        assertThat(images()).containsExactlyInAnyOrder("sm_80 cubin", "sm_90 cubin", "sm_90 ptx");
    }

    @Test
    void droppingPtxNamesTheGpusThatAreLost() throws IOException {
        String report = kernelveil("protect", Samples.SDK, "-o", result(), "--ptx", "drop")
                .succeeded()
                .out();
        assertThat(report).contains("GPUs lost: sm_100, sm_103, sm_110, sm_120, sm_121, newer.");
        assertThat(images()).containsExactly("sm_80 cubin", "sm_90 cubin");
    }

    @Test
    void archKeepsTheCubinThatEachGpuWouldHaveChosen() throws IOException {
        assertThat(kernelveil("protect", Samples.SDK, "-o", result(), "--arch", "8.6", "--ptx=drop")
                        .succeeded()
                        .out())
                .contains("GPUs lost: sm_90,");
        assertThat(images()).containsExactly("sm_80 cubin");
    }

    @Test
    void archCompilesWhatIsMissing() throws IOException {
        Cli withToolkit = new Cli(
                Map.of(
                        "KERNELVEIL_KEY",
                        Cli.SECRET,
                        "PATH",
                        Tools.cuda().resolve("bin").toString()),
                "");
        String report = withToolkit
                .run("protect", Samples.SDK, "-o", result(), "--arch", "sm_90,SM_120")
                .succeeded()
                .out();
        assertThat(report).contains("GPUs with SASS: sm_90, sm_120, sm_121.", "GPUs lost: sm_80, sm_86, sm_89.");
        assertThat(images()).containsExactlyInAnyOrder("sm_120 cubin", "sm_90 cubin", "sm_90 ptx");
        Recording recording = Recording.of(result(), folder);
        assertThat(recording.everything()).doesNotContain("in.ptx", "bilateral");
        assertThat(Tools.run(
                                Tools.peer("cuobjdump"),
                                "-arch",
                                "sm_120",
                                "-symbols",
                                recording.files("wrapper").getFirst())
                        .succeeded()
                        .out())
                .contains(recording.registeredNames());
    }

    @Test
    void whatCannotBeCompiledIsRefused() {
        Cli withoutToolkit =
                new Cli(Map.of("KERNELVEIL_KEY", Cli.SECRET, "CUDA_HOME", "/absent", "CUDA_PATH", "/absent"), "");
        withoutToolkit
                .run("protect", Samples.SDK, "-o", result(), "--arch", "120")
                .wasRefused("no SASS for sm_120 and no ptxas");
        kernelveil("protect", Samples.SDK, "-o", result(), "--arch", "hopper").wasRefused("--arch", "'hopper'");
        kernelveil("protect", Samples.SDK, "-o", result(), "--arch", "70").wasRefused("sm_70", "no code");
        kernelveil("protect", Samples.named("separate-ptx"), "-o", result(), "--arch", "90")
                .wasRefused("device linker");
        kernelveil("protect", Samples.named("ptx-only"), "-o", result(), "--ptx", "drop")
                .wasRefused("holds only PTX");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void bestCompressionIsSmaller() throws IOException {
        Path original = Samples.named("libnested.so");
        Path best = Cli.protect(original, folder.resolve("best"), "--compress", "best");
        assertThat(Files.size(best))
                .isLessThan(Files.size(Cli.protect(original, folder)))
                .isLessThan(Files.size(original));
        kernelveil("verify", original, best).succeeded();
    }
}
