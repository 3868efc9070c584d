package dev.kernelveil.launch.isa;

import static dev.kernelveil.launch.code.Exprs.and;
import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.integer;
import static dev.kernelveil.launch.code.Exprs.minus;
import static dev.kernelveil.launch.code.Exprs.not;
import static dev.kernelveil.launch.code.Exprs.or;
import static dev.kernelveil.launch.code.Exprs.plus;
import static dev.kernelveil.launch.code.Exprs.select;
import static dev.kernelveil.launch.code.Exprs.test;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.decode.Decoding;
import dev.kernelveil.launch.decode.Location;
import dev.kernelveil.launch.machine.Memory;
import dev.kernelveil.ptx.Space;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Atomic operations. They need no lock: a block has one core, and in global memory only one block has the turn. */
final class Atomics {
    private static final Set<Type> TYPES = EnumSet.of(
            Type.B16,
            Type.B32,
            Type.B64,
            Type.B128,
            Type.U32,
            Type.U64,
            Type.S32,
            Type.S64,
            Type.F16,
            Type.F16X2,
            Type.BF16,
            Type.BF16X2,
            Type.F32,
            Type.F64);

    private Atomics() {}

    static boolean decode(Decoding in) {
        boolean returns = in.opcode().equals("atom");
        if (!returns && !in.opcode().equals("red")) {
            return false;
        }
        in.optional("relaxed", "acquire", "release", "acq_rel");
        in.has("noftz");
        Moves.ignoreHints(in);
        String operation = in.required("add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas");
        int lanes = Moves.lanes(in);
        Type whole = in.type(TYPES);
        Type type = whole == Type.B128 ? Type.B64 : whole;
        int count = whole == Type.B128 ? 2 : lanes;
        int at = returns ? 1 : 0;
        Location location = in.address(at, in.space());
        if (returns && !in.isResultUnused()) {
            // The thread may be waiting for another one to change this value.
            in.emit(Step.Control.CONVERGE);
        }
        in.awaitTurn(location);
        if (count > 1) {
            in.emit(location.requireAligned(count * type.bytes()));
        }
        List<Expr> olds = new ArrayList<>();
        Expr matches = integer(1);
        for (int i = 0; i < count; i++) {
            olds.add(in.hold(Exprs.narrow(type, location.load(i * type.bytes(), type.bytes()))));
            matches = and(
                    matches,
                    test(
                            olds.get(i),
                            Expr.Relation.EQ,
                            in.read(in.elements(at + 1, count).get(i), type)));
        }
        boolean swaps = operation.equals("cas");
        for (int i = 0; i < count; i++) {
            Expr operand = in.read(in.elements(at + (swaps ? 2 : 1), count).get(i), type);
            Expr updated = swaps
                    ? select(matches, operand, olds.get(i))
                    : type.isFloat()
                            ? ofFloats(in, operation, type, olds.get(i), operand, location)
                            : ofIntegers(operation, type, olds.get(i), operand);
            in.emit(location.store(i * type.bytes(), type.bytes(), updated));
        }
        for (int i = 0; returns && i < count; i++) {
            in.write(in.elements(0, count).get(i), type, olds.get(i));
        }
        return true;
    }

    private static Expr ofIntegers(String operation, Type type, Expr old, Expr operand) {
        return switch (operation) {
            case "add" -> plus(old, operand);
            case "min", "max" -> IntegerArithmetic.extreme(operation, type, old, operand);
            case "inc" -> select(Comparisons.ofIntegers("lt", type, old, operand), plus(old, 1), 0);
            case "dec" ->
                select(or(not(old), Comparisons.ofIntegers("gt", type, old, operand)), operand, minus(old, 1));
            case "exch" -> operand;
            default -> Bits.logic(operation, old, operand);
        };
    }

    private static Expr ofFloats(Decoding in, String operation, Type type, Expr old, Expr operand, Location location) {
        List<Expr> operands = List.of(old, operand);
        if (operation.equals("min") || operation.equals("max")) {
            return Pairs.map(
                    type,
                    operands,
                    parts -> FloatArithmetic.extreme(operation, type, parts.get(0), parts.get(1), false, false));
        }
        if (!operation.equals("add")) {
            throw in.unsupported();
        }
        // Global memory has adders of its own: they flush subnormal floats, and pass on a double's NaN as it is.
        Expr atGlobal = call(Memory.class, "isIn", location.generic(0), Space.GLOBAL);
        Expr sum = Pairs.map(
                type, List.of(operand, old), parts -> FloatArithmetic.exact("add", type, parts, Rounding.RN, false));
        return switch (type) {
            case F32 -> select(atGlobal, FloatArithmetic.exact("add", type, operands, Rounding.RN, true), sum);
            case F64 -> select(atGlobal, select(isNan(operand), operand, select(isNan(old), old, sum)), sum);
            default -> sum;
        };
    }

    private static Expr isNan(Expr value) {
        return test(value, Expr.Relation.NE, value);
    }
}
