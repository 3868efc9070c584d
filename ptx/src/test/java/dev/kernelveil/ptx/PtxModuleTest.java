package dev.kernelveil.ptx;

import static dev.kernelveil.ptx.Samples.HEADER;
import static dev.kernelveil.ptx.Samples.module;
import static dev.kernelveil.ptx.Samples.read;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.ptx.Operand.Address;
import dev.kernelveil.ptx.Operand.Binary;
import dev.kernelveil.ptx.Operand.Float32;
import dev.kernelveil.ptx.Operand.Float64;
import dev.kernelveil.ptx.Operand.Int;
import dev.kernelveil.ptx.Operand.Name;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class PtxModuleTest {
    @ParameterizedTest
    @MethodSource("dev.kernelveil.ptx.Samples#names")
    void printingAndParsingIsAFixedPoint(String sample) {
        PtxModule module = PtxModule.parse(read(sample));
        byte[] printed = module.print().getBytes(UTF_8);

        assertThat(PtxModule.parse(printed).print()).isEqualTo(module.print());
        assertThat(PtxEditor.of(printed).symbols())
                .isEqualTo(PtxEditor.of(read(sample)).symbols());
    }

    @ParameterizedTest
    @ValueSource(strings = {"features-plain", "features-debug", "features-rdc"})
    void printingLosesNoToken(String sample) {
        // The printer writes numbers and addresses in one way of several.
        byte[] original = Samples.string(read(sample))
                .replace("+0]", "]")
                .replaceAll("0[xX]FF", "0xff")
                .getBytes(UTF_8);
        byte[] printed = PtxModule.parse(original).print().getBytes(UTF_8);

        assertThat(PtxComparison.difference(original, printed, name -> name, Set.of()))
                .isEmpty();
    }

    @Test
    void anInstructionHasItsPartsAndLine() {
        assertThat(body("\n/* two\nlines */ @!p ld.shared::cta.v2.f32 {a, _}, [base+-8];"))
                .containsExactly(new Instruction(
                        new Instruction.Guard("p", true),
                        "ld",
                        List.of("shared::cta", "v2", "f32"),
                        List.of(new Operand.Vector(List.of(new Name("a"), new Name("_"))), new Address("base", -8)),
                        6));
    }

    @Test
    void numbersKeepTheirKindAndBits() {
        assertThat(operands("-7, 0x1E, 017, 0b101U, 0xFFFFFFFFFFFFFFFF, 0f7FC00001, 0d3FF0000000000000, -1.5e1, .25"))
                .containsExactly(
                        new Int(-7, false),
                        new Int(30, false),
                        new Int(15, false),
                        new Int(5, true),
                        new Int(-1, true),
                        new Float32(0x7fc00001),
                        new Float64(Double.doubleToLongBits(1)),
                        new Float64(Double.doubleToLongBits(-15)),
                        new Float64(Double.doubleToLongBits(0.25)));
    }

    @Test
    void operandsAreStructured() {
        Int one = new Int(1, false);
        assertThat(operands("d|p, !q, %tid.x, [16], [t, {u}], (r), v[1], 1 + 1 * 1, 1 | WARP_SZ"))
                .containsExactly(
                        new Operand.Pair(new Name("d"), new Name("p")),
                        new Operand.Unary("!", new Name("q")),
                        new Operand.Selected(new Name("%tid"), "x"),
                        new Address(null, 16),
                        new Operand.Bracketed(List.of(new Name("t"), new Operand.Vector(List.of(new Name("u"))))),
                        new Operand.Group(List.of(new Name("r"))),
                        new Operand.Element(new Name("v"), one),
                        new Binary("+", one, new Binary("*", one, one)),
                        new Binary("|", one, new Name("WARP_SZ")));
    }

    @Test
    void aVariableHasATypedInitialiser() {
        PtxModule module = PtxModule.parse(
                module(".visible .global .attribute(.managed) .align 8 .u8 v[] = {0xff00(generic(x))};"));

        Operand address = new Operand.Masked(0xff00, new Operand.Generic(new Name("x")));
        assertThat(module.variables())
                .containsExactly(new Variable(
                        Linkage.VISIBLE,
                        Space.GLOBAL,
                        List.of(".attribute(.managed)"),
                        8,
                        1,
                        "u8",
                        List.of(),
                        "v",
                        Variable.SINGLE,
                        List.of(Variable.UNSIZED),
                        new Initialiser.Elements(List.of(new Initialiser.Value(address))),
                        4));
    }

    @Test
    void aKernelHasParametersDirectivesAndTargets() {
        PtxModule module = PtxModule.parse(read("corners"));
        PtxFunction kernel = module.functions().getLast();

        assertThat(module.version()).isEqualTo("8.7");
        assertThat(module.target()).isEqualTo("sm_90a");
        assertThat(kernel.kernel()).isTrue();
        assertThat(kernel.signature().parameters().getFirst().qualifiers())
                .containsExactly(".ptr", ".global", ".align 16");
        assertThat(kernel.signature().directives().stream().map(Directive::name))
                .containsExactly(".reqntid", ".pragma");
        assertThat(kernel.signature().directives().getFirst().arguments()).containsExactly("32", "1");
        assertThat(kernel.body().statements())
                .filteredOn(Statement.Targets.class::isInstance)
                .map(statement -> ((Statement.Targets) statement).targets())
                .containsExactly(List.of("CASE0", "CASE1", "FINISH"));
    }

    @Test
    void unknownPartsPassThrough() {
        String text =
                ".novel a, 3\n.global .fancy .u32 v;\n.entry k()\n.someday 2\n{\n\t.hint ( a );\n\tfrob.x::y a, [b].c;\n}\n";

        assertThat(PtxModule.parse(module(text)).print()).isEqualTo(HEADER + text);
    }

    @Test
    void aTreeBuiltByHandGetsItsBrackets() {
        Operand sum = new Binary("+", new Name("a"), new Name("b"));
        Instruction built = new Instruction(
                null, "mov", List.of(), List.of(new Binary("-", sum, sum), new Operand.Unary("~", sum)), 0);

        assertThat(new PtxModule(List.of(built)).print()).isEqualTo("mov a + b - (a + b), ~(a + b);\n");
    }

    private static List<Statement> body(String statements) {
        return PtxModule.parse(module(".entry k() {" + statements + "}"))
                .functions()
                .getFirst()
                .body()
                .statements();
    }

    private static List<Operand> operands(String operands) {
        return ((Instruction) body("op " + operands + ";").getFirst()).operands();
    }
}
