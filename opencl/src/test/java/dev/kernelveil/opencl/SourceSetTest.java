package dev.kernelveil.opencl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.opencl.SourceSet.Source;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class SourceSetTest {
    private static final String PROGRAM = """
            // A remark.
            #define JOIN(left, right) left##right
            #define TWICE(value) \\
                (2 * (value))
            #ifdef WIDE
            typedef long number;
            #else
            typedef int number;
            #endif
            constant int table[4] = {10, 200, 3000, 40000};
            typedef struct { number count; float lo; } record;
            /* Another. */
            static number helper(record *one, int at) { return TWICE(one->count) + table[at]; }
            kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k(global number *out) {
                record item = {JOIN(1, 0), 0.3f};
                for (int index = 0; index < LIMIT; index++) out[index] = helper(&item, index) + "a"[0];
            }
            """;

    private static SourceSet read(String text) {
        return new SourceSet(List.of(new Source("k.cl", Bytes.of(text))), false);
    }

    private static String renamed(SourceSet set) {
        Bytes printed = set.print(0, name -> "kv_" + name);
        return printed.text(0, printed.size());
    }

    static Stream<Named<UnaryOperator<String>>> waysToSave() {
        return Stream.of(
                Named.of("CRLF", text -> text.replace("\n", "\r\n")),
                Named.of("CR", text -> text.replace("\n", "\r")),
                Named.of("a byte-order mark", text -> "\357\273\277" + text),
                Named.of(
                        "Latin-1 in comments",
                        text -> text.replace("remark", "M\374ller").replace("Another", "\251\377")),
                Named.of("no final newline", String::strip),
                Named.of("a comment without a final newline", text -> text + "// End"),
                Named.of("a continuation inside a word", text -> text.replace("helper", "hel\\\r\nper")),
                Named.of("blanks after a continuation", text -> text.replace("\\\n", "\\ \t\n")),
                Named.of(
                        "tabs and form feeds",
                        text -> text.replace("    ", "\t").replace("\n/*", "\n\f/*")),
                Named.of("no-break spaces", text -> text.replace("return ", "return\302\240")),
                Named.of("a final NUL or Ctrl-Z", text -> text + "\032\0"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"kernel void ATTRIBUTE ", "void ", "struct ", "asm ", "#define END a.\n"})
    @Timeout(60)
    void aPieceManyTimesOverTakesLittleTime(String piece) {
        assertThat(read(piece.repeat(200_000) + ";\nkernel void k() {}").kernels())
                .containsExactly("k");
    }

    @Test
    void aStrayCharacterThatBecomesTextGainsNoSpace() {
        assertThat(renamed(read("#define TEXT(x) #x\n#ifdef A\nconstant char mail[] = TEXT(me@here);\n#endif\n")))
                .contains("(me@here)");
    }

    @Test
    void aStrayCharacterMovesNoLine() {
        assertThat(renamed(read("#ifdef A\n@ int a = __LINE__; it's\nb\n#endif\n"))
                        .lines())
                .containsExactly("#ifdef A", "@ int a=__LINE__;it's", "b", "#endif");
    }

    @ParameterizedTest
    @MethodSource("waysToSave")
    void theWayThatAFileIsSavedChangesNothing(UnaryOperator<String> save) {
        assertThat(save.apply(PROGRAM)).isNotEqualTo(PROGRAM);
        assertThat(renamed(read(save.apply(PROGRAM)))).isEqualTo(renamed(read(PROGRAM)));
    }

    @Test
    void aHashInSkippedProseStaysOutOfTheStartOfALine() {
        assertThat(renamed(read("#ifdef NOTES\nask @ #endif\n#endif\n")).lines())
                .filteredOn(line -> line.startsWith("#"))
                .containsExactly("#ifdef NOTES", "#endif");
    }

    @Test
    void eachNameThatStaysHasItsReason() {
        SourceSet set = read(PROGRAM);
        assertThat(set.privateNames())
                .containsExactly("JOIN TWICE at count helper index item left number one out record right table value"
                        .split(" ", -1));
        assertThat(set.staying())
                .containsEntry("k", Stay.KERNEL)
                .containsEntry("LIMIT", Stay.UNDEFINED)
                .containsEntry("lo", Stay.COMPONENT);
    }

    @Test
    void pastingKeepsOnlyWhatItsOperandsCanForm() {
        SourceSet set = read("""
                #define PICK(side) gain_##side
                kernel void k(global int *out) { int gain_left = 1, gain_other = 2; out[0] = PICK(left) + gain_other; }
                """);
        assertThat(set.staying()).containsEntry("gain_left", Stay.PASTED);
        assertThat(set.privateNames()).contains("gain_other", "PICK");
    }

    @Test
    void aNameIsPrivateOnlyIfEveryProgramThatUsesItDeclaresIt() {
        Source header = new Source("part.h", Bytes.of("int part(void) { return SIZE; }"));
        Source first = new Source("a.cl", Bytes.of("#define SIZE 1\n#include \"part.h\"\nkernel void a() { part(); }"));
        Source second = new Source("b.cl", Bytes.of("#include \"part.h\"\nkernel void b() { part(); }"));
        assertThat(new SourceSet(List.of(header, first), false).privateNames()).containsExactly("SIZE", "part");
        assertThat(new SourceSet(List.of(header, first, second), false).privateNames())
                .containsExactly("part");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            int a;~  /* open                      | 2:3: this comment is never closed
            constant char s[] = "open;            | 1:21: this quote is never closed
            void f() {~  if (1) {~}               | 1:10: this '{' has no partner
            void f() { g(1; }                     | 1:13: this '(' has no partner
            void f() {~  int a = 1~  int b;~}     | 2:11: expected ';' after '1'
            void f() { int a = ; }                | 1:20: expected an expression before ';'
            int a\\~bc = @;                       | 2:6: stray character 0x40
            ~#ifdef A~int a;                      | 2:1: this conditional has no #endif
            `#define A 1 \\`                      | 1:13: this backslash continues no line
            `#else`                               | 1:1: #else without #if
            `#defne A`                            | 1:2: there is no directive #defne
            `#define F(a,) a`                     | 1:13: expected the name of a parameter
            int a??(2];                           | 1:6: compilers disagree about this trigraph
            \377\376i                             | 1:1: is UTF-16
            """)
    void aSyntaxErrorHasItsFileLineAndColumn(String text, String message) {
        for (String lineEnd : List.of("\n", "\r\n")) {
            assertThatExceptionOfType(BadInputException.class)
                    .isThrownBy(() -> read(text.replace("~", lineEnd)))
                    .withMessageStartingWith("k.cl:" + message);
        }
    }

    @Test
    void damagedSourceIsRefusedOrKeepsItsTokens() {
        String[] pieces = PROGRAM.split("\\b|(?<=\\W)", -1);
        Random random = new Random(8);
        int accepted = 0;
        for (int round = 0; round < 3000; round++) {
            String[] changed = pieces.clone();
            for (int edit = random.nextInt(3); edit >= 0; edit--) {
                changed[random.nextInt(pieces.length)] =
                        random.nextInt(4) == 0 ? "" : pieces[random.nextInt(pieces.length)];
            }
            String text = String.join("", changed);
            SourceSet set;
            try {
                set = read(text);
            } catch (BadInputException e) {
                assertThat(e).hasMessageMatching("(?s)k\\.cl:\\d+:\\d+: .*");
                continue;
            }
            accepted++;
            assertThat(new SourceComparison(set, (name, now) -> now.equals("kv_" + name))
                            .compare(0, Tokens.of("out.cl", Bytes.of(renamed(set)))))
                    .as(text)
                    .isEmpty();
            assertThat(LightObfuscation.apply(set, _ -> false, String::hashCode).sources())
                    .hasSize(1);
        }
        assertThat(accepted).isBetween(500, 2500);
    }
}
