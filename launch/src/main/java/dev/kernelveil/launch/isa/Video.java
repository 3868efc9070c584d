package dev.kernelveil.launch.isa;

import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.constant;
import static dev.kernelveil.launch.code.Exprs.minus;
import static dev.kernelveil.launch.code.Exprs.plus;
import static dev.kernelveil.launch.code.Exprs.shiftLeft;
import static dev.kernelveil.launch.code.Exprs.shiftRight;
import static dev.kernelveil.launch.code.Exprs.times;
import static java.lang.classfile.TypeKind.INT;
import static java.lang.classfile.TypeKind.LONG;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.decode.Decoding;
import dev.kernelveil.ptx.Operand;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The video instructions: on one part of a word, or on its two halves or four bytes at once. Current GPUs emulate the
 * first kind, and depart from the PTX manual where a result overflows. This follows the GPU.
 */
public final class Video {
    private static final int SHIFTER_BITS = 34;
    private static final Pattern OPCODE = Pattern.compile("v(add|sub|absdiff|min|max|avrg|set|shl|shr|mad)([24]?)");

    /** The part of a word that a selector such as {@code .b2} or {@code .h1} names. */
    private record Part(Operand register, int position, int width) {
        static Part of(Decoding in, Operand operand) {
            if (!(operand instanceof Operand.Selected(Operand register, String selector))) {
                return new Part(operand, 0, Integer.SIZE);
            }
            if (!selector.matches("b[0-3]|h[01]")) {
                throw in.unsupported();
            }
            int width = selector.startsWith("b") ? Byte.SIZE : Short.SIZE;
            return new Part(register, width * (selector.charAt(1) - '0'), width);
        }

        Expr read(Decoding in, Type type) {
            return field(in.read(register, type), position, width, type);
        }
    }

    private Video() {}

    static boolean decode(Decoding in) {
        Matcher opcode = OPCODE.matcher(in.opcode());
        if (!opcode.matches()) {
            return false;
        }
        String operation = opcode.group(1);
        Type result = in.type(Type.U32, Type.S32);
        Type first = operation.equals("set") ? result : in.type(Type.U32, Type.S32);
        Type second = in.type(Type.U32, Type.S32);
        BinaryOperator<Expr> primary = primary(in, operation);
        if (!opcode.group(2).isEmpty()) {
            packed(in, Integer.parseInt(opcode.group(2)), primary, result, first, second);
        } else if (operation.equals("mad")) {
            multiplyAdd(in, first, second);
        } else {
            scalar(in, operation, primary, result, first, second);
        }
        return true;
    }

    private static Expr field(Expr word, int position, int width, Type type) {
        return call(Bits.class, "extend", shiftRight(word, position, false), width, type.isSigned());
    }

    private static BinaryOperator<Expr> primary(Decoding in, String operation) {
        String relation = operation.equals("set") ? in.required("eq", "ne", "lt", "le", "gt", "ge") : "";
        boolean wraps =
                operation.startsWith("sh") && in.required("clamp", "wrap").equals("wrap");
        return (a, b) -> switch (operation) {
            case "add" -> plus(a, b);
            case "sub" -> minus(a, b);
            case "absdiff" -> call(Video.class, "distance", a, b);
            case "avrg" -> call(Video.class, "average", a, b);
            case "set" -> Exprs.as(LONG, Comparisons.ofIntegers(relation, Type.S64, a, b));
            case "shl" -> shiftLeft(a, Bits.count(b, wraps));
            case "shr" -> shiftRight(a, Bits.count(b, wraps), true);
            default -> IntegerArithmetic.extreme(operation, Type.S64, a, b);
        };
    }

    public static long distance(long a, long b) {
        return Math.abs(a - b);
    }

    public static long average(long a, long b) {
        return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    }

    private static Expr merged(Expr value, Expr into, int position, int width) {
        return call(Bits.class, "insert", value, into, position, width, Integer.SIZE);
    }

    private static void scalar(
            Decoding in, String operation, BinaryOperator<Expr> primary, Type result, Type first, Type second) {
        Part target = Part.of(in, in.operand(0));
        Expr value = primary.apply(
                Part.of(in, in.operand(1)).read(in, first),
                Part.of(in, in.operand(2)).read(in, second));
        boolean cutToWord = operation.equals("add") || operation.equals("sub");
        if (in.has("sat")) {
            value = saturated(value, operation, result, target.width);
            cutToWord |= operation.startsWith("sh");
        }
        String secondary = in.optional("add", "min", "max");
        if (secondary.equals("add")) {
            value = plus(value, in.read(3, result));
        } else if (!secondary.isEmpty()) {
            Expr compared = cutToWord ? Exprs.as(LONG, Exprs.as(INT, value)) : value;
            value = IntegerArithmetic.extreme(
                    secondary, Type.integral(result.isSigned(), Long.SIZE), compared, in.readWide(3, result));
        } else if (target.width < Integer.SIZE) {
            Expr part = target.width == Short.SIZE ? shiftRight(value, target.position, false) : value;
            value = merged(part, in.read(3, result), target.position, target.width);
        }
        in.write(target.register, result, value);
    }

    private static Expr saturated(Expr value, String operation, Type result, int width) {
        if (operation.startsWith("sh")) {
            return IntegerArithmetic.saturated(result, call(Bits.class, "extend", value, SHIFTER_BITS, true));
        }
        if (width < Integer.SIZE) {
            return IntegerArithmetic.extreme(
                    "min",
                    Type.U64,
                    value,
                    constant(LONG, IntegerArithmetic.saturate(Long.MAX_VALUE, width, result.isSigned())));
        }
        return IntegerArithmetic.saturated(result.isSigned() ? result : Type.U64, value);
    }

    private static void packed(
            Decoding in, int lanes, BinaryOperator<Expr> primary, Type result, Type first, Type second) {
        int width = Integer.SIZE / lanes;
        String mask = digits(in, 0, lanes == 2 ? "10" : "3210", false);
        String ofFirst = digits(in, 1, lanes == 2 ? "10" : "3210", true);
        String ofSecond = digits(in, 2, lanes == 2 ? "32" : "7654", true);
        Expr both = in.hold(in.read(new Operand.Vector(List.of(register(in, 1), register(in, 2))), Type.B64));
        boolean saturates = in.has("sat");
        boolean sums = in.has("add");
        Expr total = in.readWide(3, Type.U32);
        for (int lane = 0; lane < lanes; lane++) {
            if (mask.indexOf('0' + lane) >= 0) {
                Expr value = primary.apply(
                        field(both, width * (ofFirst.charAt(lanes - 1 - lane) - '0'), width, first),
                        field(both, width * (ofSecond.charAt(lanes - 1 - lane) - '0'), width, second));
                value = saturates ? IntegerArithmetic.saturated(Type.integral(result.isSigned(), width), value) : value;
                total = sums ? plus(total, value) : merged(value, total, lane * width, width);
            }
        }
        in.write(register(in, 0), result, total);
    }

    private static Operand register(Decoding in, int index) {
        return in.operand(index) instanceof Operand.Selected selected ? selected.whole() : in.operand(index);
    }

    private static String digits(Decoding in, int index, String otherwise, boolean oneForEachLane) {
        String digits = in.operand(index) instanceof Operand.Selected selected
                ? selected.selector().substring(1)
                : otherwise;
        if (!digits.matches("[0-7]+") || (oneForEachLane && digits.length() != otherwise.length())) {
            throw in.unsupported();
        }
        return digits;
    }

    private static boolean isNegated(Decoding in, int index) {
        return in.operand(index) instanceof Operand.Unary unary
                && unary.operator().equals("-");
    }

    private static Operand magnitude(Decoding in, int index) {
        return isNegated(in, index) ? in.operand(index).children().getFirst() : in.operand(index);
    }

    private static void multiplyAdd(Decoding in, Type first, Type second) {
        boolean negatesProduct = isNegated(in, 1) != isNegated(in, 2);
        Type result = first.isSigned() || second.isSigned() || negatesProduct || isNegated(in, 3) ? Type.S32 : Type.U32;
        Expr product = times(factor(in, 1, first), factor(in, 2, second));
        Expr addend = Exprs.as(LONG, in.read(magnitude(in, 3), Type.S32));
        Expr sum = plus(
                plus(times(product, negatesProduct ? -1 : 1), times(addend, isNegated(in, 3) ? -1 : 1)),
                in.has("po") ? 1 : 0);
        String scale = in.optional("shr7", "shr15");
        Expr value = scale.isEmpty()
                ? sum
                : shiftRight(sum, Integer.parseInt(scale.substring("shr".length())), result.isSigned());
        in.write(0, result, in.has("sat") ? IntegerArithmetic.saturated(result, value) : value);
    }

    /** A whole word counts as signed, whatever its type. */
    private static Expr factor(Decoding in, int index, Type type) {
        return Exprs.as(LONG, Exprs.as(INT, Part.of(in, magnitude(in, index)).read(in, type)));
    }
}
