package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** CMake, GitHub Actions and the shells. */
class IntegrationTest {
    @TempDir
    Path folder;

    private Outcome cmake(String secret, Object... arguments) {
        Map<String, String> environment = Map.of(
                "KERNELVEIL_KEY",
                secret,
                "PATH",
                Tools.integration("") + ":" + Tools.cuda().resolve("bin") + ":" + System.getenv("PATH"),
                "CC",
                "x86_64-conda-linux-gnu-gcc");
        return Tools.run(
                folder,
                environment,
                Stream.concat(Stream.of(Tools.integration("cmake")), Stream.of(arguments))
                        .toArray());
    }

    private List<String> protectedByBuild() {
        return cmake(Cli.SECRET, "--build", "my build").succeeded().after("Protected");
    }

    @Test
    void cmakeProtectsOncePerLinkAndNeverLeavesAPlainFile() throws IOException {
        Tools.run("cp", "-R", "examples", folder.resolve("my sources")).succeeded();
        cmake(
                        Cli.SECRET,
                        "-GNinja",
                        "-S",
                        "my sources/cmake",
                        "-B",
                        "my build",
                        "-DCMAKE_BUILD_TYPE=Release",
                        "-DCMAKE_INSTALL_LIBDIR=lib",
                        "-DKernelveil_DIR=" + FreshClone.folder().resolve("cmake"))
                .succeeded();
        Path library = folder.resolve("my build/libsdk.so");
        Path original = folder.resolve("my build/kernelveil/sdk/Release/original/libsdk.so.1.0");

        assertThat(cmake("not a secret", "--build", "my build", "--target", "sdk")
                        .out())
                .contains("not a vendor secret");
        assertThat(library.resolveSibling("libsdk.so.1.0")).doesNotExist();

        assertThat(protectedByBuild()).hasSize(2);
        assertThat(protectedByBuild()).isEmpty();
        kernelveil("verify", original, library).succeeded();
        assertThat(Tools.text(original)).contains("bilateral_denoise");
        assertThat(Tools.text(folder.resolve("my build/sdk.map"))).contains("bilateral_denoise");
        assertThat(Tools.text(library)).doesNotContain("bilateral_denoise");

        Files.writeString(folder.resolve("my sources/sdk/sdk.cu"), "int sdk_added;\n", StandardOpenOption.APPEND);
        assertThat(protectedByBuild()).singleElement().asString().contains("libsdk.so");
        assertThat(Tools.text(library)).contains("sdk_added");

        Path lists = folder.resolve("my sources/cmake/CMakeLists.txt");
        Files.writeString(lists, Files.readString(lists).replace("MAP sdk.map", "MAP sdk.map KEEP \"*bilateral_*(*\""));
        assertThat(protectedByBuild()).hasSize(1);
        assertThat(Tools.text(library)).contains("bilateral_denoise");

        cmake(Cli.SECRET, "--install", "my build", "--strip", "--prefix", "to ship")
                .succeeded();
        Path shipped = folder.resolve("to ship");
        assertThat(Tools.run(Tools.workbench("patchelf"), "--print-rpath", shipped.resolve("lib/libsdk.so"))
                        .out())
                .contains("$ORIGIN");
        assertThat(kernelveil("audit", shipped, "--fail-on", "high").succeeded().out())
                .contains("no readable GPU code", "protected-file");
        assertThat(Tools.text(shipped.resolve("bin/wave"))).contains("KVBLOB").doesNotContain("secret_wave");
    }

    @Test
    void theWorkflowIsValidAndItsCommandsRun() throws IOException {
        Path workflow = Tools.ROOT.resolve("examples/github/protect.yml");
        Tools.run(Tools.integration("actionlint"), "-shellcheck", Tools.workbench("shellcheck"), workflow)
                .succeeded();

        List<String> commands = Files.readAllLines(workflow).stream()
                .map(line -> line.replace("run:", "").strip())
                .filter(line -> line.startsWith("kernelveil "))
                .map(line -> "\"$0\"/" + line)
                .toList();
        Files.copy(Samples.SDK, folder.resolve("libsdk.so"));
        Tools.run(folder, FreshClone.ENVIRONMENT, "bash", "-ec", String.join("\n", commands), FreshClone.folder())
                .succeeded();
        assertThat(folder.resolve("kernelveil.sarif")).content().contains("2.1.0", "dist/libsdk.so");
    }

    private List<String> completions(String line) {
        String script =
                "source completion; read -ra COMP_WORDS <<<\"$0\"; COMP_LINE=$0; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))"
                        + "; _complete_kernelveil; printf '%s\\n' \"${COMPREPLY[@]}\"";
        return Tools.run(folder, Map.of(), "bash", "-c", script, line)
                .succeeded()
                .out()
                .lines()
                .toList();
    }

    @Test
    void theShellsCompleteCommandsOptionsAndValues() throws IOException {
        Files.writeString(
                folder.resolve("completion"),
                kernelveil("completion").succeeded().out());
        assertThat(completions("kernelveil pro")).containsExactly("protect");
        assertThat(completions("kernelveil audit --fa")).containsExactly("--fail-on");
        assertThat(completions("kernelveil audit --format sa")).containsExactly("sarif");
        assertThat(completions("kernelveil protect compl")).containsExactly("completion");
        assertThat(Tools.run(
                                folder,
                                Map.of("HOME", folder.toString()),
                                Tools.integration("zsh"),
                                "-fc",
                                "source ./completion && print $_comps[kernelveil]")
                        .out())
                .contains("_complete_kernelveil");
    }
}
