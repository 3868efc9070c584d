package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.runtime.OpenClProgram;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Sealed OpenCL programs, and the calls that build them from C, Python and Java. */
class OpenClBundleTest {
    private static final String PROGRAM = """
            #ifndef GAIN
            #define GAIN 2
            #endif
            int secret_helper(int secret_value) { return secret_value * GAIN; } // A secret.
            kernel void k(global int *out) { out[0] = secret_helper(21); }
            """;

    @TempDir
    Path folder;

    private Path compile(String compiler, Path source, String name, Object... options) {
        Stream<Object> line =
                Stream.of(compiler, "-O2", "-Wall", "-Wextra", "-Werror", "-I" + folder, source, "-o", name);
        Pocl.run(
                        folder,
                        Stream.of(line, Stream.of(options), Pocl.compilerOptions().stream())
                                .flatMap(words -> words)
                                .toArray())
                .succeeded();
        return folder.resolve(name);
    }

    /** The command of a program that builds the sealed kernel with each of its arguments, and prints a line for each. */
    private List<Object> host(String language, Object... options) {
        Path original = Pocl.write(folder.resolve("k.cl"), PROGRAM);
        Path sealed = Pocl.protect(original, folder.resolve("Sealed." + language), options);
        assertThat(Tools.text(sealed)).doesNotContain("secret_helper", "A secret");
        Pocl.kernelveil("verify", original, sealed).succeeded();
        return switch (language) {
            case "h" ->
                List.of(compile(
                        "gcc",
                        Pocl.resource("host.c"),
                        "host",
                        "-std=c99",
                        "-pedantic",
                        "-Wshadow",
                        "-Wconversion",
                        "-Wl,--wrap=free"));
            case "py" ->
                List.of(
                        Path.of(Tools.once("pyopencl_prefix"), "bin/python"),
                        "-B",
                        Pocl.write(folder.resolve("host.py"), Tools.text(Pocl.resource("host.py"))));
            default -> {
                String classes =
                        String.join(":", folder.toString(), jarOf(OpenClProgram.class), jarOf(org.jocl.CL.class));
                assertThat(ToolProvider.getSystemJavaCompiler()
                                .run(
                                        null,
                                        null,
                                        null,
                                        "-nowarn",
                                        "-cp",
                                        classes,
                                        "-d",
                                        folder.toString(),
                                        sealed.toString(),
                                        Pocl.resource("Host.java").toString()))
                        .isZero();
                yield List.of(
                        Tools.JAVA,
                        "-XX:TieredStopAtLevel=1",
                        "--enable-native-access=ALL-UNNAMED",
                        "-Djava.io.tmpdir=" + folder,
                        "-cp",
                        classes,
                        "Host");
            }
        };
    }

    private static String jarOf(Class<?> type) {
        return type.getProtectionDomain().getCodeSource().getLocation().getPath();
    }

    private Outcome run(List<Object> host, Map<String, String> environment, Object... builds) {
        return Tools.run(
                        folder,
                        environment,
                        Stream.concat(host.stream(), Stream.of(builds)).toArray())
                .succeeded();
    }

    @ParameterizedTest
    @ValueSource(strings = {"h", "py", "java"})
    void aLicensedBundleOpensOnlyWithItsLicenceAndRespectsTheOptions(String language) {
        List<Object> host = host(language, "--licensed", "imaging", "--precompile", "--build-options", "-D GAIN=3");
        assertThat(run(
                                host,
                                Pocl.holding(LicenceSamples.licence(draft -> {}), folder),
                                " -D  GAIN=3 ",
                                "-D GAIN=30",
                                "")
                        .after("built"))
                .containsExactly("63 compiled", "630 source", "42 source");
        Outcome refused = run(host, Pocl.holding("", folder), "-D GAIN=3", "");
        assertThat(refused.after("built")).containsExactly("nothing", "nothing");
        assertThat(refused.err()).contains("GPU code withheld", "licence");
    }

    @ParameterizedTest
    @ValueSource(strings = {"h", "py", "java"})
    void withoutSourceOnlyTheCompiledOptionsBuild(String language) {
        List<Object> host =
                host(language, "--spirv", "--no-source", "--build-options", "-DGAIN=3", "--build-options", "");
        Outcome outcome = run(host, Pocl.environment(), "-DGAIN=3", "", "-DGAIN=30");
        assertThat(outcome.after("built")).containsExactly("63 compiled", "42 compiled", "nothing");
        assertThat(outcome.err()).contains("no form for this device and these build options");
    }

    @ParameterizedTest
    @CsvSource({"--spirv, 42 compiled", "--no-source, nothing"})
    void anotherDeviceDoesNotGetTheBinary(String more, String expected) {
        List<Object> host = host("h", "--precompile", more);
        assertThat(run(host, Pocl.environment(), "").out()).contains("42 compiled");
        assertThat(run(host, Pocl.with(Map.of("POCL_DEVICES", "basic")), "").after("built"))
                .containsExactly(expected);
    }

    @Test
    void theClearTextIsWipedBeforeItIsFreed() {
        Outcome outcome = run(host("h"), Pocl.environment(), "");
        assertThat(outcome.after("built")).containsExactly("42 source");
        assertThat(outcome.after("freed"))
                .as("without a wipe, and by the header")
                .containsExactly("1 0");
    }

    @Test
    void theExampleGivesOneResultFromEachForm() {
        Path source = Pocl.EXAMPLE.resolveSibling("enhance.c");
        Tools.run(
                        folder,
                        Pocl.with(Map.of("LDFLAGS", String.join(" ", Pocl.compilerOptions()))),
                        Pocl.EXAMPLE.resolveSibling("build"))
                .succeeded();
        List<String> expected = Pocl.run(folder, "./plain").succeeded().after("result");
        Path header = folder.resolve("enhance_sealed.h");
        for (String options : List.of("--obfuscate light", "--spirv --no-source", "--precompile --no-source")) {
            Pocl.protect(Pocl.EXAMPLE, header, (Object[]) options.split(" ", -1));
            Outcome outcome = Pocl.run(folder, "env", "SHOW_SOURCE=1", compile("g++", source, "sealed", "-DSEALED"))
                    .succeeded();
            assertThat(outcome.after("result")).as(options).hasSize(1).isEqualTo(expected);
            assertThat(outcome.out()).doesNotContain(Pocl.SECRETS).doesNotContain("//", "/*", "0.8125", "37.25");
        }
    }

    @Test
    void verifyRunsEveryForm() {
        Path original = Pocl.write(folder.resolve("k.cl"), PROGRAM);
        Path header = Pocl.protect(original, folder.resolve("k.h"), "--spirv", "--precompile");
        assertThat(Pocl.kernelveil("verify", original, header, "--run")
                        .succeeded()
                        .out())
                .contains("3 kernels ran with the same results");
        Pocl.protect(original, header, "--precompile", "--no-source");
        Outcome outcome = Pocl.kernelveil("verify", Pocl.write(original, PROGRAM.replace("21", "22")), header, "--run");
        assertThat(outcome.status()).isOne();
    }

    @Test
    void theSameSourceGivesTheSameBundle() {
        byte[] first = Tools.bytes(Pocl.protect(Pocl.EXAMPLE, folder.resolve("k.h"), "--spirv"));
        assertThat(Pocl.protect(Pocl.EXAMPLE, folder.resolve("k.h"), "--spirv")).hasBinaryContent(first);
    }

    @ParameterizedTest
    @CsvSource({
        "k.h, --no-source, leaves nothing to run",
        "k.cl, --precompile, fill a sealed bundle",
        "k.cl, --licensed=imaging, no licence could guard it",
        "k.spv, --licensed=imaging, no licence could guard it",
        "k.h, --obfuscate=strong, only --obfuscate light",
        "k.h, --arch=sm_90, do not apply"
    })
    void optionsThatCannotBeFollowedAreRefused(String output, String option, String cause) {
        LicenceSamples.vendor(folder.resolve("vendor"))
                .run("protect", Pocl.EXAMPLE, "-o", folder.resolve(output), option)
                .wasRefused(cause);
        assertThat(folder.resolve(output)).doesNotExist();
    }
}
