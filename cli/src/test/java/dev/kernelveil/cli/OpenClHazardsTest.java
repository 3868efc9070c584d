package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.launch.Argument;
import dev.kernelveil.launch.Dim3;
import dev.kernelveil.launch.Launch;
import dev.kernelveil.launch.opencl.OpenCl;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs source that trips up renamers, before and after protection. */
class OpenClHazardsTest {
    @AutoClose
    private static OpenCl platform;

    private static final Pattern CLAIM = Pattern.compile("(?m)^(?:gives (.*)-> (.*)|holds (.*))\n");

    @TempDir
    Path folder;

    @BeforeAll
    static void start() {
        platform = new OpenCl(Pocl.environment());
    }

    static Stream<Named<String>> hazards() {
        return Stream.of(Tools.text(Pocl.resource("hazards.txt")).split("\n== ", -1))
                .skip(1)
                .map(hazard -> hazard.split("\n", 2))
                .map(parts -> Named.of(parts[0], parts[1]));
    }

    private static String numbers(String source, String options, int count) {
        Launch launch = Launch.of("k", Dim3.of(1), Dim3.of(1), List.of(Argument.buffer(Bytes.zeros(4L * count))));
        Bytes out = platform.program(platform.devices().getFirst(), Bytes.of(source), options)
                .run(launch)
                .buffers()
                .getFirst();
        return IntStream.range(0, count).mapToObj(i -> "" + out.i32(4L * i)).collect(Collectors.joining(" "));
    }

    private String protect(Path original, String name, Object... options) {
        Path result = Pocl.protect(original, folder.resolve(name), options);
        Pocl.kernelveil("verify", original, result).succeeded();
        return Tools.text(result);
    }

    @ParameterizedTest
    @MethodSource("hazards")
    void theResultStaysAndTheSecretsGo(String hazard) {
        String source = CLAIM.matcher(hazard).replaceAll("");
        Path original = Pocl.write(folder.resolve("original.cl"), source);
        String renamed = protect(original, "renamed.cl");
        String obfuscated = protect(original, "obfuscated.cl", "--obfuscate", "light");
        assertThat(source).containsIgnoringCase("secret");
        assertThat(renamed + obfuscated).doesNotContainIgnoringCase("secret");
        assertThat(protect(original, "again.cl", "--obfuscate", "light")).isEqualTo(obfuscated);
        assertThat(hazard).startsWith("gives ");
        for (Matcher claim = CLAIM.matcher(hazard); claim.find(); ) {
            for (String text : Stream.of(source, renamed, obfuscated).distinct().toList()) {
                if (claim.group(3) != null) {
                    assertThat(text).contains(claim.group(3));
                } else {
                    assertThat(numbers(text, claim.group(1), claim.group(2).split(" ", -1).length))
                            .as(text)
                            .isEqualTo(claim.group(2));
                }
            }
        }
    }

    /** PoCL has neither pipes nor queues on the device, so Clang's IR stands in for a run. */
    @ParameterizedTest
    @ValueSource(strings = {"CL2.0", "CL3.0"})
    void newerOpenClCompilesToTheSameIr(String standard) {
        Path original = Pocl.resource("newer.cl");
        Path result = Pocl.protect(original, folder.resolve("newer.cl"));
        assertThat(Tools.text(result)).doesNotContain("secret");
        String retraced = Cli.VENDOR
                .reading(ir(result, standard))
                .run("retrace", original, "--mangled")
                .out();
        assertThat(withoutMangledNames(retraced))
                .contains("__enqueue_kernel")
                .isEqualTo(withoutMangledNames(ir(original, standard)));
    }

    private static String withoutMangledNames(String ir) {
        return ir.replaceAll("@_Z\\d+(?:secret_twice|kv\\w+)i", "@overloaded");
    }

    private static String ir(Path source, String standard) {
        return Tools.run(
                        source.getParent(),
                        Pocl.environment(),
                        Pocl.tool("clang-19"),
                        "-target",
                        "spir64",
                        "-cl-std=" + standard,
                        "-O2",
                        "-fdiscard-value-names",
                        "-S",
                        "-emit-llvm",
                        "-o",
                        "-",
                        source.getFileName())
                .succeeded()
                .out();
    }
}
