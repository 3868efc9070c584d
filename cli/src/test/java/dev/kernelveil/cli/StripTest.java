package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.fatbin.ImageKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StripTest {
    @TempDir
    Path folder;

    @Test
    void imagesLoseTheirLineTablesPtxTextAndCommandLines() throws IOException {
        Path original = Samples.named("libshared.so");
        String[] leaks = {".debug_line", ".nv_debug_ptx_txt", ".loc", ".file", "-arch sm_90", "--generate-line-info"};
        assertThat(Recording.of(original, folder).everything()).contains(leaks);
        assertThat(Recording.of(Cli.protect(original, folder), folder)
                        .everything()
                        .replace(".local", ""))
                .doesNotContain(leaks);
    }

    @ParameterizedTest
    @ValueSource(strings = {"asserting", "asserting-sass"})
    void assertsKeepTheirConditionAndTheirPlaceCanBeRetraced(String name) throws IOException {
        Path original = Samples.named(name);
        List<String> before = deviceTexts(original);
        List<String> after = deviceTexts(Cli.protect(original, folder));
        assertThat(before).contains("asserting.cu", "void secret_checked(T *, int) [with T = float]");
        assertThat(after)
                .contains("limit > 10")
                .noneMatch(text -> text.contains("asserting") || text.contains("secret"));
        assertThat(Cli.VENDOR
                        .reading(String.join("\n", after))
                        .run("retrace", original)
                        .out())
                .isEqualTo(String.join("\n", before));
    }

    private List<String> deviceTexts(Path file) throws IOException {
        return Recording.of(file, folder).images().stream()
                .filter(image -> image.kind() == ImageKind.CUBIN)
                .flatMap(image -> Cubin.read(image.content()).texts().stream())
                .map(Cubin.Text::text)
                .toList();
    }

    @Test
    void aPathThatAKernelReadsIsDataAndStays() throws IOException {
        Path source = Files.writeString(folder.resolve("reads.cu"), """
                #include <cassert>
                extern "C" __global__ void pick(char *out, int i) { assert(i >= 0); *out = "shaders/blur.cu"[i]; }
                """);
        Path original = folder.resolve("reads.fatbin");
        Tools.run(Tools.cuda().resolve("bin/nvcc"), "-arch=sm_90", "-fatbin", "--no-compress", source, "-o", original)
                .succeeded();
        Path result = folder.resolve("result.fatbin");
        assertThat(kernelveil("protect", original, "-o", result).succeeded().out())
                .contains("Kept, paths", "shaders/blur.cu");
        assertThat(Tools.text(result)).contains("shaders/blur.cu\0").doesNotContain("reads.cu");
    }

    @Test
    void theBuildIdStaysAndTheDebugFileLetsGdbReadACoreDump() throws IOException {
        Path original = Samples.named("libshared.so");
        Path debug = folder.resolve("libshared.debug");
        Path result = Cli.protect(original, folder, "--debug-file", debug);
        assertThat(Samples.elf(original).section(".debug_info")).isPresent();
        assertThat(Samples.elf(result).sections())
                .noneMatch(section -> section.name().startsWith(".debug"));
        assertThat(buildId(result)).isEqualTo(buildId(original)).isEqualTo(buildId(debug));
        assertThat(Samples.section(result, ".note.gnu.build-id").offset()).isLessThan(4000);

        Path core = folder.resolve("core");
        Map<String, String> environment = Recording.environment();
        gdb(
                "-ex",
                "set startup-with-shell off",
                "-ex",
                "set breakpoint pending on",
                "-ex",
                "break cudaMemcpyToSymbol",
                "-ex",
                "set environment LD_LIBRARY_PATH " + environment.get("LD_LIBRARY_PATH"),
                "-ex",
                "run " + result,
                "-ex",
                "generate-core-file " + core,
                Samples.named("host"));
        assertThat(gdb("-ex", "backtrace", Samples.named("host"), core))
                .containsPattern("sample_main .*basic\\.cu:\\d+");
        Files.delete(debug);
        assertThat(gdb("-ex", "backtrace", Samples.named("host"), core))
                .contains("sample_main")
                .doesNotContain("basic.cu");
    }

    private static String gdb(Object... arguments) {
        List<Object> command = new ArrayList<>(List.of(Tools.workbench("gdb"), "-batch", "-nx"));
        command.addAll(List.of(arguments));
        return Tools.run(command.toArray()).succeeded().out();
    }

    private static String buildId(Path file) {
        return Tools.run(Tools.workbench("readelf"), "--notes", file)
                .out()
                .lines()
                .filter(line -> line.contains("Build ID"))
                .findFirst()
                .orElseThrow();
    }
}
