package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PtxIndexTest {
    private static PtxIndex index(String statements) {
        return new PtxIndex((".version 8.0\n.target sm_80\n" + statements).getBytes(UTF_8));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            .u16 v[2][3] = {{1}, {2, -3}}   | 0100000000000200fdff0000
            .v2.u8 v[2] = {{1, 2}, {3}}     | 01020300
            .f32 v[] = {0f3F800000, -0.5}   | 0000803f000000bf
            .f64 v = 2.0                    | 0000000000000040
            .u64 v[2] = {generic(other), 7} | 00000000000000000700000000000000
            """)
    void laysInitialisersOutAsMemoryHoldsThem(String declaration, String hex) {
        Bytes bytes = index(".global " + declaration + ";").data().getFirst().bytes();
        assertThat(HexFormat.of().formatHex(bytes.array())).isEqualTo(hex);
    }

    @Test
    void findsLongImmediatesAndThoseThatWorkOnBytes() {
        PtxIndex module = index("""
                .entry k() {
                    xor.b32 %r1, %r1, 0xDEADBEEF; add.s32 %r1, %r1, 4;
                L:  @!%p1 setp.ne.s32 %p1, %r1, -12345678;
                    xor.b16 %rs1, %rs1, 7;
                    mov.f32 %f1, 0f3F800000;
                    mov.b64 %rd1, %rd12345678;
                    bra $L__BB12_345678;
                    add.s32 %r1,%r1,87654321;}""");
        assertThat(module.bodies().getFirst().immediates())
                .map(found -> found.operation() + " " + found.value())
                .containsExactly("xor.b32 3735928559", "setp.ne.s32 -12345678", "xor.b16 7", "add.s32 87654321");
    }

    @Test
    void findsTheUsersOfAWholeName() {
        PtxIndex module = index(
                ".global .u32 key; .entry a() { mov.u64 %rd1, key; } .entry b() { mov.u64 %rd1, key2; mov.u64 %rd1, monkey; }");
        assertThat(module.usersOf("key")).map(PtxIndex.Body::name).containsExactly("a");
    }

    @Test
    void linksBlocksThroughScopedLabelsAndJumpTables() {
        PtxIndex module = index("""
                .entry k() {
                    { WAIT: nop; @%p1 bra WAIT; }
                    { WAIT: nop; @%p1 bra WAIT; }
                    TABLE: .branchtargets ONE, TWO;
                    brx.idx %r1, TABLE;
                ONE: @%p1 exit;
                    bra TWO;
                TWO: ret;
                }""");
        assertThat(ControlFlow.of(module.bodies().getFirst().parse()).blocks())
                .map(block -> block.successors().toString())
                .containsExactly("[0, 1]", "[1, 2]", "[3, 5]", "[4]", "[5]", "[]");
    }
}
