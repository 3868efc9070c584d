package dev.kernelveil.launch.isa;

import static dev.kernelveil.launch.code.Exprs.and;
import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.constant;
import static dev.kernelveil.launch.code.Exprs.or;
import static dev.kernelveil.launch.code.Exprs.select;
import static dev.kernelveil.launch.code.Exprs.times;
import static dev.kernelveil.launch.code.Exprs.xor;
import static java.lang.classfile.TypeKind.DOUBLE;
import static java.lang.classfile.TypeKind.FLOAT;
import static java.lang.classfile.TypeKind.INT;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.decode.Decoding;
import java.lang.classfile.Opcode;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Arithmetic on all floating-point types. No multiplication is ever fused with a later addition. */
public final class FloatArithmetic {
    static final Set<Type> TYPES = EnumSet.of(Type.F16, Type.F16X2, Type.BF16, Type.BF16X2, Type.F32, Type.F64);

    public enum Property {
        FINITE,
        INFINITE,
        NUMBER,
        NOTANUMBER,
        NORMAL,
        SUBNORMAL
    }

    private FloatArithmetic() {}

    static boolean decode(Decoding in) {
        switch (in.opcode()) {
            case "add", "sub", "mul", "div" -> rounded(in, in.opcode(), 2);
            case "fma", "mad" -> rounded(in, "fma", 3);
            case "sqrt", "rcp" -> rounded(in, in.opcode(), 1);
            case "sin", "cos", "tanh", "ex2", "lg2", "rsqrt" -> approximate(in);
            case "abs", "neg" -> changeSign(in);
            case "min", "max" -> choose(in);
            case "copysign" -> {
                Type type = in.type(Type.F32, Type.F64);
                long sign = 1L << (type.bits() - 1);
                in.write(
                        0,
                        type,
                        or(
                                and(Exprs.as(type.bitsKind(), in.read(1, type)), sign),
                                and(Exprs.as(type.bitsKind(), in.read(2, type)), ~sign)));
            }
            case "testp" -> {
                Type type = in.type(Type.F32, Type.F64);
                double leastNormal = type == Type.F32 ? Float.MIN_NORMAL : Double.MIN_NORMAL;
                in.write(
                        0,
                        Type.PRED,
                        call(
                                FloatArithmetic.class,
                                "has",
                                value(type, in.read(1, type), false),
                                in.required(Property.class),
                                Double.doubleToRawLongBits(leastNormal)));
            }
            default -> {
                return false;
            }
        }
        return true;
    }

    /** The operand, or its low half, as a double. */
    static Expr value(Type type, Expr operand, boolean flushes) {
        return type == Type.F64
                ? operand
                : type == Type.F32
                        ? Exprs.convert(DOUBLE, Opcode.F2D, single(operand, flushes))
                        : call(Format.class, "decode", flushed(type, operand, flushes), Format.of(type));
    }

    static Expr single(Expr operand, boolean flushes) {
        return Exprs.as(FLOAT, flushed(Type.F32, operand, flushes));
    }

    static Expr flushed(Type type, Expr operand, boolean flushes) {
        return flushes ? call(Format.class, "flush", operand, Format.of(type)) : operand;
    }

    /** A double rounded to a narrower type. */
    static Expr encoded(Type type, Expr value, Rounding mode, boolean keepFinite) {
        return type == Type.F32 && mode == Rounding.RN && !keepFinite
                ? new Expr.Canonical(Exprs.convert(FLOAT, Opcode.D2F, value))
                : call(Format.class, "encode", value, Format.of(type), mode, keepFinite);
    }

    /** Uses up {@code .sat} and {@code .relu}, and gives what applies them and the flush to a narrow result. */
    static UnaryOperator<Expr> finishing(Decoding in, Type type, boolean flushes) {
        String clamp = in.optional("sat", "relu");
        return result -> clamp.isEmpty()
                ? flushed(type, result, flushes)
                : call(
                        Format.class,
                        clamp.equals("sat") ? "saturate" : "relu",
                        flushed(type, result, flushes),
                        Format.of(type));
    }

    private static List<Expr> operands(Decoding in, Type type, int count) {
        List<Expr> operands = new ArrayList<>();
        for (int i = 1; i <= count; i++) {
            operands.add(in.read(i, type));
        }
        return operands;
    }

    private static void rounded(Decoding in, String operation, int count) {
        Type type = in.type(TYPES);
        Rounding mode = Objects.requireNonNullElse(in.optional(Rounding.class), Rounding.RN);
        boolean approximate = in.optional("approx", "full").equals("approx");
        List<Expr> operands = operands(in, type, count);
        if (operation.equals("rcp")) {
            operands.addFirst(constant(
                    type.kind(),
                    type == Type.F64
                            ? Double.doubleToRawLongBits(1)
                            : Format.of(type).one()));
        }
        String name = operation.equals("rcp") ? "div" : operation;
        if (type == Type.F64) {
            in.write(
                    0,
                    type,
                    approximate && operation.equals("rcp") && in.has("ftz")
                            ? call(Approximations.class, "coarse", operands.getLast(), false)
                            : exact(name, type, operands, mode, false));
            return;
        }
        boolean flushes = in.has("ftz");
        UnaryOperator<Expr> finish = finishing(in, type, flushes && approximate);
        in.write(
                0,
                type,
                Pairs.map(
                        type,
                        operands,
                        parts -> finish.apply(
                                approximate && operation.equals("div")
                                        ? encoded(
                                                type,
                                                call(
                                                        Approximations.class,
                                                        "div",
                                                        value(type, parts.get(0), flushes),
                                                        value(type, parts.get(1), flushes)),
                                                mode,
                                                false)
                                        : exact(name, type, parts, mode, flushes))));
    }

    /** The correctly rounded result, for a pair that of the low halves. */
    static Expr exact(String operation, Type type, List<Expr> operands, Rounding mode, boolean flushes) {
        if (type == Type.F64) {
            List<Object> arguments = new ArrayList<>(operands);
            arguments.add(mode);
            return call(Doubles.class, operation, arguments.toArray());
        }
        Expr unrounded = unrounded(
                operation,
                operands.stream().map(operand -> value(type, operand, flushes)).toList(),
                mode);
        Expr general = flushes
                ? call(Format.class, "encodeFlushing", unrounded, Format.of(type), mode)
                : encoded(type, unrounded, mode, false);
        if (type != Type.F32 || mode != Rounding.RN) {
            return general;
        }
        List<Expr> x =
                operands.stream().map(operand -> single(operand, flushes)).toList();
        Expr direct = x.size() == 2
                ? Exprs.binary(operation.toUpperCase(Locale.ROOT), x.get(0), x.get(1))
                : call(Singles.class, operation, x.toArray());
        return flushes
                ? select(call(Singles.class, "isClearOfUnderflow", direct), direct, general)
                : new Expr.Canonical(direct);
    }

    /** A double holds the product of two narrow values exactly. */
    private static Expr unrounded(String operation, List<Expr> x, Rounding mode) {
        return switch (operation) {
            case "add" -> call(Unrounded.class, "add", x.get(0), x.get(1), mode);
            case "sub" -> call(Unrounded.class, "add", x.get(0), Exprs.convert(DOUBLE, Opcode.DNEG, x.get(1)), mode);
            case "mul" -> times(x.get(0), x.get(1));
            case "fma" -> call(Unrounded.class, "add", times(x.get(0), x.get(1)), x.get(2), mode);
            default -> call(Unrounded.class, operation, x.toArray());
        };
    }

    private static void approximate(Decoding in) {
        in.required("approx");
        Type type =
                in.opcode().equals("rsqrt") ? in.type(Type.F32, Type.F64) : in.type(EnumSet.range(Type.F16, Type.F32));
        boolean flushes = in.has("ftz");
        if (type == Type.F64) {
            in.write(
                    0,
                    type,
                    flushes
                            ? call(Approximations.class, "coarse", in.read(1, type), true)
                            : call(Approximations.class, "rsqrt", in.read(1, type)));
            return;
        }
        in.write(
                0,
                type,
                Pairs.map(
                        type,
                        operands(in, type, 1),
                        parts -> flushed(
                                type,
                                encoded(
                                        type,
                                        call(Approximations.class, in.opcode(), value(type, parts.getFirst(), flushes)),
                                        Rounding.RN,
                                        false),
                                flushes)));
    }

    private static void changeSign(Decoding in) {
        Type type = in.type(TYPES);
        if (type == Type.F64) {
            in.write(0, type, call(Doubles.class, in.opcode(), in.read(1, type)));
            return;
        }
        boolean flushes = in.has("ftz");
        Format format = Format.of(type);
        in.write(0, type, Pairs.map(type, operands(in, type, 1), parts -> {
            Expr bits = Exprs.as(INT, flushed(type, parts.getFirst(), flushes));
            return call(
                    Format.class,
                    "canonical",
                    in.opcode().equals("abs") ? and(bits, format.nan()) : xor(bits, format.sign()),
                    format);
        }));
    }

    private static void choose(Decoding in) {
        Type type = in.type(TYPES);
        boolean flushes = type != Type.F64 && in.has("ftz");
        boolean keepsNan = type != Type.F64 && in.has("NaN");
        boolean byMagnitude = type != Type.F64 && in.has("xorsign") && in.has("abs");
        in.write(
                0,
                type,
                Pairs.map(
                        type,
                        operands(in, type, 2),
                        parts -> extreme(
                                in.opcode(),
                                type,
                                flushed(type, parts.get(0), flushes),
                                flushed(type, parts.get(1), flushes),
                                keepsNan,
                                byMagnitude)));
    }

    static Expr extreme(String which, Type type, Expr a, Expr b, boolean keepsNan, boolean byMagnitude) {
        return type == Type.F64
                ? call(Doubles.class, which, a, b)
                : call(
                        FloatArithmetic.class,
                        byMagnitude ? "pickByMagnitude" : "pick",
                        a,
                        b,
                        Format.of(type),
                        which.equals("max"),
                        keepsNan);
    }

    public static int pick(int a, int b, Format format, boolean greater, boolean keepsNan) {
        if (Format.isNan(a, format) || Format.isNan(b, format)) {
            return keepsNan ? format.nan() : Format.canonical(Format.isNan(a, format) ? b : a, format);
        }
        return (rank(a, format) > rank(b, format)) == greater ? a : b;
    }

    /** Orders values as integers, with -0 below +0. */
    private static int rank(int bits, Format format) {
        return (bits & format.sign()) == 0 ? bits & format.nan() : ~(bits & format.nan());
    }

    public static int pickByMagnitude(int a, int b, Format format, boolean greater, boolean keepsNan) {
        int magnitude = pick(a & format.nan(), b & format.nan(), format, greater, keepsNan);
        return Format.isNan(magnitude, format) ? magnitude : magnitude | ((a ^ b) & format.sign());
    }

    public static boolean has(double value, Property property, double leastNormal) {
        boolean subnormal = value != 0 && Math.abs(value) < leastNormal;
        return switch (property) {
            case FINITE -> Double.isFinite(value);
            case INFINITE -> Double.isInfinite(value);
            case NUMBER -> !Double.isNaN(value);
            case NOTANUMBER -> Double.isNaN(value);
            case NORMAL -> Double.isFinite(value) && !subnormal;
            case SUBNORMAL -> subnormal;
        };
    }
}
