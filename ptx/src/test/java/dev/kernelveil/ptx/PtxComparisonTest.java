package dev.kernelveil.ptx;

import static dev.kernelveil.ptx.Samples.module;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kernelveil.formats.BadInputException;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PtxComparisonTest {
    private static final String PROGRAM = """
            .global .u32 one, two;
            .global .b8 text[] = {97, 0};
            .entry k(.param .u32 count) {
            .reg .b32 left, right, %r<4>;
            ld.param.u32 left, [count];
            mov.u32 right, %tid.x;
            top: sub.s32 %r1, left, right;
            { .reg .b32 inner; mul.lo.s32 inner, left, 7; }
            middle: st.u32 [one], %r1;
            @%r2 bra top;
            st.u32 [two], %r2;
            bra middle;
            }
            """;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            left        | a
            top         | start
            inner       | right
            %r          | %q
            one         | one_alias
            mov.u32     | unused: .loc 1 2 3 /* note */ mov.u32
            {97, 0}     | {0, 0}
            """)
    void accepts(String before, String after) {
        assertThat(difference(before, after)).isEmpty();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            a changed constant    | left, 7             | left, 8          | '7' became '8'
            swapped operands      | %r1, left, right    | %r1, right, left | 'left' became 'right'
            another register      | [two], %r2          | [two], %r3       | '%r2' became '%r3'
            a dropped instruction | st.u32 [two], %r2;  | ""               | 'st' became 'bra'
            a changed modifier    | mul.lo              | mul.hi           | '.lo' became '.hi'
            another branch target | bra middle          | bra top          | 'middle' became 'st'
            merged registers      | right               | left             | declared twice
            a captured register   | inner               | left             | refers to something else
            merged globals        | two                 | one              | 'two' became 'one'
            another global        | [two]               | [one]            | 'two' became 'one'
            a foreign name        | two                 | three            | is not its alias
            a renamed built-in    | %tid                | %tid_alias       | '%tid' became '%tid_alias'
            a shorter array       | {97, 0}             | {0}              | of the same size
            an address in a text  | {97, 0}             | {one, 0}         | list of bytes
            an added function     | bra middle;         | bra middle;}.func f(){ | the end of the text became '.func'
            unreadable text       | bra middle;         | bra middle; {    | cannot be read
            """, quoteCharacter = '"')
    void reports(String change, String before, String after, String message) {
        assertThat(difference(before, after).orElse("")).contains(message);
    }

    @Test
    void reportsAMovedLabel() {
        assertThat(difference("top: sub.s32 %r1, left, right;", "sub.s32 %r1, left, right; top:"))
                .isPresent();
    }

    @Test
    void saysWhereOnBothSides() {
        assertThat(difference("left, 7", "left,\n8"))
                .contains("line 11, column 44: '7' became '8' (line 12, column 1 of the changed text)");
    }

    @Test
    void anUnreadableOriginalIsBadInput() {
        assertThatThrownBy(
                        () -> PtxComparison.difference(module(".entry k() {"), module(PROGRAM), name -> name, Set.of()))
                .isInstanceOf(BadInputException.class);
    }

    private static Optional<String> difference(String before, String after) {
        assertThat(PROGRAM).contains(before);
        return PtxComparison.difference(
                module(PROGRAM), module(PROGRAM.replace(before, after)), name -> name + "_alias", Set.of("text"));
    }
}
