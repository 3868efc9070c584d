package dev.kernelveil.formats.cubin;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CubinNameTest {
    @ParameterizedTest
    @CsvSource({
        "init, <init>",
        ".text.init, .text.<init>",
        ".nv.global.init, .nv.global.init",
        ".nv.info, .nv.info",
        ".nv.info.info, .nv.info.<info>",
        ".rela.nv.constant0.k, .rela.nv.constant0.<k>",
        ".nv.constant3, .nv.constant3",
        ".nv.merc.nv.constant.user, .nv.merc.nv.constant.user",
        ".nv.merc.nv.constant.optimizer.k, .nv.merc.nv.constant.optimizer.<k>",
        ".nv.shared.reserved.0, .nv.shared.reserved.0",
        ".nv.reservedSmem.offset0, .nv.reservedSmem.offset0",
        "$k$f, $<k>$<f>",
        "$str$1, <$str$1>",
        "$stream$f, $<stream>$<f>"
    })
    void findsTheNamesOfTheSourceAndNothingElse(String name, String marked) {
        assertThat(CubinName.renameSymbol(name, part -> "<" + part + ">")).isEqualTo(marked);
    }
}
