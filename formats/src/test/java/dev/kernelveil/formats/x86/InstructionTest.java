package dev.kernelveil.formats.x86;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InstructionTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "c3",
                "6a00",
                "4531c9",
                "41b8ffffffff",
                "48b80102030405060708",
                "66b80100",
                "488d0d379b2500",
                "f30f1efa",
                "c74424fc01000000",
                "48c7050000000001000000",
                "64488b042528000000",
                "f6c301",
                "f7d8",
                "48f7c100010000",
                "0f8400010000",
                "662e0f1f840000000000",
                "660f3a0fc108",
                "660f3800c1",
                "c5f877",
                "c5fe6f0500000000",
                "c4e37d18c101",
                "62f17c4810442401",
                "f2ff2500000000",
                "a10102030405060708"
            })
    void endsWhereObjdumpSaysAndNotEarlier(String hex) {
        Bytes code = Bytes.of(HexFormat.of().parseHex(hex + "90".repeat(40)));
        long size = hex.length() / 2;
        assertThat(Instruction.decode(code, 0x1000, 0x1000).orElseThrow().next())
                .isEqualTo(0x1000 + size);
        assertThat(Instruction.decode(code.slice(0, size), 0x1000, 0x1000)).isPresent();
        assertThat(Instruction.decode(code.slice(0, size - 1), 0x1000, 0x1000)).isEmpty();
    }

    @Test
    void findsTheTargetOfARipRelativeOperand() {
        Instruction lea = Instruction.decode(Bytes.of(HexFormat.of().parseHex("4c8d05f0ffffff")), 0x1000, 0x1000)
                .orElseThrow();
        assertThat(lea.register()).isEqualTo(8);
        assertThat(lea.ripTarget()).isEqualTo(0x1007 - 16);
        assertThat(lea.displacementAt()).isEqualTo(0x1003);
    }
}
