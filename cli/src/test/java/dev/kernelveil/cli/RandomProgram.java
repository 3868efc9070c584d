package dev.kernelveil.cli;

import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A random kernel with all that the passes treat specially: literals, tables, products that feed sums, carries,
 * guards, uniform and divergent branches and loops, early returns, shuffles, calls and inline blocks.
 */
final class RandomProgram {
    private static final int REGISTERS = 8;

    private final Random random;
    private final StringBuilder code = new StringBuilder();
    private final boolean shuffles;
    private int names;
    private int loops;

    private RandomProgram(long seed) {
        random = new Random(seed);
        shuffles = seed % 2 == 0;
    }

    static String of(long seed) {
        RandomProgram program = new RandomProgram(seed);
        program.statements(24, 0, true);
        String text = """
            .version 8.0
            .target sm_90
            .address_size 64
            .const .align 4 .b8 narrow[64] = {%s};
            .global .align 16 .b8 wide[64] = {%s};
            .func (.param .b32 out) mix(.param .b32 in) {
            .reg .b32 %%v;
            ld.param.b32 %%v, [in];
            mad.lo.u32 %%v, %%v, 0x2545f491, 77;
            st.param.b32 [out], %%v;
            ret;
            }
            .visible .entry random(.param .u64 floats, .param .u64 words, .param .u64 results) {
            .reg .b32 %%r<8>, %%n<99>, %%id, %%t;
            .reg .f32 %%f<8>, %%m<999>;
            .reg .b64 %%in, %%out, %%w, %%a<999>;
            .reg .b16 %%h;
            .reg .pred %%p;
            mov.u32 %%id, %%tid.x;
            mov.u32 %%t, %%ctaid.x;
            mad.lo.u32 %%id, %%t, 64, %%id;
            ld.param.u64 %%in, [floats];
            mad.wide.u32 %%in, %%id, 32, %%in;
            ld.v4.f32 {%%f0, %%f1, %%f2, %%f3}, [%%in];
            ld.v4.f32 {%%f4, %%f5, %%f6, %%f7}, [%%in+16];
            ld.param.u64 %%in, [words];
            mad.wide.u32 %%in, %%id, 32, %%in;
            ld.v4.u32 {%%r0, %%r1, %%r2, %%r3}, [%%in];
            ld.v4.u32 {%%r4, %%r5, %%r6, %%r7}, [%%in+16];
            %s
            ld.param.u64 %%out, [results];
            mad.wide.u32 %%out, %%id, 64, %%out;
            st.v4.u32 [%%out], {%%r0, %%r1, %%r2, %%r3};
            st.v4.u32 [%%out+16], {%%r4, %%r5, %%r6, %%r7};
            st.v4.f32 [%%out+32], {%%f0, %%f1, %%f2, %%f3};
            st.v4.f32 [%%out+48], {%%f4, %%f5, %%f6, %%f7};
            END:
            ret;
            }
            """.formatted(program.bytes(), program.bytes(), program.code);
        // With global addresses and no call or shuffle, the interpreter lets each thread go its own way.
        return program.shuffles ? text : text.replace("ld.v4", "ld.global.v4").replace("st.v4", "st.global.v4");
    }

    private String bytes() {
        return random.ints(64, 0, 256).mapToObj(String::valueOf).collect(Collectors.joining(", "));
    }

    private String oneOf(String choices) {
        String[] words = choices.split(" ", -1);
        return words[random.nextInt(words.length)];
    }

    /** R and F stand for any integer or float register, I and X for one or a literal, and # for a fresh number. */
    private void add(String lines) {
        code.append(Pattern.compile("\\b[RFIX]\\b")
                        .matcher(lines.replace("#", String.valueOf(names++)))
                        .replaceAll(match -> {
                            boolean literal = "IX".contains(match.group()) && random.nextInt(3) == 0;
                            if ("RI".contains(match.group())) {
                                return literal
                                        ? String.valueOf(random.nextInt() >> random.nextInt(32))
                                        : "%r" + random.nextInt(REGISTERS);
                            }
                            return literal
                                    ? "0f%08X".formatted(Float.floatToIntBits(random.nextFloat(-1, 1)))
                                    : "%f" + random.nextInt(REGISTERS);
                        }))
                .append('\n');
    }

    private void statements(int count, int depth, boolean together) {
        for (int i = 0; i < count; i++) {
            if (depth < 2 && random.nextInt(7) == 0) {
                structure(depth, together);
            } else {
                simple(together);
            }
        }
    }

    private void structure(int depth, boolean together) {
        boolean uniform = random.nextBoolean();
        String label = "L" + names++;
        String counter = "%n" + loops++;
        add((uniform ? "mov.u32 %t, %ctaid.x;" : "mov.u32 %t, R;") + " and.b32 " + counter + ", %t, 3;");
        if (random.nextBoolean()) {
            add(label + ":");
            statements(1 + random.nextInt(12), depth + 1, together && uniform);
            add("sub.s32 @, @, 1; setp.ge.s32 %p, @, 0;".replace("@", counter) + " @%p bra " + label + ";");
        } else {
            add("setp.eq.u32 %p, " + counter + ", 1; @%p bra " + label + ";");
            statements(1 + random.nextInt(20), depth + 1, together && uniform);
            add("bra " + label + "_end; " + label + ":");
            statements(random.nextInt(4), depth + 1, together && uniform);
            add(label + "_end:");
        }
    }

    private void simple(boolean together) {
        switch (random.nextInt(15)) {
            case 0 -> add("setp.lt.u32 %p, R, I; " + oneOf("@%p @!%p") + " " + oneOf("add.s32 xor.b32") + " R, R, I;");
            case 1 -> add("mul.f32 %m#, F, X; " + oneOf("add sub") + ".f32 F, %m#, X;");
            case 2 -> add("fma.rn.f32 F, F, X, X;");
            case 3 -> add("add.cc.u32 R, R, I; xor.b32 R, R, I; addc.u32 R, R, I;");
            case 4 ->
                add("and.b32 %t, R, 31; mov.u64 %a#, narrow; mad.wide.u32 %a#, %t, 1, %a#; ld.const." + oneOf("s8 u8")
                        + " %h, [%a#+9]; xor.b16 %h, %h, 90; cvt.s32.s16 R, %h;");
            case 5 ->
                add(
                        "and.b32 %t, R, 3; cvta.global.u64 %a#, wide; mad.wide.u32 %a#, %t, 8, %a#; ld.u64 %w, [%a#+8]; mov.b64 {%r1, %r6}, %w;");
            case 6 -> add("mul.wide.s32 %w, R, I; xor.b64 %w, %w, " + random.nextLong() + "; mov.b64 {%r2, %r5}, %w;");
            case 7 ->
                add(
                        "{ .reg .b32 %r3; .reg .pred q; mov.b32 %r3, %r4; setp.lt.s32 q, %r3, 0; @q bra OVER; add.u32 %r0, %r3, 123456; OVER: }");
            case 8 ->
                add(
                        shuffles && together
                                ? "shfl.sync.bfly.b32 R, R, 5, 31, -1; bar.sync 0; activemask.b32 %t; add.u32 R, R, %t;"
                                : "shf.l.wrap.b32 R, R, R, 7;");
            case 9 ->
                add(
                        shuffles
                                ? "{ .param .b32 a; .param .b32 b; st.param.b32 [a], I; call (b), mix, (a); ld.param.b32 R, [b]; }"
                                : "and.b32 %t, R, 255; setp.eq.u32 %p, %t, 1; @%p bra END;");
            case 10 -> add("mul.f32 %m#, F, X; mul.f32 %f7, F, F; xor.b32 R, R, I; sub.f32 F, %m#, %f7;");
            default -> add(oneOf("add.u32 sub.s32 xor.b32 or.b32 and.b32 mul.lo.u32 max.s32") + " R, R, I;");
        }
    }
}
