package dev.kernelveil.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The compiler's shortcuts against the debugger's way of running, which takes none, on seeded kernels without races. */
class RandomKernelsTest {
    private static final int VARIABLES = 6;
    private static final List<Dim3> BLOCKS = List.of(
            Dim3.of(64), new Dim3(16, 4, 1), new Dim3(8, 2, 2), new Dim3(4, 8, 1), Dim3.of(41), new Dim3(9, 3, 2));

    private static final class Writer {
        private final Random random;
        private final int threads;
        private final StringBuilder code = new StringBuilder();
        /** Values that are assigned once, and before this place. */
        private final List<String> values = new ArrayList<>(List.of("x", "t", "b", "n", "3"));

        private int names;

        Writer(Random random, int threads) {
            this.random = random;
            this.threads = threads;
        }

        private String any(String... choices) {
            return choices[random.nextInt(choices.length)];
        }

        private String variable() {
            return "v" + random.nextInt(VARIABLES);
        }

        private String operand() {
            return random.nextBoolean() ? variable() : values.get(random.nextInt(values.size()));
        }

        private void add(String text) {
            code.append(text.replace("#", Integer.toString(names++))).append('\n');
        }

        void statements(int count, int depth, boolean together) {
            int known = values.size();
            for (int i = 0; i < count; i++) {
                statement(depth, together);
            }
            values.subList(known, values.size()).clear();
        }

        private void statement(int depth, boolean together) {
            int name = names;
            String operation = any("add.u32", "xor.b32", "mul.lo.u32", "sub.u32", "min.s32");
            switch (random.nextInt(depth == 0 ? 5 : together ? 14 : 8)) {
                case 0, 1 -> add("%s %s, %s, %s;".formatted(operation, variable(), operand(), operand()));
                case 2 -> {
                    add("%s r#, %s, %s;".formatted(operation, operand(), operand()));
                    values.add("r" + name);
                }
                case 3 ->
                    add(
                            "and.b32 r#, %s, 63; mul.wide.%s32 w#, r#, 4; add.u64 a#, in, w#; add.u32 v0, v0, 1; ld.global.u32 %s, [a#+%d];"
                                    .formatted(operand(), any("u", "s"), variable(), 4 * random.nextInt(9)));
                case 4 -> add("red.global.add.u32 [out+%d], %s;".formatted(4 * VARIABLES * threads, operand()));
                case 5, 6 -> {
                    add("and.b32 r#, %s, 15; setp.%s.%s32 p#, %s, %s; @%sp# bra L#;"
                            .formatted(
                                    operand(),
                                    any("lt", "ge", "gt", "le", "eq", "ne"),
                                    any("u", "s"),
                                    any("x", "x", "b", variable()),
                                    any("r#", "r#", "0"),
                                    any("", "!")));
                    statements(1 + random.nextInt(3), depth - 1, false);
                    add("L" + name + ":");
                }
                case 7, 8 -> {
                    boolean uniform = random.nextBoolean();
                    add("mul.wide.s32 w#, %s, 4; add.u64 a#, in, w#; and.b32 r#, %s, 3; L#:"
                            .formatted(any("x", "t"), uniform ? any("b", "n") : operand()));
                    add("ld.global.u32 %s, [a%d+4]; add.u64 a%<d, a%<d, %d;"
                            .formatted(variable(), name, 4 * random.nextInt(3)));
                    values.add("r" + name);
                    statements(1 + random.nextInt(4), depth - 1, together && uniform);
                    add("sub.u32 r%d, r%<d, 1; setp.gt.s32 p%<d, r%<d, 0; @p%<d bra L%<d;".formatted(name));
                }
                case 9 ->
                    add("st.shared.u32 [own], %s; bar.sync 0; ld.shared.u32 %s, [%s]; bar.sync 0;"
                            .formatted(operand(), variable(), any("slots", "next")));
                case 10 ->
                    add(
                            threads % 32 != 0
                                    ? "bar.red.popc.u32 v1, 0, odd;"
                                    : "shfl.sync.bfly.b32 %s, %s, 5, 31, -1;".formatted(variable(), variable()));
                case 11, 12 -> {
                    add("bar.sync 0; and.b32 r#, %s, 7; setp.%s.u32 p#, x, r#; @p# bra L#;"
                            .formatted(any("b", "n"), any("ge", "gt", "lt")));
                    statements(1, 0, false);
                    add("L" + name + ":");
                    statements(random.nextInt(2), 0, false);
                    add("bar.sync 0;");
                }
                default -> add("bar.sync 0;");
            }
        }

        String kernel() {
            statements(20, 3, true);
            for (int i = 0; i < VARIABLES; i++) {
                add("mad.lo.u32 r#, t, %d, %d; mad.wide.u32 a#, r#, 4, out; red.global.add.u32 [a#], v%d;"
                        .formatted(VARIABLES, i, i));
            }
            return """
                    .version 8.0
                    .target sm_80
                    .entry k(.param .u64 input, .param .u64 output, .param .u32 number) {
                    .reg .b32 x, y, z, t, b, n, own, next, step, v<6>, r<9999>; .reg .b64 in, out, w<9999>, a<9999>; .reg .pred odd, p<9999>;
                    .shared .u32 slots[65];
                    ld.param.u64 in, [input]; ld.param.u64 out, [output]; ld.param.u32 n, [number];
                    mov.u32 x, %%tid.x; mov.u32 b, %%ctaid.x; mad.lo.u32 y, %%tid.z, %%ntid.y, %%tid.y; mad.lo.u32 t, y, %%ntid.x, x;
                    shl.b32 step, t, 2; mov.u32 z, slots; add.u32 own, z, step; add.u32 next, own, 4; setp.gt.u32 odd, x, 2;
                    mov.u32 v0, b; mov.u32 v1, n; mov.u32 v2, 7; mov.u32 v3, t;
                    %s}""".formatted(code);
        }
    }

    @Test
    void giveTheSameEitherWay() {
        for (int seed = 0; seed < Integer.getInteger("kernels", 120); seed++) {
            Random random = new Random(seed);
            Dim3 block = BLOCKS.get(seed % BLOCKS.size());
            String ptx = new Writer(random, (int) block.count()).kernel();
            byte[] input = new byte[4 * 72];
            random.nextBytes(input);
            Launch launch = Launch.of(
                    "k",
                    Dim3.of(3),
                    block,
                    List.of(
                            Argument.buffer(Bytes.of(input)),
                            Argument.buffer(Bytes.zeros(4 * VARIABLES * block.count() + 4)),
                            Argument.u32(random.nextInt())));
            assertThat(Answers.CPU.run(ptx, launch).buffers().getLast().array())
                    .as("seed %d:%n%s", seed, ptx)
                    .isEqualTo(Answers.STEPWISE
                            .run(ptx, launch)
                            .buffers()
                            .getLast()
                            .array());
        }
    }
}
