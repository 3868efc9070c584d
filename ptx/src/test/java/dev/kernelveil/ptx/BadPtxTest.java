package dev.kernelveil.ptx;

import static dev.kernelveil.ptx.Samples.module;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kernelveil.formats.BadInputException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BadPtxTest {
    private static final int DEEP = 100_000;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            /* open                             | line 4, column 1: this comment is never closed
            .file 1 "open                       | line 4, column 9: this string is never closed
            #include <x.h>                      | line 4, column 1: this PTX has to go through the C preprocessor first
            .global .u32 a b;                   | line 4, column 16: expected ';', found 'b'
            .global v;                          | line 4, column 9: expected a type, found 'v'
            .global .b8 v[99999999999999999999];| line 4, column 15: '99999999999999999999' is not a number of at most 64 bits
            .entry k() { ret }                  | line 4, column 18: expected
            .entry k() { \\ }                   | line 4, column 14: byte 0x5c cannot stand in PTX
            .novel .entry k() { }               | line 4, column 8: this function starts with an unknown directive
            ret;                                | line 4, column 1: expected a directive, found 'ret'
            """)
    void parserAndEditorSayWhereAndWhy(String statements, String message) {
        assertThatThrownBy(() -> PtxModule.parse(module(statements)))
                .isInstanceOf(BadInputException.class)
                .hasMessageStartingWith(message);
        assertThatThrownBy(() -> Samples.renamedAndStripped(module(statements)))
                .isInstanceOf(BadInputException.class)
                .hasMessageStartingWith(message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "\0\0", "hello", ".target sm_90"})
    void aModuleStartsWithItsVersion(String text) {
        assertThatThrownBy(() -> PtxEditor.of(text.getBytes(UTF_8)))
                .isInstanceOf(BadInputException.class)
                .hasMessageStartingWith("line 1, column 1: expected .version");
    }

    @ParameterizedTest
    @ValueSource(strings = {"9$0", "9", "0x9", "99999999999.0"})
    void theVersionIsTwoNumbers(String version) {
        assertThatThrownBy(() -> PtxModule.parse((".version " + version + "\n.target sm_90\n").getBytes(UTF_8)))
                .isInstanceOf(BadInputException.class)
                .hasMessageStartingWith("line 1, column 10: expected a version");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{", "(", "[", "-", "1+", "1?1:", "(.u64)", "generic(", "a[", "0xff("})
    void deepOperandsAreRefused(String level) {
        assertTooDeep(".entry k() { mov r, " + level.repeat(DEEP));
    }

    @Test
    void deepBlocksAndInitialisersAreRefused() {
        assertTooDeep(".entry k() " + "{".repeat(DEEP));
        assertTooDeep(".global .u32 v[1] = " + "{".repeat(DEEP));
        assertTooDeep(".entry k() { mov r, a" + ".x".repeat(DEEP));
    }

    @Test
    void theDeepestTreeAllowedCanBePrintedAndCompared() {
        int depth = Lexer.MAX_DEPTH;
        byte[] text = module(".entry k() " + "{".repeat(depth) + "mov r, " + "(".repeat(depth) + "1" + ")".repeat(depth)
                + ";" + "}".repeat(depth));

        assertThat(PtxModule.parse(text)).isEqualTo(PtxModule.parse(text));
        assertThat(PtxModule.parse(text).print()).contains("(((1)))");
    }

    @Test
    void aHugeSetIsNotSpelledOut() {
        assertThatThrownBy(() -> PtxEditor.of(module(".global .u32 v<2000000000>;")))
                .isInstanceOf(BadInputException.class);
        assertThatThrownBy(() -> PtxModule.parse(module(".entry k() { t: .branchtargets L<2000000000>; }")))
                .isInstanceOf(BadInputException.class);
    }

    private static void assertTooDeep(String statements) {
        assertThatThrownBy(() -> PtxModule.parse(module(statements)))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("nested too deeply");
    }
}
