package dev.kernelveil.protect.obfuscate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.z3.BitVecExpr;
import com.microsoft.z3.BoolExpr;
import com.microsoft.z3.Context;
import com.microsoft.z3.Solver;
import com.microsoft.z3.Status;
import dev.kernelveil.ptx.Initialiser;
import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.Operand;
import dev.kernelveil.ptx.PtxModule;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Proves with Z3, for all inputs, that the instructions which the passes emit compute what they stand for. */
class IdentityTest {
    private static final String FUNCTION = ".version 8.0\n.target sm_90\n.entry k() { ret; }";

    private final Context z3 = new Context();
    private final Map<String, BitVecExpr> registers = new HashMap<>();
    private final Pool pool = new Pool("pool", new Random(1), 0);
    private final Body body =
            new Body(PtxModule.parse(FUNCTION.getBytes(UTF_8)).functions().getFirst(), new Random(2), pool);

    @AfterEach
    void close() {
        z3.close();
    }

    static List<Identity> identities() {
        return Identity.ALL;
    }

    @ParameterizedTest
    @MethodSource("identities")
    void holdsForAllInputs(Identity identity) {
        assertThat(counterexampleTo(identity)).isEqualTo(Status.UNSATISFIABLE);
    }

    @Test
    void aWrongIdentityIsRefuted() {
        assertThat(counterexampleTo(new Identity("add", "xor.b32 a b; and.b32 a b; add.u32 $0 $1")))
                .isEqualTo(Status.SATISFIABLE);
    }

    @Test
    void aHiddenValueIsTheValue() {
        Map<String, Integer> hidden = new HashMap<>();
        new Random(3).ints(64).forEach(value -> hidden.put(body.hide(value), value));
        execute();
        hidden.forEach((register, value) -> assertThat(differs(valueOf(new Operand.Name(register)), z3.mkBV(value, 32)))
                .isEqualTo(Status.UNSATISFIABLE));
    }

    private Status counterexampleTo(Identity identity) {
        BitVecExpr a = z3.mkBVConst("a", 32);
        BitVecExpr b = z3.mkBVConst("b", 32);
        registers.putAll(Map.of("a", a, "b", b));
        String result = identity.emit(body, "a", "b");
        execute();
        return differs(
                valueOf(new Operand.Name(result)),
                identity.operation().equals(Identity.ZERO)
                        ? z3.mkBV(0, 32)
                        : apply(identity.operation(), List.of(a, b)));
    }

    private Status differs(BitVecExpr one, BitVecExpr other) {
        Solver solver = z3.mkSolver("QF_BV");
        solver.add(new BoolExpr[] {z3.mkNot(z3.mkEq(one, other))});
        return solver.check();
    }

    private void execute() {
        body.commit();
        for (Instruction instruction : body.instructions()) {
            List<BitVecExpr> sources =
                    instruction.operands().stream().skip(1).map(this::valueOf).toList();
            registers.put(
                    ((Operand.Name) instruction.operands().getFirst()).name(), apply(instruction.opcode(), sources));
        }
    }

    private BitVecExpr valueOf(Operand operand) {
        return switch (operand) {
            case Operand.Name(String name) -> Objects.requireNonNull(registers.get(name));
            case Operand.Address address
            when pool.variable().initialiser() instanceof Initialiser.Elements(var words) ->
                valueOf(((Initialiser.Value) words.get((int) address.offset() / 4)).value());
            default -> z3.mkBV(operand.integer().orElseThrow(), 32);
        };
    }

    private BitVecExpr apply(String opcode, List<BitVecExpr> sources) {
        BitVecExpr a = sources.getFirst();
        return switch (opcode) {
            case "ld" -> a;
            case "add" -> z3.mkBVAdd(a, sources.get(1));
            case "sub" -> z3.mkBVSub(a, sources.get(1));
            case "xor" -> z3.mkBVXOR(a, sources.get(1));
            case "and" -> z3.mkBVAND(a, sources.get(1));
            case "or" -> z3.mkBVOR(a, sources.get(1));
            case "mul" -> z3.mkBVMul(a, sources.get(1));
            case "mad" -> z3.mkBVAdd(z3.mkBVMul(a, sources.get(1)), sources.get(2));
            default -> throw new AssertionError(opcode);
        };
    }
}
