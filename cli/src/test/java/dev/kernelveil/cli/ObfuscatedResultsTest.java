package dev.kernelveil.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.launch.Cpu;
import dev.kernelveil.launch.Launch;
import dev.kernelveil.protect.obfuscate.CheckedBuild;
import dev.kernelveil.protect.obfuscate.Level;
import dev.kernelveil.protect.obfuscate.Obfuscated;
import dev.kernelveil.protect.obfuscate.ObfuscationReport;
import dev.kernelveil.protect.obfuscate.Obfuscator;
import dev.kernelveil.ptx.PtxModule;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Obfuscated kernels leave the same bytes as plain ones, on the CPU. {@link SameResultsOnGpu} asks that of a GPU. */
class ObfuscatedResultsTest {
    private static final VendorSecret SECRET = VendorSecret.parse(Cli.SECRET);
    private static final int PROGRAMS = 12;

    private static Obfuscated obfuscate(String ptx, Level level) {
        return CheckedBuild.run(
                new Obfuscator(ptx.getBytes(UTF_8), Workload.planFor(level), Obfuscator.Host.UNKNOWN, SECRET),
                List.of());
    }

    private static void assertSameAtEachLevel(String what, String ptx, List<Launch> launches) {
        PtxModule plain = PtxModule.parse(ptx.getBytes(UTF_8));
        List<byte[]> expected =
                launches.stream().map(launch -> output(plain, launch)).toList();
        assertThat(expected).isNotEmpty().noneMatch(bytes -> Bytes.of(bytes).isZero());
        for (Level level : List.of(Level.LIGHT, Level.STRONG, Level.VM)) {
            Obfuscated result = obfuscate(ptx, level);
            assertThat(result.report().functions()).anyMatch(row -> row.share() > (level == Level.LIGHT ? 0.05 : 0.1));
            PtxModule module = PtxModule.parse(result.ptx().array());
            for (int i = 0; i < launches.size(); i++) {
                assertThat(output(module, launches.get(i)))
                        .as("%s, %s at %s", what, launches.get(i).kernel(), level)
                        .isEqualTo(expected.get(i));
            }
        }
    }

    private static byte[] output(PtxModule module, Launch launch) {
        return Cpu.run(module, launch).buffers().getLast().array();
    }

    @Test
    void randomPrograms() {
        for (int seed = 0; seed < PROGRAMS; seed++) {
            Workload random = Workload.random(seed);
            assertSameAtEachLevel("seed " + seed, random.ptx(), List.of(random.launch()));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"numeric.cu", "cooperative.cu", "calls.cu"})
    void testKernels(String name) {
        Path source = Tools.ROOT.resolve(Workload.KERNELS).resolve(name);
        String ptx = Tools.run(Tools.cuda().resolve("bin/nvcc"), "-ptx", "-arch=sm_90", source, "-o", "/dev/stdout")
                .succeeded()
                .out();
        assertSameAtEachLevel(name, ptx, Workload.launchesIn(Tools.text(source)));
    }

    @ParameterizedTest
    @EnumSource(names = {"LIGHT", "STRONG", "VM"})
    void nothingComesBetweenAProductAndItsSum(Level level) {
        String sums =
                "mul.f32 %m, %f, %f; add.u32 %r, %r, 70001; xor.b32 %r, %r, 70002; add.f32 %f, %m, %f;\n".repeat(20);
        String text = new String(obfuscate(kernel("", sums), level).ptx().array(), UTF_8);
        assertThat(text).contains("bra").doesNotContain("70001");
        assertThat(Pattern.compile("(?s)mul\\.f32.*?add\\.f32")
                        .matcher(text)
                        .results()
                        .map(pair -> pair.group()))
                .hasSize(20)
                .noneMatch(pair -> pair.contains("bra") || pair.contains(":"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "''|ld.global.u32 %r, [%a+4];|''",
                "''|st.global.u32 [%a], %r;|a kernel writes it",
                "''|st.global.u64 [%out], %a;|its address escapes",
                "''|mov.u64 %a, %out; ld.global.u32 %r, [%a];|its address escapes",
                "''|ld.global.u32 %r, [%a]; ld.global.u8 %r, [%a];|it is read in pieces of different sizes",
                ".global .u64 pointer = generic(table);|ld.global.u32 %r, [%a];|its address escapes"
            })
    void aTableIsEncipheredOnlyIfItIsOnlyRead(String variables, String code, String exposure) {
        String ptx = kernel(".global .u32 table[2] = {1, 2};" + variables, "mov.u64 %a, table;" + code);
        assertThat(obfuscate(ptx, Level.LIGHT).report().tables())
                .contains(new ObfuscationReport.TableRow("table", 8, exposure));
    }

    @Test
    void debugCodeIsRefused() {
        assertThatThrownBy(() -> obfuscate(kernel("", "").replace("sm_90", "sm_90, debug"), Level.LIGHT))
                .hasMessageContaining("-G");
    }

    private static String kernel(String variables, String code) {
        return ".version 8.0\n.target sm_90\n.address_size 64\n" + variables
                + ".entry k(.param .u64 p) { .reg .b32 %r; .reg .f32 %f, %m; .reg .b64 %a, %out; ld.param.u64 %out, [p];"
                + "ld.global.u32 %r, [%out]; ld.global.f32 %f, [%out+4];" + code
                + "add.u32 %r, %r, 1; st.global.u32 [%out], %r; st.global.f32 [%out+4], %f; ret; }";
    }
}
