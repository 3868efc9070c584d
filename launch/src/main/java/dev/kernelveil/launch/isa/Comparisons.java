package dev.kernelveil.launch.isa;

import static dev.kernelveil.launch.code.Exprs.integer;
import static dev.kernelveil.launch.code.Exprs.not;
import static dev.kernelveil.launch.code.Exprs.or;
import static dev.kernelveil.launch.code.Exprs.plus;
import static dev.kernelveil.launch.code.Exprs.select;
import static dev.kernelveil.launch.code.Exprs.test;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.decode.Decoding;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Comparisons and selections. */
public final class Comparisons {
    private static final Set<Type> COMPARED = EnumSet.of(
            Type.B16,
            Type.B32,
            Type.B64,
            Type.U16,
            Type.U32,
            Type.U64,
            Type.S16,
            Type.S32,
            Type.S64,
            Type.F16,
            Type.F16X2,
            Type.BF16,
            Type.BF16X2,
            Type.F32,
            Type.F64);

    private Comparisons() {}

    static boolean decode(Decoding in) {
        switch (in.opcode()) {
            case "setp" -> setPredicates(in);
            case "set" -> set(in);
            case "selp" -> {
                Type type = in.type(COMPARED);
                in.write(0, type, select(in.read(3, Type.PRED), in.read(1, type), in.read(2, type)));
            }
            case "slct" -> {
                Type type = in.type(COMPARED);
                Type tested = in.type(Type.S32, Type.F32);
                Expr value = tested == Type.F32
                        ? FloatArithmetic.single(in.read(3, tested), in.has("ftz"))
                        : in.read(3, tested);
                in.write(0, type, select(test(value, Expr.Relation.GE, 0), in.read(1, type), in.read(2, type)));
            }
            default -> {
                return false;
            }
        }
        return true;
    }

    private static void setPredicates(Decoding in) {
        Type type = in.type(COMPARED);
        List<Expr> answers = compare(in, type);
        UnaryOperator<Expr> combine = combination(in);
        in.writeBoth(
                Type.PRED,
                combine.apply(answers.getFirst()),
                combine.apply(type.isPair() ? answers.getLast() : not(answers.getFirst())));
    }

    private static void set(Decoding in) {
        Type result = in.type(COMPARED);
        Type type = in.type(COMPARED);
        List<Expr> answers = compare(in, type);
        UnaryOperator<Expr> combine = combination(in);
        Expr truth = integer(result.isFloat() ? Format.of(result).one() : -1);
        Expr low = select(combine.apply(answers.getFirst()), truth, 0);
        in.write(
                0,
                result,
                type.isPair() ? Pairs.pack(low, select(combine.apply(answers.getLast()), truth, 0), Short.SIZE) : low);
    }

    private static UnaryOperator<Expr> combination(Decoding in) {
        String operation = in.optional("and", "or", "xor");
        return answer -> operation.isEmpty() ? answer : Bits.logic(operation, answer, in.read(3, Type.PRED));
    }

    /** One answer, or for pairs two. */
    private static List<Expr> compare(Decoding in, Type type) {
        List<Expr> operands = List.of(in.read(1, type), in.read(2, type));
        if (!type.isFloat()) {
            return List.of(ofIntegers(
                    in.required("eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"),
                    type,
                    operands.get(0),
                    operands.get(1)));
        }
        String relation =
                in.required("eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan");
        boolean flushes = in.has("ftz") && type != Type.F64;
        Expr low = ofFloats(relation, type, operands, flushes);
        return type.isPair() ? List.of(low, ofFloats(relation, type, Pairs.high(operands), flushes)) : List.of(low);
    }

    static Expr ofIntegers(String name, Type type, Expr a, Expr b) {
        Expr.Relation relation =
                switch (name) {
                    case "lo" -> Expr.Relation.LT;
                    case "ls" -> Expr.Relation.LE;
                    case "hi" -> Expr.Relation.GT;
                    case "hs" -> Expr.Relation.GE;
                    default -> relationOf(name);
                };
        // The JIT knows this sum as an unsigned comparison.
        long bias = type.isSigned() || type.bits() < Integer.SIZE || name.equals("eq") || name.equals("ne")
                ? 0
                : 1L << (type.bits() - 1);
        return test(plus(a, bias), relation, plus(b, bias));
    }

    private static Expr.Relation relationOf(String name) {
        return Expr.Relation.valueOf(name.substring(0, 2).toUpperCase(Locale.ROOT));
    }

    private static Expr ofFloats(String name, Type type, List<Expr> operands, boolean flushes) {
        Expr a = comparable(type, operands.get(0), flushes);
        Expr b = comparable(type, operands.get(1), flushes);
        Expr different = or(test(a, Expr.Relation.LT, b), test(a, Expr.Relation.GT, b));
        Expr unordered = or(test(a, Expr.Relation.NE, a), test(b, Expr.Relation.NE, b));
        return switch (name) {
            case "ne" -> different;
            case "equ" -> not(different);
            case "nan" -> unordered;
            case "num" -> not(unordered);
            default -> new Expr.Test(relationOf(name), a, b, name.endsWith("u"));
        };
    }

    private static Expr comparable(Type type, Expr operand, boolean flushes) {
        return type == Type.F32
                ? FloatArithmetic.single(operand, flushes)
                : FloatArithmetic.value(type, operand, flushes);
    }
}
