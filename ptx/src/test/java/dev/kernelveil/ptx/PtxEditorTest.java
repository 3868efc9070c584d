package dev.kernelveil.ptx;

import static dev.kernelveil.ptx.Samples.HEADER;
import static dev.kernelveil.ptx.Samples.module;
import static dev.kernelveil.ptx.Samples.read;
import static dev.kernelveil.ptx.Samples.renamedAndStripped;
import static dev.kernelveil.ptx.Samples.string;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.ptx.PtxSymbol.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class PtxEditorTest {
    private static final String SAMPLES = "dev.kernelveil.ptx.Samples#names";

    @ParameterizedTest
    @MethodSource(SAMPLES)
    void editedTextIsTheSameProgram(String sample) {
        byte[] original = read(sample);
        byte[] edited = renamedAndStripped(original);

        assertThat(PtxComparison.difference(original, edited, Samples::alias, Set.of()))
                .isEmpty();
        assertThat(edited).isEqualTo(renamedAndStripped(original));
        assertThat(PtxEditor.of(original).write()).isEqualTo(original);
    }

    @ParameterizedTest
    @MethodSource(SAMPLES)
    void eachEditWorksAlone(String sample) {
        byte[] original = read(sample);
        PtxEditor renaming = PtxEditor.of(original);
        Samples.renameDefined(renaming);
        PtxEditor stripping = PtxEditor.of(original);
        stripping.stripDebug();

        assertThat(PtxComparison.difference(original, renaming.write(), Samples::alias, Set.of()))
                .isEmpty();
        assertThat(string(renaming.write()).lines())
                .hasSameSizeAs(string(original).lines().toList());
        assertThat(PtxComparison.difference(original, stripping.write(), name -> name, Set.of()))
                .isEmpty();
        assertThat(PtxEditor.of(stripping.write()).symbols()).isEqualTo(stripping.symbols());
    }

    @Test
    void namesAndDebugDataAreGone() {
        String[] secrets = {
            "shade",
            "twice",
            "tile",
            "tally",
            "secret",
            "AGAIN",
            "_param_",
            "__local_depot",
            "prototype_",
            "$L__",
            "features.cu",
            ".loc\t",
            ".file",
            ".section",
            "debug",
            "//",
            "%SP"
        };
        byte[] original = read("features-debug");

        assertThat(string(original)).contains(secrets);
        assertThat(string(renamedAndStripped(original))).doesNotContain(secrets).contains("vprintf", "%tid.x", "%r1,");
    }

    @Test
    void listsEachSymbolOnce() {
        PtxEditor editor = PtxEditor.of(read("features-rdc"));

        assertThat(editor.version()).isEqualTo("9.0");
        assertThat(editor.symbols().stream().map(PtxSymbol::name)).doesNotHaveDuplicates();
        assertThat(editor.symbols())
                .contains(
                        new PtxSymbol("add", Kind.KERNEL, true, false, 0, 0),
                        new PtxSymbol("_Z5twicei", Kind.FUNCTION, true, false, 0, 0),
                        new PtxSymbol("vprintf", Kind.FUNCTION, false, false, 0, 0),
                        new PtxSymbol("tally", Kind.GLOBAL, true, true, 4, 4),
                        new PtxSymbol("weights", Kind.CONSTANT, true, false, 16, 4),
                        new PtxSymbol("dynamicTile", Kind.SHARED, true, false, 0, 4),
                        new PtxSymbol("elsewhere", Kind.GLOBAL, false, false, 4, 4));
    }

    @Test
    void listsUncommonSymbols() {
        PtxEditor editor = PtxEditor.of(read("corners"));

        assertThat(editor.target()).isEqualTo("sm_90a");
        assertThat(editor.symbols())
                .contains(
                        new PtxSymbol("y", Kind.GLOBAL, true, false, 8, 4),
                        new PtxSymbol("grid", Kind.GLOBAL, true, false, 24, 4),
                        new PtxSymbol("pairs", Kind.CONSTANT, true, false, 16, 8),
                        new PtxSymbol("picture", Kind.TEXTURE, true, false, 0, 0),
                        new PtxSymbol("canvas", Kind.SURFACE, true, false, 0, 0),
                        new PtxSymbol("smoothing", Kind.SAMPLER, true, false, 0, 0),
                        new PtxSymbol("again", Kind.FUNCTION, true, false, 0, 0));
    }

    @Test
    void asksOnceForEachSymbol() {
        PtxEditor editor = PtxEditor.of(read("features-rdc"));
        List<String> asked = new ArrayList<>();
        editor.rename(name -> {
            asked.add(name);
            return name;
        });
        editor.write();

        assertThat(asked)
                .isEqualTo(editor.symbols().stream().map(PtxSymbol::name).toList());
    }

    @Test
    void leavesKeywordsThatAreSpelledLikeSymbols() {
        assertThat(string(renamedAndStripped(read("corners"))))
                .contains(
                        ".entry " + Samples.alias("add") + "(",
                        "\nadd.s32 ",
                        "%tid.x",
                        "generic(" + Samples.alias("generic") + ")",
                        "filter_mode = nearest",
                        "mov.u32 %r4,%laneid;",
                        "WARP_SZ")
                .doesNotContain("CASE", "FINISH", "cursor", "lane1", "ways", "callee", "corners.src");
    }

    @Test
    void tellsAMemberOfASetFromAGlobalOfTheSameName() {
        assertThat(edit(
                        ".global .u32 t1; .entry k() { { .reg .b32 t<2>; mov.b32 t1, 0; } red.add.u32 [t1], 1; }",
                        Map.of("t1", "g")))
                .isEqualTo(
                        ".global .u32 g;\n.entry k()\n{\n{\n.reg .b32 $a<2>;\nmov.b32 $a1,0;\n}\nred.add.u32[g],1;\n}\n");
    }

    @Test
    void freshNamesAvoidKeptOnes() {
        assertThat(edit(".global .u32 $a, v; .entry k(.param .u32 p) { top: bra top; }", Map.of("v", "$$a")))
                .isEqualTo(".global .u32 $a,$$a;\n.entry k(.param .u32 $$$a)\n{\n$$$b:\nbra $$$b;\n}\n");
    }

    @Test
    void aNewNameMayBeThatOfALocal() {
        assertThat(edit(".global .u32 v; .entry k() { .reg .b32 n; ld.u32 n, [v]; }", Map.of("v", "n")))
                .endsWith("ld.u32 $a,[n];\n}\n");
    }

    @Test
    void unknownInstructionsAndDirectivesPassThrough() {
        assertThat(edit(
                        ".global .u32 v;\n.novel v,\n 3\n.entry k() .someday 2 {\n.hint (a\nb)\nfrob.x::y {v}, [v].z; }",
                        Map.of("v", "g")))
                .isEqualTo(
                        ".global .u32 g;\n.novel g,3\n.entry k().someday 2\n{\n.hint(a b)\nfrob.x::y{g},[g].z;\n}\n");
    }

    @Test
    void dropsOnlyTheLabelsThatDebugDataAloneUsed() {
        assertThat(edit(".entry k() { a: b: c: bra b; } .section .debug_info { .b64 a .b64 b }", Map.of()))
                .isEqualTo(".entry k()\n{\n$a:\n$b:\nbra $a;\n}\n");
    }

    @Test
    void debugDirectivesEndWhereTheirGrammarDoes() {
        assertThat(edit("""
                .entry k() { .loc 1 2 3, function_name name+4, inlined_at 1 5 6 trap; end: .loc 1 3 0 ret; }
                @@DWARF .quad end
                .file 1 "/src" "k.cu" .global .u32 v;
                """, Map.of())).isEqualTo(".entry k()\n{\ntrap;\nret;\n}\n.global .u32 v;\n");
    }

    @Test
    void debugCodeCanStayUnoptimised() {
        PtxEditor debug = PtxEditor.of(read("features-debug"));
        PtxEditor optimised = PtxEditor.of(read("features-rdc"));
        for (PtxEditor editor : List.of(debug, optimised)) {
            editor.stripDebug();
            editor.keepDebugTarget();
        }

        assertThat(string(debug.write()))
                .contains(".target sm_90, debug\n")
                .endsWith("}\n.section .debug_abbrev{}\n.section .debug_info{}\n")
                .doesNotContain(".file", ".debug_loc");
        assertThat(PtxComparison.difference(read("features-debug"), debug.write(), name -> name, Set.of()))
                .isEmpty();
        assertThat(string(optimised.write())).doesNotContain("debug");
    }

    @Test
    void debugDataThatStaysStillResolves() {
        PtxEditor editor = PtxEditor.of(read("features-debug"));
        Samples.renameDefined(editor);

        assertThat(string(editor.write()))
                .contains("$L__func_begin0:", ".b64 $L__func_begin0", ".b64 " + Samples.alias("tally"))
                .doesNotContain("$L__BB");
    }

    @Test
    void readsEveryEncodingOfTheText() {
        String plain = string(read("features-rdc"));
        String expected = string(renamedAndStripped(plain.getBytes(UTF_8)));

        for (String variant : List.of(plain.replace("\n", "\r\n"), "\ufeff" + plain, plain.strip())) {
            assertThat(string(renamedAndStripped(variant.getBytes(UTF_8)))).isEqualTo(expected);
        }
        assertThat(string(renamedAndStripped((plain + "\0\0\0").getBytes(UTF_8))))
                .isEqualTo(expected + "\0");
    }

    @Test
    void refusesNamesThatWouldChangeTheProgram() {
        PtxEditor editor =
                PtxEditor.of(module(".global .u32 a, b; .entry k() { .extern .func outside(); call outside; }"));

        assertThatIllegalArgumentException().isThrownBy(() -> editor.rename(name -> name.equals("a") ? "b" : name));
        assertThatIllegalArgumentException().isThrownBy(() -> editor.rename(name -> name + "-"));
        editor.rename(name -> name.equals("a") ? "outside" : name);
        assertThatThrownBy(editor::write)
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("'outside' is already used");
    }

    @Test
    void refusesToRenameANumberedGlobal() {
        PtxEditor editor = PtxEditor.of(module(".global .u32 slot<2>;"));

        assertThat(editor.symbols().stream().map(PtxSymbol::name)).containsExactly("slot0", "slot1");
        assertThatThrownBy(() -> editor.rename(Samples::alias))
                .isInstanceOf(BadInputException.class)
                .hasMessage("line 4, column 1: 'slot0' is one of a numbered set, and has to keep its name");
    }

    private static String edit(String statements, Map<String, String> newNames) {
        PtxEditor editor = PtxEditor.of(module(statements));
        editor.rename(name -> newNames.getOrDefault(name, name));
        editor.stripDebug();
        assertThat(PtxComparison.difference(
                        module(statements), editor.write(), name -> newNames.getOrDefault(name, name), Set.of()))
                .isEmpty();
        return string(editor.write()).substring(HEADER.length());
    }
}
