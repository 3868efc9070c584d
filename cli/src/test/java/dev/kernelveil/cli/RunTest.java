package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The run command, its debugger, and verify --run. */
class RunTest {
    private static final String PTX = """
            .version 8.0
            .target sm_80
            .address_size 64
            .visible .global .u32 calls = 5;
            .const .f32 bias = 0.5;
            .func (.reg .f32 sum) _Z3addf(.reg .f32 value) {
                .reg .f32 offset;
                .local .u32 scratch;
                ld.const.f32 offset, [bias];
                add.f32 sum, value, offset;
                ret;
            }
            .visible .entry _ZN2ns5scaleIfEEvT_PS1_(.param .f32 factor, .param .u64 data) {
                .reg .b32 %r<2>; .reg .f32 %f<2>; .reg .b64 %rd; .shared .u32 slot;
                ld.param.u64 %rd, [data];
                mov.u32 %r0, %tid.x;
                mad.wide.u32 %rd, %r0, 4, %rd;
                ld.param.f32 %f0, [factor];
                ld.global.f32 %f1, [%rd];
            compute:
                mul.f32 %f1, %f1, %f0;
                bar.sync 0;
                call (%f1), _Z3addf, (%f1);
                st.global.f32 [%rd], %f1;
                red.global.add.u32 [calls], 1;
            }
            .visible .entry fields(.param .align 8 .b8 all[24]) {
                .reg .b64 p; .reg .b16 h;
                ld.param.u64 p, [all+8];
                ld.param.u16 h, [all+16];
                st.u16 [p], h;
            }
            .visible .entry idle() { ret; }
            .visible .entry tensor() { wgmma.fence.sync.aligned; }
            """;

    @TempDir
    Path folder;

    private Path ptx;
    private Path data;
    private Path result;

    @BeforeEach
    void write() throws IOException {
        ptx = Files.writeString(folder.resolve("k.ptx"), PTX);
        data = Files.write(folder.resolve("data"), floats(1, 2, 3, 4));
        result = folder.resolve("result");
    }

    private static byte[] floats(float... values) {
        ByteBuffer bytes = ByteBuffer.allocate(Float.BYTES * values.length).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asFloatBuffer().put(values);
        return bytes.array();
    }

    private Outcome scale(Cli cli, Object... more) {
        return cli.run(Stream.concat(
                        Stream.of(
                                "run", ptx, "--kernel", "scale", "--block", 4, "f32:2", "inout:" + data + ":" + result),
                        Arrays.stream(more))
                .toArray());
    }

    private Outcome debug(String commands, Object... more) {
        return scale(
                Cli.VENDOR.reading(commands.replace("; ", "\n")),
                Stream.concat(Stream.of("--debug"), Arrays.stream(more)).toArray());
    }

    @ParameterizedTest
    @ValueSource(strings = {"_ZN2ns5scaleIfEEvT_PS1_", "ns::scale", "scale", "ns::scale<float>"})
    void aKernelHasManyNames(String name) {
        scale(Cli.VENDOR, "--kernel", name).succeeded();
        assertThat(result).hasBinaryContent(floats(2.5f, 4.5f, 6.5f, 8.5f));
    }

    @Test
    void variablesArePatchedAndDumped() {
        Outcome outcome = scale(
                Cli.VENDOR,
                "--set",
                "bias=f32:-1",
                "--dump",
                "calls",
                "--dump",
                "bias=" + folder.resolve("bias"),
                "--repeat",
                2);
        assertThat(outcome.succeeded().out()).isEqualTo("calls=hex:0d000000\n");
        assertThat(folder.resolve("bias")).hasBinaryContent(floats(-1));
        assertThat(result).hasBinaryContent(floats(1, 5, 9, 13));
    }

    @Test
    void aStructMayHoldPointers() {
        kernelveil("run", ptx, "--kernel", "fields", "{u8:1;out:" + result + ":2;s16:-2}")
                .succeeded();
        assertThat(result).hasBinaryContent(new byte[] {-2, -1});
    }

    @Test
    void numpyFilesKeepTheirShape() throws IOException {
        Path first = folder.resolve("FIRST.NPY");
        Path second = folder.resolve("second.npy");
        kernelveil("run", ptx, "--kernel", "scale", "--block", 4, "f32:2", "out:" + first + ":f32:2x2")
                .succeeded();
        kernelveil("run", ptx, "--kernel", "scale", "--block", 4, "f32:2", "inout:" + first + ":" + second)
                .succeeded();
        assertThat(Tools.text(second))
                .startsWith("\223NUMPY\1\0v\0{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2,), }")
                .endsWith(" \n" + new String(floats(1.5f, 1.5f, 1.5f, 1.5f), ISO_8859_1))
                .hasSize(128 + 16);
        Files.write(first, Arrays.copyOf(Tools.bytes(second), 140));
        kernelveil("run", ptx, "--kernel", "scale", "f32:2", first)
                .wasRefused("FIRST.NPY: its shape needs 16 bytes, but it has 12");
    }

    @Test
    void aFaultWritesNoOutput() {
        Outcome outcome = scale(Cli.VENDOR, "--block", 5);
        assertThat(outcome.status()).isEqualTo(1);
        assertThat(outcome.err())
                .contains(
                        "k.ptx: line 19: block (0,0,0) thread (4,0,0): out-of-bounds access of 4 bytes at offset 16 of argument 2");
        assertThat(folder.toFile().list()).containsOnly("k.ptx", "data");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --block 1                                  | there are 4 kernels; name one of
            --kernel scal                              | there is no kernel called scal; it has
            --kernel scale f32:1                       | takes 2 arguments, of [4, 8] bytes, but got 1
            --kernel scale f32:1 u32:1                 | must have 8 bytes, but has 4
            --kernel scale u32:1 u64:0                 | argument 1 is u32:1, but the kernel takes .f32
            --kernel scale {u32:1} u64:0               | argument 1 is {u32:1}, but the kernel takes .f32
            --kernel scale f32:x u64:0                 | argument 1: 'x' is not a number of type f32
            --kernel scale f32:1 u8:256                | argument 2: 256 does not fit u8
            --kernel scale f32:1 in:absent             | absent: cannot read
            --kernel scale f32:1 out:file              | is not out:FILE:BYTES
            --kernel scale f32:1 out:file:99999999999  | argument 2
            --kernel scale hex:123 u64:0               | is not pairs of hex digits
            --kernel idle --block 32,33                | more than 1024 threads
            --kernel idle --grid 0                     | the grid (0,1,1) is not between
            --kernel idle --grid 1x2                   | is not X, X,Y or X,Y,Z
            --kernel idle --set calls=u64:1            | calls has 4 bytes, too few for 8
            --kernel idle --dump absent                | there is no variable called absent
            --kernel idle --device gpu --debug         | the debugger needs --device cpu
            --kernel tensor                            | k.ptx: line 34: wgmma.fence.sync.aligned is not supported
            """)
    void badInputGetsOneLine(String arguments, String cause) {
        kernelveil(Stream.concat(Stream.of("run", ptx), Arrays.stream(arguments.split(" ")))
                        .toArray())
                .wasRefused(cause);
    }

    @Test
    void aFileWithOnlySassIsRefusedOnTheCpu() {
        kernelveil("run", Samples.named("libstatic-stripped.so")).wasRefused("holds no PTX, only sm_90 cubin");
    }

    @Test
    void theDebuggerBreaksStepsAndShows() {
        assertThat(debug(
                                "break compute; break add; continue; print %f1; step; print %f1 b32; thread 2; threads; next; next; where; list; delete")
                        .succeeded()
                        .out())
                .containsSubsequence(
                        "thread (0,0,0): 15  ld.param.u64",
                        "breakpoint at 21  mul.f32",
                        "breakpoint at 9  ld.const.f32",
                        "%f1 = 1.0\n",
                        "22  bar.sync 0;",
                        "%f1 = 0x40000000\n",
                        "thread (2,0,0): 22",
                        "(0,0,0) to (3,0,0): 22  bar.sync",
                        "thread (2,0,0): 23",
                        "thread (2,0,0): 9",
                        "> 9");
        assertThat(debug("break 23; continue; next; step; step").out())
                .containsSubsequence(": 23  call", ": 24  st.global", ": 25  red");
        assertThat(debug("break add; continue; where; registers").out())
                .containsSubsequence("add(float): 9  ld.const", "T1 *): 23  call", "value = 2.0");
    }

    @Test
    void theDebuggerChangesRegistersAndEveryKindOfMemory() {
        String out = debug("""
                write factor f32:10; write bias f32:0.25; write arg2+12 f32:-4; write calls u32:100; write slot u32:9; read shared:0 u32; \
                thread 1; break 10; continue; set value 7; write scratch hex:abcd; read local:scratch b8 2; read arg2 f32 4; delete""", "--dump", "calls").succeeded().out();
        assertThat(out)
                .containsSubsequence("+0: 9\n", "+0: 0xab 0xcd\n", "+0: 1.0 2.0 3.0 -4.0\n", "calls=hex:68000000");
        assertThat(result).hasBinaryContent(floats(10.25f, 7.25f, 30.25f, -39.75f));
    }

    @Test
    void theDebuggerTracesOneThreadOfALaterBlock() {
        List<String> lines = debug("thread 3 1; trace on", "--grid", 2)
                .succeeded()
                .out()
                .lines()
                .toList();
        assertThat(lines)
                .contains(
                        "16  mov.u32 %r0, %tid.x;  // %r0 = 0x00000003",
                        "10  add.f32 sum, value, offset;  // sum = 17.5")
                .endsWith("25  red.global.add.u32 [calls], 1;")
                .hasSize(2 + 13);
    }

    @Test
    void theDebuggerHoldsAThreadThatFails() {
        Outcome outcome = debug("continue; print %r0 u32", "--block", 5);
        assertThat(outcome.out()).containsSubsequence("out-of-bounds", "thread (4,0,0): 19  ld.global.f32", "%r0 = 4");
        assertThat(outcome.status()).isEqualTo(1);
        assertThat(debug("break 24 any; thread 3; continue").out()).contains("thread (0,0,0): 24");
    }

    @ParameterizedTest
    @CsvSource({
        "step; jump, input:2: 'jump' is not a command",
        "print %r9, is not a register",
        "read arg2+16, out-of-bounds",
        "break nowhere, is no line",
        "thread 4, has no thread"
    })
    void aScriptStopsAtItsFirstMistake(String commands, String cause) {
        debug(commands).wasRefused(cause);
    }

    @Test
    void verifyRunsBothAndSaysWhatItCouldNot() {
        Path copy = Cli.protect(ptx, folder.resolve("dist"));
        assertThat(kernelveil("verify", ptx, copy, "--run").succeeded().out())
                .contains(
                        "2 kernels ran with the same results; 1 ran without effect; 1 could not run",
                        "idle: it wrote nothing",
                        "tensor: line 34: wgmma.fence.sync.aligned is not supported");
        kernelveil("verify", ptx, copy, "--kernel", "scale").wasRefused("need --run");
        kernelveil("verify", ptx, copy, "--run", "--kernel", "scale", "f32:1").wasRefused("takes 2 arguments");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "mul.f32|div.rn.f32|buffer 1 differs at byte",
                "red.global.add|red.global.max|the variable calls differs",
                "bar.sync 0|trap|the protected kernel fails"
            })
    void verifyNoticesAKernelThatComputesSomethingElse(String old, String changed, String cause) throws IOException {
        Path copy = Cli.protect(ptx, folder.resolve("dist"));
        Files.writeString(copy, Files.readString(copy).replace(old, changed));
        for (Outcome outcome : List.of(
                kernelveil("verify", ptx, copy, "--run"),
                kernelveil("verify", ptx, copy, "--run", "--kernel", "scale", "--block", 4, "f32:2", "in:" + data))) {
            assertThat(outcome.status()).isEqualTo(1);
            assertThat(outcome.out()).contains("MISMATCH", "T1 *): " + cause);
        }
    }

    @Test
    void verifyRunsTheKernelsOfASealedLibrary() {
        assertThat(kernelveil("verify", Samples.SDK, Cli.protect(Samples.SDK, folder), "--run")
                        .succeeded()
                        .out())
                .containsPattern("[1-9] kernels ran with the same results; 0 ran without effect; 0 could not run");
        assertThat(kernelveil("verify", Samples.SDK, Cli.protect(Samples.SDK, folder, "--ptx", "drop"), "--run")
                        .succeeded()
                        .out())
                .contains("0 kernels ran", "the protected file has no PTX for it");
    }
}
