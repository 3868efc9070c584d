package dev.kernelveil.cli;

import static dev.kernelveil.cli.Pocl.EXAMPLE;
import static dev.kernelveil.cli.Pocl.kernelveil;
import static dev.kernelveil.cli.Pocl.protect;
import static dev.kernelveil.cli.Pocl.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.protect.names.Aliases;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Files and folders of OpenCL source and SPIR-V, through protect, verify, retrace and run. */
class OpenClFilesTest {
    private static final String SAME = "1 kernel ran with the same results";

    private static final String SCALE = """
            int secret_scaled(int secret_value) { return secret_value * GAIN; }
            kernel void scale(global int *data, int add, local int *room) {
                room[get_local_id(0)] = secret_scaled(data[get_global_id(0)]) + add;
                data[get_global_id(0)] = room[get_local_id(0)];
                if (get_global_id(0) == 0) printf("first %d\\n", data[0]);
            }
            """;

    @TempDir
    Path folder;

    private Path file(String name, String text) {
        return write(folder.resolve(name), text);
    }

    @Test
    void aProgramBecomesOneFileWithoutItsSecrets() {
        Path result = protect(EXAMPLE, folder.resolve("out.cl"));
        assertThat(Tools.text(EXAMPLE) + Tools.text(EXAMPLE.resolveSibling("tone.h")))
                .contains(Pocl.SECRETS);
        assertThat(Tools.text(result))
                .doesNotContain(Pocl.SECRETS)
                .doesNotContain("#include")
                .contains("enhance", "RADIUS");
        assertThat(kernelveil("verify", EXAMPLE, result, "--run", "--build-options", "-DRADIUS=1")
                        .succeeded()
                        .out())
                .contains(SAME);
        Cli.OTHER_VENDOR
                .run("protect", EXAMPLE, "-o", folder.resolve("other.cl"))
                .succeeded();
        assertThat(Tools.text(folder.resolve("other.cl"))).isNotEqualTo(Tools.text(result));
    }

    @Test
    void verifyNoticesAnyChangeAndAnythingLeft() {
        String good = Tools.text(protect(EXAMPLE, folder.resolve("out.cl")));
        String alias = good.replaceFirst("(?s).*__global const float\\*(\\w+).*", "$1");
        Map.of(
                        good.replace("37.25f", "37.5f"),
                        "'37.25f' has become '37.5f'",
                        good + "// left\n",
                        "a comment is left",
                        good.replace(alias, "noisy_image"),
                        "the private name noisy_image is still there",
                        good.replace("RADIUS", "kvradius"),
                        "'RADIUS' has become")
                .forEach((text, problem) -> {
                    Outcome outcome = kernelveil("verify", EXAMPLE, file("changed.cl", text));
                    assertThat(outcome.status()).isOne();
                    assertThat(outcome.out()).contains(problem);
                });
    }

    @Test
    void anAliasThatTheSourceAlreadyHoldsIsNotGivenAgain() {
        String alias = new Aliases(VendorSecret.parse(Cli.SECRET)).of("gain");
        String sum = "gain + " + alias.substring(0, 8) + " + " + alias;
        Path mixed = file("mixed.cl", "constant int gain = 3; kernel void k(global int *p) { *p = " + sum + "; }");
        kernelveil("protect", mixed, "-o", folder.resolve("out.cl")).wasRefused("both 'gain' and its alias");
    }

    @Test
    void optionsChooseWhichNamesStay() {
        Path original = file("k.cl", """
                static int inner(int a) { return a; }
                int outer(int parameter) { return inner(parameter); }
                int chosen(int b) { return b; }
                kernel void entry(global int *out) { out[0] = outer(1) + chosen(2) + OP(3); }
                """);
        Path result = folder.resolve("out.cl");
        assertThat(Tools.text(protect(original, result))).doesNotContain("inner", "outer", "chosen");
        assertThat(Tools.text(protect(original, result, "--library")))
                .contains("outer")
                .doesNotContain("inner", "parameter");
        assertThat(Tools.text(protect(original, result, "--keep", "in*")))
                .contains("inner")
                .doesNotContain("outer");
        Object[] options = {"--rename-kernel", "entry=k7", "--build-options", "-DOP=chosen"};
        assertThat(Tools.text(protect(original, result, options)))
                .contains("k7", "chosen")
                .doesNotContain("entry");
        assertThat(kernelveil("verify", original, result, "--run", options[0], options[1], options[2], options[3])
                        .succeeded()
                        .out())
                .contains(SAME);
        kernelveil("protect", original, "-o", result, "--rename-kernel", "outer=x")
                .wasRefused("has no kernel outer");
        kernelveil("protect", original, "-o", result, "--rename-kernel", "entry=sin")
                .wasRefused("'sin' is taken");
    }

    @Test
    void aHeaderThatIsNotFoundKeepsAllNamesAndSaysSo() {
        Path original =
                file("k.cl", "#include \"far.h\"\nkernel void k(global int *out) { int shared = 1; out[0] = READ; }");
        file("elsewhere/far.h", "#define READ shared\n");
        Path result = folder.resolve("out.cl");
        assertThat(kernelveil("protect", original, "-o", result).succeeded().out())
                .contains("\"far.h\" was not found");
        assertThat(Tools.text(result)).contains("shared");
        assertThat(Tools.text(protect(original, result, "-I", folder.resolve("elsewhere"))))
                .doesNotContain("shared", "READ");
    }

    @Test
    void aSyntaxErrorInAHeaderIsNamedByItsPlace() {
        Path original = file("k.cl", "\n#include \"bad.h\"\n");
        file("bad.h", "int one(void) {\r\n\treturn 1 +;\r\n}");
        kernelveil("protect", original, "-o", folder.resolve("out.cl"))
                .wasRefused("bad.h:2:12: expected an expression");
        assertThat(folder.resolve("out.cl")).doesNotExist();
    }

    @Test
    void aFoldersProgramsShareTheirHeader() {
        file(
                "in/lib/common.h",
                "// A secret.\n#pragma once\nint secret_shared(int n) { return n + 1; }\nint by_script(void) { return 1; }\n");
        file(
                "in/a.cl",
                "#include \"lib/common.h\"\nkernel void a(global int *out) { out[0] = secret_shared(by_script()); }");
        file("in/b.cl", "#include \"lib/common.h\"\nkernel void b(global int *out) { out[1] = secret_shared(2); }");
        Path script = file("in/host.py", "options = '-DF=by_script'\n");
        Path in = folder.resolve("in");
        Path out = folder.resolve("out");
        assertThat(kernelveil("protect", in, "-o", out).succeeded().out())
                .contains("lib/common.h: renamed", "Not sealed: OpenCL source");
        assertThat(Tools.text(out.resolve("lib/common.h")) + Tools.text(out.resolve("a.cl")))
                .doesNotContain("secret")
                .contains("by_script", "#include");
        assertThat(out.resolve("host.py")).hasSameBinaryContentAs(script);
        assertThat(kernelveil("verify", in, out, "--run").succeeded().out())
                .contains("2 kernels ran with the same results");
        assertThat(Cli.VENDOR
                        .reading(Tools.text(out.resolve("b.cl")))
                        .run("retrace", in)
                        .out())
                .contains("secret_shared(2)");
    }

    @Test
    void aPackageShipsReadableSourceOnlyWithConsent() {
        Path in = file("in/k.cl", SCALE).getParent();
        Path out = folder.resolve("out");
        LicenceSamples.vendor(folder.resolve("vendor"))
                .run("protect", in, "-o", out, "--licensed", "imaging")
                .wasRefused("k.cl", "cannot seal OpenCL source");
        file("in/host.py", "SOURCE = '''" + SCALE + "'''\n");
        kernelveil("protect", in, "-o", out).wasRefused("host.py", "cannot seal OpenCL source");
        assertThat(out).doesNotExist();
        assertThat(kernelveil("protect", in, "-o", out, "--accept", "host.py")
                        .succeeded()
                        .out())
                .containsPattern("host.py.*\\n +Not sealed: OpenCL source");
    }

    @Test
    void retracePutsTheNamesBackIntoABuildLog() {
        Path original = file(
                "k.cl",
                "struct secret_pair { int a; };\nkernel void k(global int *out) { struct secret_pair p; out[0] = p; }");
        Path map = folder.resolve("names.map");
        Outcome log = kernelveil(
                "run", protect(original, folder.resolve("out.cl"), "--map", map), "out:" + folder.resolve("o") + ":4");
        log.wasRefused("does not build", "'__private struct kv");
        for (Path source : new Path[] {original, map}) {
            assertThat(Cli.VENDOR.reading(log.err()).run("retrace", source).out())
                    .contains("struct secret_pair'");
        }
    }

    @Test
    void sourceCompilesToSpirvWithoutNames() {
        Path module = protect(EXAMPLE, folder.resolve("out.spv"), "--build-options", "-DRADIUS=1");
        Tools.run(Pocl.tool("spirv-val"), module).succeeded();
        assertThat(Tools.text(module))
                .contains("enhance")
                .doesNotContain(Pocl.SECRETS)
                .doesNotContain("kv", "tone");
        assertThat(kernelveil("verify", EXAMPLE, module, "--run", "--build-options", "-DRADIUS=1")
                        .succeeded()
                        .out())
                .contains(SAME);
        assertThat(kernelveil("verify", EXAMPLE, module, "--run", "--build-options", "-DRADIUS=2")
                        .status())
                .isOne();
        kernelveil("protect", file("bad.cl", "\nkernel void k(global int *out) { out[0] = missing(); }"), "-o", module)
                .wasRefused("bad.cl:2:43", "missing");
        Cli.VENDOR.run("protect", EXAMPLE, "-o", module).wasRefused("needs clang and llvm-spirv");
    }

    @Test
    void aModuleWithDebugDataIsStripped() {
        Path bitcode = folder.resolve("debug.bc");
        Path original = folder.resolve("debug.spv");
        Pocl.run(
                        folder,
                        Pocl.tool("clang-19"),
                        "-target",
                        "spir64",
                        "-cl-std=CL1.2",
                        "-g",
                        "-O0",
                        "-fno-discard-value-names",
                        "-emit-llvm",
                        "-c",
                        EXAMPLE,
                        "-o",
                        bitcode)
                .succeeded();
        Pocl.run(folder, Pocl.tool("llvm-spirv-19"), bitcode, "-o", original).succeeded();
        Path result = protect(original, folder.resolve("out.spv"));
        Tools.run(Pocl.tool("spirv-val"), result).succeeded();
        String[] secrets = {"edge_weight", "toe_gain", "noisy_image", "tone.h", "distance_weights"};
        assertThat(Tools.text(original)).contains(secrets);
        assertThat(Tools.text(result)).doesNotContain(secrets);
        assertThat(protect(original, folder.resolve("again.spv"))).hasSameBinaryContentAs(result);
        assertThat(kernelveil("verify", original, result, "--run").succeeded().out())
                .contains(SAME);
        assertThat(kernelveil("verify", original, original).status()).isOne();
        kernelveil("protect", file("cut.spv", Tools.text(original).substring(0, 102)), "-o", result)
                .wasRefused("cut.spv");
    }

    @Test
    void runLaunchesAKernelWithItsArguments() {
        Path source = file("scale.cl", SCALE);
        Path data = file("data", "\1\0\0\0\2\0\0\0\3\0\0\0\4\0\0\0");
        Path result = folder.resolve("result");
        Outcome outcome = kernelveil(
                "run",
                source,
                "--build-options",
                "-DGAIN=10",
                "--grid",
                2,
                "--block",
                2,
                "inout:" + data + ":" + result,
                "s32:5",
                "local:8");
        assertThat(outcome.succeeded().out()).isEqualTo("first 15\n");
        assertThat(result).hasBinaryContent(new byte[] {15, 0, 0, 0, 25, 0, 0, 0, 35, 0, 0, 0, 45, 0, 0, 0});
        kernelveil("run", source, "--build-options", "-DGAIN=10", "in:" + data, "f32:5", "local:8")
                .wasRefused("argument 2");
        kernelveil("run", file("gain.cl", "__kernel void gain(float by) {}"), "i32:5")
                .wasRefused("argument 1 is i32:5, but the kernel takes float");
        kernelveil("run", file("bits.cl", "__kernel void bits(ushort by, float2 pair) {}"), "bf16:5", "{f32:1;f32:2}")
                .succeeded();
        kernelveil("run", source, "--build-options", "-DGAIN=10", "--kernel", "other")
                .wasRefused("has no kernel other; it has scale");
        kernelveil("run", source, "in:" + data).wasRefused("scale.cl:1:", "GAIN");
        kernelveil("run", source, "--platform", "abacus").wasRefused("no OpenCL device named 'abacus'");
    }

    @Test
    void aKernelThatStraysEndsOnlyItsOwnProcess() {
        Path source = file(
                "stray.cl", "kernel void k(global int *out) { *(global volatile int *)(size_t)(out[0] + 8) = 1; }");
        Outcome outcome = kernelveil("run", source, "out:" + folder.resolve("result") + ":4");
        assertThat(outcome.status()).isOne();
        assertThat(outcome.err()).contains("process died");
        assertThat(folder.resolve("result")).doesNotExist();
    }
}
