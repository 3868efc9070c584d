package dev.kernelveil.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.ptx.PtxModule;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What no GPU can be the judge of: faults, refusals and order. */
class CpuTest {
    private static final int FIRST_LINE = 10;

    /** Each {@code ;;} starts a line. The kernel has 64 bytes at p, and its number in the block in t. */
    private static PtxModule module(String functions, String code) {
        return PtxModule.parse(
                """
                .version 8.3
                .target sm_90
                .address_size 64
                .const .u32 table[2] = {1, 2}; .global .u8 odd[5]; %s
                .entry k(.param .u64 buffer) {
                .shared .align 8 .b8 s[16]; .local .align 8 .b8 l[64];
                .reg .b64 p, w; .reg .b32 t, x, y; .reg .f32 f; .reg .pred q;
                ld.param.u64 p, [buffer];
                mov.u32 t, %%tid.x;
                %s
                }""".formatted(functions, code.replace(";;", ";\n")).getBytes(UTF_8));
    }

    private static Launch launch(int blocks, int threads) {
        return Launch.of("k", Dim3.of(blocks), Dim3.of(threads), List.of(Argument.buffer(Bytes.zeros(64))))
                .withTimeout(Duration.ofSeconds(20));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            mul.wide.u32 w, t, 4; add.u64 w, p, w;; st.global.u32 [w], t;      | 1 | 16 | out-of-bounds access of 4 bytes at offset 64 of argument 1, which has 64 bytes
            mul.wide.s32 w, t, 4; add.u64 w, p, w;; ld.global.u32 x, [w+-4];   | 1 | 0  | out-of-bounds access of 4 bytes at offset -4 of argument 1
            not.b32 x, t; mul.wide.u32 w, x, 4; add.u64 w, p, w;; ld.global.u32 x, [w+4]; | 1 | 0 | at offset 17179869184 of argument 1
            cvt.u64.u32 w, t; add.u64 w, p, w;; ld.global.u32 x, [w];          | 1 | 1  | misaligned access of 4 bytes at offset 1 of argument 1
            ld.global.v4.u32 {x, x, x, x}, [p+8];                              | 0 | 0  | misaligned access of 16 bytes
            ld.global.u16 x, [odd+4];                                          | 0 | 0  | out-of-bounds access of 2 bytes at offset 4 of odd, which has 5 bytes
            mov.u64 w, 0;; ld.u32 x, [w];                                      | 1 | 0  | at 0x0, where there is no memory
            mov.u64 w, -8;; atom.add.u64 w, [w], 1;                            | 1 | 0  | where there is no memory
            mov.u32 x, s; mad.lo.u32 x, t, 4, x;; st.shared.u32 [x], t;        | 1 | 4  | at offset 16 of shared memory, which has 16 bytes
            ld.shared.u32 x, [t];                                              | 0 | 1  | misaligned access of 4 bytes at offset 1 of shared memory
            ld.shared.u64 w, [s+4];                                            | 0 | 0  | misaligned access of 8 bytes
            st.local.u8 [t+60], t;                                             | 0 | 4  | at offset 64 of local memory
            ld.const.u32 x, [table+8];                                         | 0 | 0  | of constant memory
            cvta.const.u64 w, table;; st.u32 [w], t;                           | 1 | 0  | which is read-only
            setp.eq.u32 q, t, 33;; @q trap;                                    | 1 | 33 | trap
            T: .branchtargets A, A;; brx.idx t, T; A: ret;                     | 1 | 2  | branch to target 2 of a list of 2
            P: .callprototype _ ();; call p, P;                                | 1 | 0  | which is not a function
            setp.lt.u32 q, t, 32;; @q bar.sync 1;; @!q bar.sync 2;             | 1 | 0  | deadlock: threads wait for others that never come: 32 at line 11, 32 at line 12
            bar.sync 0, 96;                                                    | 0 | 0  | deadlock
            setp.eq.u32 q, t, 5;; @!q bar.warp.sync -1;; bar.sync 0;           | 1 | 0  | 31 at line 11, 33 at line 12
            """)
    void aFaultNamesLineAndThread(String code, int line, int thread, String cause) {
        assertThatThrownBy(() -> Cpu.run(module("", code), launch(50, 64)))
                .isInstanceOf(KernelFault.class)
                .hasMessageStartingWith("line %d: block (0,0,0) thread (%d,0,0): ", FIRST_LINE + line, thread)
                .hasMessageContaining(cause);
    }

    @Test
    void aFaultIsStillPlacedOnceTheCodeIsHot() {
        PtxModule module = module(
                "",
                "mov.u32 x, %ctaid.x; mad.lo.u32 x, x, 256, t; div.u32 x, x, 1000001; mul.wide.u32 w, x, 4; add.u64 w, p, w;; ld.global.u32 x, [w];");
        assertThatThrownBy(() -> Cpu.run(module, launch(100_000, 256)))
                .hasMessageStartingWith("line 11: block (62500,0,0) thread (16,0,0): out-of-bounds");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "L: bra L;",
                "L: bar.sync 0; bra L;",
                "L: ld.volatile.global.u32 x, [p]; setp.eq.u32 q, x, 0; @q bra L;"
            })
    void aRunawayLoopIsStopped(String code) {
        assertThatThrownBy(() -> Cpu.run(module("", code), launch(4, 64).withTimeout(Duration.ofMillis(100))))
                .isInstanceOf(KernelFault.class)
                .hasMessageMatching(
                        "line 10: block \\(0,0,0\\) thread \\(\\d+,0,0\\): timeout: still running after 0.1 s");
    }

    @Test
    void endlessRecursionOverflowsTheThreadsStackOnly() {
        assertThatThrownBy(() -> Cpu.run(module(".func g() { call g; }", "call g;"), launch(1, 2)))
                .isInstanceOf(KernelFault.class)
                .hasMessageContaining("stack overflow");
    }

    @Test
    void memoryIsGoneOnceFreed() {
        String heap = ".extern .func (.param .b64 a) malloc(.param .b64 n); .extern .func free(.param .b64 a);";
        String allocate = "call (w), malloc, (8); st.u32 [w], t; call free, (w); ";
        assertThatThrownBy(() -> Cpu.run(module(heap, allocate + "ld.u32 x, [w];"), launch(1, 1)))
                .hasMessageContaining("of freed memory");
        assertThatThrownBy(() -> Cpu.run(module(heap, allocate + "call free, (w);"), launch(1, 1)))
                .hasMessageContaining("not a live allocation");
    }

    @Test
    void aFailedAssertionGivesItsText() {
        Sample sample = Sample.all().stream()
                .filter(any -> any.kernel().equals("initialised_pointers"))
                .findFirst()
                .orElseThrow();
        Launch launch = sample.launch().withVariables(Map.of("numbers", Bytes.zeros(8)), List.of());
        PtxModule module = PtxModule.parse(sample.ptx().getBytes(UTF_8));
        assertThatThrownBy(() -> Cpu.run(module, launch))
                .isInstanceOf(KernelFault.class)
                .hasMessageMatching(
                        ".*assertion `middle\\[-1] == -6` failed in void initialised_pointers.*calls.cu:\\d+");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {w, w}, {w}, {w}, {w, w}; | mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 is not supported
            tex.1d.v4.s32.s32 {x, x, x, x}, [w, {t}]; | tex.1d.v4.s32.s32 is not supported
            add.novel.u32 x, t, t;                    | add.novel.u32 is not supported
            add.u32 x, t, t, t;                       | add with 4 operands is not supported
            add.u32 x, t;                             | add needs more operands
            mov.u32 x, %clusterid.x;                  | %clusterid is not declared, or is a special register that is not supported
            mov.u32 z, t;                             | z is not a register
            bra away;                                 | away is not a label
            call elsewhere;                           | the function elsewhere is not in this module
            """)
    void whatIsNotSupportedIsRefusedBeforeTheRun(String code, String cause) {
        PtxModule module = module(".extern .func elsewhere();", "trap;; " + code);
        assertThatThrownBy(() -> Cpu.run(module, launch(1, 1)))
                .isInstanceOf(BadInputException.class)
                .hasMessage("line 11: " + cause);
        assertThat(Cpu.refusal(module, "k")).contains("line 11: " + cause);
    }

    @Test
    void atomicsHappenInTheOrderOfTheBlocksOnAnyNumberOfCores() {
        PtxModule module = module(
                "",
                "mov.u32 x, %ctaid.x; mad.lo.u32 x, x, 3, t; cvt.rn.f32.u32 f, x; sqrt.rn.f32 f, f; red.global.add.f32 [p], f;");
        float sum = 0;
        for (int i = 0; i < 30_000; i++) {
            sum += (float) Math.sqrt(i);
        }
        for (int cores : new int[] {1, 2, 7}) {
            assertThat(Float.intBitsToFloat(Cpu.run(module, launch(10_000, 3), cores)
                            .buffers()
                            .getFirst()
                            .i32(0)))
                    .isEqualTo(sum);
        }
    }

    @Test
    void blocksMayWriteBytesOfOneWord() {
        PtxModule module = module("", """
                mov.u32 x, %ctaid.x; cvt.u64.u32 w, x; add.u64 w, p, w; mov.u32 y, 0;
                L: ld.global.u8 x, [w]; add.u32 x, x, 1; st.global.u8 [w], x; add.u32 y, y, 1; setp.lt.u32 q, y, 2000007; @q bra L;""");
        assertThat(Cpu.run(module, launch(4, 1), 4)
                        .buffers()
                        .getFirst()
                        .slice(0, 4)
                        .array())
                .containsOnly((byte) 2000007);
    }

    @Test
    void nothingIsLeftOverFromAnEarlierBlock() {
        PtxModule module = module("", """
                ld.shared.u32 x, [s]; ld.local.u32 t, [l]; bar.sync 0; add.u32 x, x, t; add.u32 y, y, 1; add.u32 x, x, y; bar.sync 0;
                red.global.add.u32 [p], x; st.shared.u32 [s], 7; st.local.u32 [l], y;""");
        assertThat(Cpu.run(module, launch(5, 2), 1).buffers().getFirst().i32(0)).isEqualTo(10);
    }

    @Test
    void aKernelFarLongerThanAJvmMethodRuns() {
        StringBuilder code = new StringBuilder(".reg .b32 r<600>; mov.u32 y, 0; L:");
        int[] registers = new int[600];
        for (int i = 0; i < 30_000; i++) {
            code.append("mad.lo.u32 r%d, r%d, 3, %d;\n".formatted(i % 600, i * 7 % 600, i));
        }
        for (int i = 0; i < 60_000; i++) {
            registers[i % 600] = registers[i * 7 % 600] * 3 + i % 30_000;
        }
        code.append("add.u32 y, y, 1; setp.lt.u32 q, y, 2; @q bra L; st.global.u32 [p], r599;");
        assertThat(Cpu.run(module("", code.toString()), launch(1, 3))
                        .buffers()
                        .getFirst()
                        .i32(0))
                .isEqualTo(registers[599]);
    }

    @Test
    void shufflesAndVotesFromBeforeSm70TakeTheLanesThatAreThere() {
        PtxModule module = module(
                "",
                "setp.ge.u32 q, t, 4; @q ret; shfl.bfly.b32 x, t, 1, 31; vote.ballot.b32 y, !q; mul.wide.u32 w, t, 2; add.u64 w, p, w; st.u8 [w], x; st.u8 [w+1], y;");
        assertThat(Cpu.run(module, launch(1, 32)).buffers().getFirst().array())
                .startsWith(1, 15, 0, 15, 3, 15, 2, 15, 0);
    }

    /** Whatever is done to the text, the kernel is refused, faults or ends. */
    @Test
    void damagedPtxIsNeverABug() {
        Random random = new Random(3);
        List<Row.Form> forms =
                Row.all().stream().flatMap(row -> row.forms().stream().limit(3)).toList();
        List<String> words = forms.stream()
                .flatMap(form -> Pattern.compile("[\\w%]+").matcher(form.code()).results())
                .map(match -> match.group())
                .distinct()
                .toList();
        for (int i = 0; i < Integer.getInteger("mutations", 1500); i++) {
            Row.Form form = forms.get(random.nextInt(forms.size()));
            String code = Pattern.compile("[\\w%]+")
                    .matcher(form.code())
                    .replaceAll(
                            match -> random.nextInt(7) == 0 ? words.get(random.nextInt(words.size())) : match.group());
            Row row = new Row(code, List.of(new Row.Form(form.types(), code)), List.of());
            Throwable failure = catchThrowable(() -> Cpu.run(
                    PtxModule.parse(row.ptx().getBytes(UTF_8)),
                    Launch.of("row", Dim3.of(1), Dim3.of(40), row.launch().arguments()),
                    1));
            if (failure != null) {
                assertThat(failure).as(code).isInstanceOfAny(BadInputException.class, KernelFault.class);
            }
        }
    }
}
