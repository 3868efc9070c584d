package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.launch.Argument;
import dev.kernelveil.launch.Dim3;
import dev.kernelveil.launch.Launch;
import dev.kernelveil.launch.opencl.BuildFailure;
import dev.kernelveil.launch.opencl.OpenCl;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** OpenCL source that a finished binary holds as strings. */
class OpenClStringsTest {
    @AutoClose
    private static OpenCl platform;

    private static final String OPTIONS = "-DOFFSET=tuned()+1";

    /** The kernel of each writes the way's number, from 1. */
    private static final List<String> WAYS =
            List.of("whole", "joined", "lines", "pattern", "replaced", "array", "generated");

    private static final String[] SOURCE = {
        "secret_helper",
        "A secret comment",
        "shared_helper",
        "second_line",
        "secret pattern",
        "left = 2",
        "secret_array",
        "generated_line",
        "__kernel"
    };

    @TempDir
    Path folder;

    @BeforeAll
    static void start() {
        platform = new OpenCl(Pocl.environment());
    }

    private Path compile(String compiler, String name, String options) {
        Path result = folder.resolve(name);
        Tools.run(Stream.concat(
                                Stream.of(compiler, Pocl.resource("strings.c"), "-o", result),
                                Stream.of(options.split(" ", -1)))
                        .toArray())
                .succeeded();
        return result;
    }

    private static int resultOf(String source) {
        Launch launch = Launch.of("k", Dim3.of(1), Dim3.of(1), List.of(Argument.buffer(Bytes.zeros(4))));
        return platform.program(platform.devices().getFirst(), Bytes.of(source), OPTIONS)
                .run(launch)
                .buffers()
                .getFirst()
                .i32(0);
    }

    @ParameterizedTest
    @CsvSource({
        "gcc, -O2 -pie, env",
        "gcc, -O0 -fno-pie -no-pie, env",
        "aarch64-linux-gnu-gcc, -O2, qemu-aarch64",
        "x86_64-w64-mingw32-gcc, -O2, wine"
    })
    void theDriverGetsTheSameProgramsWithoutTheirSecrets(String compiler, String options, String starter) {
        if (!compiler.equals("gcc")) {
            LicensedProgram.startWine();
        }
        Path original = compile(compiler, "plain.exe", options);
        Path result = Pocl.protect(original, folder.resolve("app.exe"));
        assertThat(Tools.text(original)).contains(SOURCE);
        assertThat(Tools.text(result)).doesNotContain(SOURCE);
        assertThat(Pocl.protect(original, folder.resolve("again.exe"))).hasSameBinaryContentAs(result);
        Cli.kernelveil("verify", original, result).succeeded();
        Map<String, String> environment = new HashMap<>(LicensedProgram.user(folder));
        environment.put("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu");
        for (String way : WAYS) {
            String given = Tools.run(folder, environment, starter, result, way)
                    .succeeded()
                    .out();
            assertThat(given).as(way).doesNotContain("secret");
            assertThat(resultOf(given)).as(given).isEqualTo(WAYS.indexOf(way) + 1);
        }
    }

    @Test
    void theReportSaysWhatKeepsItsNames() {
        Path original = compile("gcc", "plain", "-O2");
        assertThat(Cli.kernelveil("protect", original, "-o", folder.resolve("app"))
                        .succeeded()
                        .out())
                .contains(
                        "fragments that the host joins or fills in", "the host has them in its strings", "    tuned\n")
                .contains("its shortest pieces stay readable");
        assertThat(Cli.kernelveil("audit", original, "--fail-on", "high").status())
                .isOne();
        Cli.kernelveil("audit", folder.resolve("app"), "--fail-on", "high").succeeded();
        assertThat(Cli.kernelveil("protect", original, "-o", folder.resolve("open"), "--no-seal")
                        .out())
                .contains("anyone can still read the code");
        assertThat(Tools.text(folder.resolve("open")))
                .contains("__kernel")
                .doesNotContain("secret_helper", "secret comment");
        Path asFragments = Pocl.protect(original, folder.resolve("fragments"), "--no-seal", "--as-fragments");
        assertThat(Tools.text(asFragments))
                .contains("int secret_helper(int secret_value) {")
                .doesNotContain("secret comment");
        Cli.kernelveil("verify", original, asFragments).succeeded();
        Cli.kernelveil("protect", original, "-o", folder.resolve("no"), "--rename-kernel", "k=j")
                .wasRefused("looks its kernels up");
    }

    @Test
    void verifyNoticesAChangedProgram() {
        Path original = compile("gcc", "plain", "-O2");
        Path open = Pocl.protect(original, folder.resolve("open"), "--no-seal");
        for (String[] change : new String[][] {{"+OFFSET", "-OFFSET"}, {"return 2;", "return 3;"}}) {
            assertThat(Tools.text(open)).contains(change[0]);
            Path changed =
                    Pocl.write(folder.resolve("changed"), Tools.text(open).replace(change[0], change[1]));
            Outcome outcome = Cli.kernelveil("verify", original, changed);
            assertThat(outcome.status()).isOne();
            assertThat(outcome.out()).contains("OpenCL source at 0x");
        }
    }

    private Path hostOf(Path library) {
        Path source = Pocl.write(
                folder.resolve("host.c"),
                "int start(int, char **); int main(int n, char **words) { return start(n, words); }");
        Tools.run("gcc", source, library, "-o", folder.resolve("host")).succeeded();
        return folder.resolve("host");
    }

    private void assertWithheld(Path host, Map<String, String> environment, String cause) {
        for (String way : WAYS) {
            Outcome outcome = Tools.run(folder, environment, host, way).succeeded();
            assertThat(outcome.err()).contains("GPU code withheld", cause);
            assertThat(outcome.out()).doesNotContain("__kernel");
            assertThatExceptionOfType(BuildFailure.class).as(way).isThrownBy(() -> resultOf(outcome.out()));
        }
    }

    @Test
    void withoutItsLicenceOrWhenDamagedNoProgramOfALibraryBuilds() throws IOException {
        Path original = compile("gcc", "plain.so", "-O2 -shared -fPIC -Dmain=start");
        Path library = Pocl.protect(original, folder.resolve("lib.so"), "--licensed", "imaging");
        Cli.kernelveil("verify", original, library).succeeded();
        assertThat(Tools.text(library)).doesNotContain(SOURCE);
        Path host = hostOf(library);
        Map<String, String> licensed = Pocl.holding(LicenceSamples.licence(draft -> {}), folder.resolve("customer"));
        assertThat(resultOf(Tools.run(folder, licensed, host, "joined").out())).isEqualTo(2);
        assertWithheld(host, Pocl.holding("", folder.resolve("stranger")), "licence");
        Samples.withBitFlipped(
                library, Samples.section(library, ".kernelveil.sealed").offset(), library);
        assertWithheld(host, licensed, "the file is damaged");
    }

    @Test
    void aLicensedApplicationComputesTheSameOrEnds() {
        Tools.run(
                        folder,
                        Pocl.with(Map.of("LDFLAGS", String.join(" ", Pocl.compilerOptions()))),
                        Pocl.EXAMPLE.resolveSibling("build"))
                .succeeded();
        Path plain = folder.resolve("plain");
        Path app = Pocl.protect(plain, folder.resolve("app"), "--licensed", "imaging");
        Outcome before = Pocl.run(folder, "env", "SHOW_SOURCE=1", plain).succeeded();
        Outcome after = Tools.run(
                        folder, Pocl.holding(LicenceSamples.licence(draft -> {}), folder), "env", "SHOW_SOURCE=1", app)
                .succeeded();
        assertThat(after.after("result")).hasSize(1).isEqualTo(before.after("result"));
        assertThat(before.out()).contains(Pocl.SECRETS);
        assertThat(after.out())
                .contains("__kernel void enhance(")
                .doesNotContain(Pocl.SECRETS)
                .doesNotContain("//", "/*");
        assertThat(Pocl.kernelveil("verify", plain, app, "--run").succeeded().out())
                .contains("1 kernel ran with the same results");
        Outcome refused = Tools.run(folder, Pocl.holding("", folder), app);
        assertThat(refused.status()).isNotZero();
        assertThat(refused.out()).isEmpty();
    }

    @Test
    void sourceThatNoLoaderCouldReachStopsTheCommand() {
        Path object = compile("gcc", "plain.o", "-O2 -c");
        Tools.run("ar", "rcD", folder.resolve("plain.a"), object).succeeded();
        for (String name : List.of("plain.o", "plain.a")) {
            Cli.kernelveil("protect", folder.resolve(name), "-o", folder.resolve("out"))
                    .wasRefused(name, "OpenCL");
        }
        assertThat(folder.resolve("out")).doesNotExist();
    }
}
