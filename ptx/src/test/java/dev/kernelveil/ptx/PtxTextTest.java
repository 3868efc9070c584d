package dev.kernelveil.ptx;

import static dev.kernelveil.ptx.Samples.module;
import static dev.kernelveil.ptx.Samples.read;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PtxTextTest {
    private static final String ASSERTING = """
            .extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);
            .extern .func log(.param .b64 a);
            .global .b8 file[3] = {97, 98};
            .func (.param .b64 result) f() {
                .reg .b64 %rd<4>;
                mov.u64 %rd1, file;
                cvta.global.u64 %rd2, %rd1;
                { .param .b64 p; st.param.b64 [p], %rd2; call __assertfail, (0, p, 1, 0, 1); }
                { .param .b64 p; st.param.b64 [p], 0; call log, (p); }
                MORE
            }
            """;

    @ParameterizedTest
    @ValueSource(strings = {"features-plain", "features-debug", "features-rdc"})
    void findsTheFileAndFunctionOfAnAssert(String sample) {
        var texts = PtxEditor.of(read(sample)).texts();

        assertThat(texts.stream().filter(PtxText::onlyAssertPlace).map(PtxText::text))
                .containsExactlyInAnyOrder("features.cu", "int twice(int)", "T checked(T) [with T = int]");
        assertThat(texts.stream().filter(text -> !text.onlyAssertPlace()).map(PtxText::text))
                .containsExactlyInAnyOrder("v != 13", "v > 0", "n is %d\n");
    }

    @Test
    void aParameterOfTheSameNameInAnotherBlockIsNoEscape() {
        assertThat(PtxEditor.of(module(ASSERTING.replace("MORE", ""))).texts())
                .containsExactly(new PtxText("file", "ab", true));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ld.global.u8 %rd3, [file];",
                "ld.u8 %rd3, [%rd2];",
                "add.u64 %rd3, %rd2, 1;",
                "st.u64 [%rd3], %rd2;",
                "st.param.b64 [result], %rd2;",
                "call log, (%rd2);",
                "call __assertfail, (%rd2, 0, 1, 0, 1);",
                "} .global .u64 pointer = generic(file); .func g() {",
                "} .func g() { .reg .b64 r; mov.u64 r, file; call log, (r);"
            })
    void anyOtherUseIsAnEscape(String use) {
        assertThat(PtxEditor.of(module(ASSERTING.replace("MORE", use))).texts())
                .containsExactly(new PtxText("file", "ab", false));
    }

    @Test
    void anotherModuleCouldReadAVisibleText() {
        assertThat(PtxEditor.of(module(ASSERTING.replace("MORE", "").replace(".global .b8", ".visible .global .b8")))
                        .texts())
                .containsExactly(new PtxText("file", "ab", false));
    }

    @Test
    void onlyTerminatedPrintableBytesAreText() {
        assertThat(PtxEditor.of(module("""
                .global .b8 full[2] = {97, 98}, binary[3] = {97, 1}, resumed[4] = {97, 0, 98}, empty[2] = {0};
                .global .u32 wide[2] = {97};
                .const .u8 accented[] = {195, 169, 0}, malformed[2] = {195};
                """)).texts()).containsExactly(new PtxText("accented", "\u00e9", false));
    }

    @Test
    void replacesATextInAnArrayOfTheSameSize() {
        byte[] original = module(".global .b8 name[] = {97, 98, 99, 0}, other[2] = {100};");
        PtxEditor editor = PtxEditor.of(original);
        editor.replaceText("name", "?");
        byte[] edited = editor.write();

        assertThat(edited).isEqualTo(module(".global .b8 name[] = {63,0,0,0}, other[2] = {100};"));
        assertThat(PtxComparison.difference(original, edited, name -> name, Set.of("name")))
                .isEmpty();
        assertThat(PtxComparison.difference(original, edited, name -> name, Set.of("other")))
                .isPresent();
        assertThatIllegalArgumentException().isThrownBy(() -> editor.replaceText("name", "four"));
        assertThatIllegalArgumentException().isThrownBy(() -> editor.replaceText("missing", ""));
    }
}
