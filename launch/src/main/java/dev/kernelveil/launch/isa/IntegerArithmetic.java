package dev.kernelveil.launch.isa;

import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.constant;
import static dev.kernelveil.launch.code.Exprs.integer;
import static dev.kernelveil.launch.code.Exprs.minus;
import static dev.kernelveil.launch.code.Exprs.plus;
import static dev.kernelveil.launch.code.Exprs.select;
import static dev.kernelveil.launch.code.Exprs.shiftRight;
import static dev.kernelveil.launch.code.Exprs.test;
import static dev.kernelveil.launch.code.Exprs.times;
import static dev.kernelveil.launch.code.Exprs.xor;
import static java.lang.classfile.TypeKind.LONG;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.decode.Decoding;
import java.lang.classfile.Opcode;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Arithmetic on integers. Methods take operands that are extended to 64 bits as their types say. */
public final class IntegerArithmetic {
    static final Set<Type> NUMBERS = EnumSet.of(Type.U16, Type.U32, Type.U64, Type.S16, Type.S32, Type.S64);
    private static final Set<Type> WITH_PAIRS =
            EnumSet.of(Type.U16, Type.U32, Type.U64, Type.S16, Type.S32, Type.S64, Type.U16X2, Type.S16X2);
    private static final Class<?> HERE = IntegerArithmetic.class;

    private IntegerArithmetic() {}

    static boolean decode(Decoding in) {
        switch (in.opcode()) {
            case "add", "addc", "sub", "subc" -> addOrSubtract(in);
            case "mul", "mad", "madc", "mul24", "mad24" -> multiply(in);
            case "div", "rem" -> {
                Type type = in.type(NUMBERS);
                in.write(
                        0,
                        type,
                        type.bits() <= Integer.SIZE
                                ? call(
                                        HERE,
                                        in.opcode().concat("32"),
                                        in.read(1, type),
                                        in.read(2, type),
                                        type.isSigned())
                                : call(
                                        HERE,
                                        in.opcode().concat("64"),
                                        in.read(1, type),
                                        in.read(2, type),
                                        type.isSigned()));
            }
            case "abs" -> {
                Type type = in.type(Type.S16, Type.S32, Type.S64);
                Expr value = in.read(1, type);
                in.write(
                        0,
                        type,
                        select(
                                test(value, Expr.Relation.LT, 0),
                                Exprs.convert(type.kind(), negation(type), value),
                                value));
            }
            case "neg" -> {
                Type type = in.type(Type.S16, Type.S32, Type.S64);
                in.write(0, type, Exprs.convert(type.kind(), negation(type), in.read(1, type)));
            }
            case "min", "max" -> {
                boolean relu = in.has("relu");
                laneWise(in, in.type(WITH_PAIRS), (type, a, b) -> {
                    Expr chosen = extreme(in.opcode(), type, a, b);
                    return relu ? extreme("max", type, chosen, constant(type.kind(), 0)) : chosen;
                });
            }
            case "sad" -> {
                Type type = in.type(NUMBERS);
                Expr a = in.read(1, type);
                Expr b = in.read(2, type);
                in.write(
                        0, type, plus(minus(extreme("max", type, a, b), extreme("min", type, a, b)), in.read(3, type)));
            }
            case "dp4a", "dp2a" -> {
                Type first = in.type(Type.U32, Type.S32);
                Type second = in.type(Type.U32, Type.S32);
                boolean pairs = in.opcode().equals("dp2a");
                Expr b = shiftRight(
                        in.read(2, second), pairs && in.required("lo", "hi").equals("hi") ? Short.SIZE : 0, false);
                in.write(
                        0,
                        Type.U32,
                        plus(
                                call(
                                        HERE,
                                        "dot",
                                        in.read(1, first),
                                        first.isSigned(),
                                        b,
                                        second.isSigned(),
                                        pairs ? 2 : 4),
                                in.read(3, Type.U32)));
            }
            default -> {
                return false;
            }
        }
        return true;
    }

    private static Opcode negation(Type type) {
        return type.kind() == LONG ? Opcode.LNEG : Opcode.INEG;
    }

    private interface Lane {
        Expr apply(Type type, Expr a, Expr b);
    }

    private static void laneWise(Decoding in, Type type, Lane operation) {
        Expr a = in.read(1, type);
        Expr b = in.read(2, type);
        Type lane = type.isPair() ? Type.integral(type.isSigned(), Short.SIZE) : type;
        in.write(
                0,
                type,
                Pairs.map(
                        type,
                        List.of(a, b),
                        parts -> type.isPair()
                                ? operation.apply(
                                        lane, Exprs.narrow(lane, parts.get(0)), Exprs.narrow(lane, parts.get(1)))
                                : operation.apply(lane, a, b)));
    }

    static Expr extreme(String which, Type type, Expr a, Expr b) {
        Expr bias =
                constant(type.kind(), type.isSigned() ? 0 : type.kind() == LONG ? Long.MIN_VALUE : Integer.MIN_VALUE);
        return call(HERE, which.concat(type.kind() == LONG ? "64" : "32"), a, b, bias);
    }

    public static int min32(int a, int b, int bias) {
        return Math.min(a ^ bias, b ^ bias) ^ bias;
    }

    public static int max32(int a, int b, int bias) {
        return Math.max(a ^ bias, b ^ bias) ^ bias;
    }

    public static long min64(long a, long b, long bias) {
        return Math.min(a ^ bias, b ^ bias) ^ bias;
    }

    public static long max64(long a, long b, long bias) {
        return Math.max(a ^ bias, b ^ bias) ^ bias;
    }

    private static void addOrSubtract(Decoding in) {
        boolean subtracts = in.opcode().startsWith("sub");
        boolean carryOut = in.has("cc");
        if (carryOut || in.opcode().endsWith("c")) {
            Type type = in.type(Type.U32, Type.S32, Type.U64, Type.S64);
            // As on the hardware, a subtraction adds the complement, and its carry means that nothing was borrowed.
            Expr second = subtracts ? xor(in.read(2, type), -1) : in.read(2, type);
            addWithCarry(
                    in,
                    type,
                    in.read(1, type),
                    second,
                    in.opcode().endsWith("c") ? in.carry() : integer(subtracts ? 1 : 0),
                    carryOut);
        } else if (in.has("sat")) {
            Type type = in.type(Type.S32);
            in.write(
                    0,
                    type,
                    saturated(
                            type, Exprs.binary(subtracts ? "SUB" : "ADD", in.readWide(1, type), in.readWide(2, type))));
        } else {
            laneWise(in, in.type(WITH_PAIRS), (_, a, b) -> subtracts ? minus(a, b) : plus(a, b));
        }
    }

    private static void addWithCarry(Decoding in, Type type, Expr a, Expr b, Expr carryIn, boolean carryOut) {
        Expr sum = in.hold(plus(plus(a, b), carryIn));
        if (carryOut) {
            in.emit(new Step.Assign(in.carry(), call(HERE, "carry", a, b, sum)));
        }
        in.write(0, type, sum);
    }

    /** Narrower operands come extended with their top bit, so the top bit of all 64 serves for them too. */
    public static int carry(long a, long b, long sum) {
        return (int) (((a & b) | ((a | b) & ~sum)) >>> 63);
    }

    private static void multiply(Decoding in) {
        String part = in.required("lo", "hi", "wide");
        boolean narrow = in.opcode().endsWith("24");
        Type type = narrow ? in.type(Type.U32, Type.S32) : in.type(NUMBERS);
        if (part.equals("wide") && (narrow || type.bits() == Long.SIZE)) {
            throw in.unsupported();
        }
        Type result = part.equals("wide") ? Type.integral(type.isSigned(), 2 * type.bits()) : type;
        Expr a = in.readWide(1, type);
        Expr b = in.readWide(2, type);
        Expr product = Exprs.as(
                result.kind(),
                narrow
                        ? shiftRight(
                                call(HERE, "product24", a, b, type.isSigned()),
                                part.equals("hi") ? Short.SIZE : 0,
                                true)
                        : switch (part) {
                            case "lo" -> times(in.read(1, type), in.read(2, type));
                            case "wide" -> times(a, b);
                            default ->
                                type.bits() < Long.SIZE
                                        ? shiftRight(times(a, b), type.bits(), true)
                                        : call(HERE, "high64", a, b, type.isSigned());
                        });
        boolean carryOut = in.has("cc");
        if (in.opcode().startsWith("mul")) {
            in.write(0, result, product);
        } else if (carryOut || in.opcode().equals("madc")) {
            addWithCarry(
                    in,
                    result,
                    in.hold(product),
                    in.read(3, result),
                    in.opcode().equals("madc") ? in.carry() : integer(0),
                    carryOut);
        } else if (result == Type.S32 && part.equals("hi") && in.has("sat")) {
            in.write(0, result, saturated(result, plus(Exprs.as(LONG, product), in.readWide(3, result))));
        } else {
            in.write(0, result, plus(product, in.read(3, result)));
        }
    }

    public static long high64(long a, long b, boolean signed) {
        return signed ? Math.multiplyHigh(a, b) : Math.unsignedMultiplyHigh(a, b);
    }

    public static long product24(long a, long b, boolean signed) {
        return Bits.extend(a, 24, signed) * Bits.extend(b, 24, signed);
    }

    /** A signed 64-bit value, brought into the range of a type. */
    static Expr saturated(Type type, Expr value) {
        return call(HERE, "saturate", value, type.bits(), type.isSigned());
    }

    public static long saturate(long value, int bits, boolean signed) {
        long most = Long.MAX_VALUE >> Math.max(0, Long.SIZE - bits - (signed ? 0 : 1));
        return Math.clamp(value, signed ? ~most : 0, most);
    }

    // PTX leaves division by zero open. These are the answers of an H100.

    public static int div32(int a, int b, boolean signed) {
        return b == 0 ? -1 : signed ? a / b : Integer.divideUnsigned(a, b);
    }

    public static int rem32(int a, int b, boolean signed) {
        return b == 0 ? -1 : signed ? a % b : Integer.remainderUnsigned(a, b);
    }

    public static long div64(long a, long b, boolean signed) {
        return b == 0 ? -1 : signed ? a / b : Long.divideUnsigned(a, b);
    }

    public static long rem64(long a, long b, boolean signed) {
        return b == 0 ? -1 : signed ? a % b : Long.remainderUnsigned(a, b);
    }

    public static int dot(int a, boolean signedA, int b, boolean signedB, int terms) {
        int width = Integer.SIZE / terms;
        long sum = 0;
        for (int i = 0; i < terms; i++) {
            sum += Bits.extend(a >> (i * width), width, signedA)
                    * Bits.extend(b >> (i * Byte.SIZE), Byte.SIZE, signedB);
        }
        return (int) sum;
    }
}
