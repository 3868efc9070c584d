package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.BadInputException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class PtxPropertiesTest {
    private static final List<String> SAMPLES = Samples.names().stream()
            .map(name -> new String(Samples.read(name), ISO_8859_1))
            .toList();
    private static final List<String> DAMAGE = List.of(
            "",
            "",
            "{",
            "}",
            "(",
            ")",
            "[",
            "]",
            "<",
            ">",
            "<3>",
            ";",
            ",",
            ":",
            "=",
            "@",
            "-",
            "%",
            ".",
            "\"",
            "/*",
            "//",
            "\n",
            " ",
            "\0",
            "\u00ff",
            "0",
            "0x",
            "1e",
            "_",
            "$",
            ".reg",
            ".func",
            ".section",
            ".loc",
            "@@DWARF",
            ".x");
    /** Few, and alike on purpose: they shadow each other, opcodes, members of sets and the editor's fresh names. */
    private static final List<String> NAMES = List.of("x", "add", "t", "t0", "t1", "$a", "$$a", "$a1", "%r1", "%tid");

    @Property(tries = 1500, seed = "1")
    void damagedTextIsReadOrRefusedInOneLine(@ForAll long seed) {
        Random random = new Random(seed);
        String sample = pick(random, SAMPLES);
        StringBuilder damaged = new StringBuilder(sample);
        for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
            int at = random.nextInt(damaged.length() + 1);
            damaged.replace(
                    at, random.nextInt(40) == 0 ? damaged.length() : at + random.nextInt(4), pick(random, DAMAGE));
        }
        byte[] text = damaged.toString().getBytes(ISO_8859_1);

        String printed = unlessRefused(() -> PtxModule.parse(text).print());
        if (printed != null) {
            assertThat(PtxModule.parse(printed.getBytes(UTF_8)).print()).isEqualTo(printed);
        }
        unlessRefused(() -> PtxEditor.of(text).texts());
        unlessRefused(() -> Samples.renamedAndStripped(text));
        unlessRefused(() -> PtxComparison.difference(text, sample.getBytes(ISO_8859_1), name -> name, Set.of("$str")));
    }

    @Property(tries = 1000, seed = "2")
    void renamingRespectsAnyShadowing(@ForAll long seed) {
        Random random = new Random(seed);
        List<String> globals = distinctNames(random, 3);
        globals.removeIf(name -> name.startsWith("%"));
        StringBuilder program = new StringBuilder();
        globals.forEach(name -> program.append(".global .u32 ").append(name).append(";\n"));
        program.append(".entry k()\n");
        block(random, program, 0);
        byte[] original = Samples.module(program.toString());
        List<String> kept = distinctNames(random, 4);
        PtxEditor editor = PtxEditor.of(original);
        editor.rename(name -> kept.contains(name) ? name : Samples.alias(name));
        editor.stripDebug();

        assertThat(PtxComparison.difference(original, editor.write(), Samples::alias, Set.of()))
                .as("%s became%n%s", program, Samples.string(editor.write()))
                .isEmpty();
    }

    @Property(tries = 500, seed = "3")
    void operandsSurvivePrintingAndStripping(@ForAll long seed) {
        Random random = new Random(seed);
        byte[] text = Samples.module(".entry k() { op " + operand(random, 0) + " , " + operand(random, 0) + " ; }");
        PtxModule module = PtxModule.parse(text);
        PtxEditor editor = PtxEditor.of(text);
        editor.stripDebug();

        assertThat(operandsOf(PtxModule.parse(module.print().getBytes(UTF_8)))).isEqualTo(operandsOf(module));
        assertThat(operandsOf(PtxModule.parse(editor.write()))).isEqualTo(operandsOf(module));
    }

    /** Names may also be used undeclared, as special registers are. */
    private static void block(Random random, StringBuilder program, int depth) {
        program.append("{\n");
        List<String> undeclared = distinctNames(random, NAMES.size());
        for (int statements = random.nextInt(8); statements > 0; statements--) {
            switch (random.nextInt(depth < 4 ? 6 : 3)) {
                case 0 ->
                    program.append(".reg .b32 ").append(undeclared.removeLast()).append(";\n");
                case 3, 4 -> {
                    String stem = pick(random, List.of("t", "$a", "%r"));
                    program.append("{ .reg .b32 %s<%d>;\n".formatted(stem, 1 + random.nextInt(2)));
                    block(random, program, depth + 1);
                    program.append("}\n");
                }
                case 2 -> program.append("{ bra top; { top: bra top; } top: }\n");
                case 5 -> block(random, program, depth + 1);
                default -> program.append("add.s32 %s, %s.x, 1;\n".formatted(pick(random, NAMES), pick(random, NAMES)));
            }
        }
        program.append("}\n");
    }

    private static String operand(Random random, int depth) {
        Supplier<String> inner = () -> operand(random, depth + 1);
        return switch (random.nextInt(depth < 4 ? 10 : 3)) {
            case 0 -> pick(random, NAMES);
            case 1 -> Long.toString(random.nextLong() >> random.nextInt(64));
            case 2 -> pick(random, List.of("0f7FC00001", "0dFFF0000000000000", "1.5e-3", ".5", "7U", "0x1e", "%tid.x"));
            case 3 -> pick(random, List.of("- ", "! ", "~ ", "(.s64) ")) + inner.get();
            case 4 -> "( " + inner.get() + " )";
            case 5 -> "[ " + inner.get() + " ]";
            case 6 -> "{ " + inner.get() + " , " + inner.get() + " }";
            case 7 -> inner.get() + " ? " + inner.get() + " : " + inner.get();
            default ->
                inner.get()
                        + pick(random, List.of(" + ", " - ", " % ", " / ", " << ", " < ", " | ", " && "))
                        + inner.get();
        };
    }

    private static List<Operand> operandsOf(PtxModule module) {
        return ((Instruction) module.functions().getFirst().body().statements().getFirst()).operands();
    }

    private static List<String> distinctNames(Random random, int count) {
        List<String> names = new ArrayList<>(NAMES);
        Collections.shuffle(names, random);
        return new ArrayList<>(names.subList(0, count));
    }

    private static String pick(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static <T> T unlessRefused(Supplier<T> reading) {
        try {
            return reading.get();
        } catch (BadInputException e) {
            assertThat(e.getMessage()).matches("line \\d+, column \\d+: [ -~]+");
            return null;
        }
    }
}
