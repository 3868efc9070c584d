package dev.kernelveil.ptx;

import dev.kernelveil.formats.BadInputException;
import java.util.List;

/** The values of literals and constant expressions. */
public final class ConstantExpression {
    private static final int WARP_SIZE = 32;

    /** Where the variables and functions are that an expression names. */
    public interface Addresses {
        long of(String name, boolean generic);
    }

    private ConstantExpression() {}

    /** The operand as a value of a type such as {@code f32}. */
    public static long bits(Operand operand, String type, Addresses addresses) {
        boolean floating = type.equals("f32") || type.equals("f64");
        int width = Variable.scalarSize(type);
        return switch (operand) {
            case Operand.Float32(int bits) -> width == Long.BYTES ? floatBits(Float.intBitsToFloat(bits), width) : bits;
            case Operand.Float64(long bits) ->
                width == Long.BYTES ? bits : floatBits(Double.longBitsToDouble(bits), width);
            case Operand.Group(List<Operand> members)
            when members.size() == 1 -> bits(members.getFirst(), type, addresses);
            case Operand.Unary(String sign, Operand value)
            when sign.equals("-") && floating -> bits(value, type, addresses) ^ 1L << (width * Byte.SIZE - 1);
            default -> floating ? floatBits((double) whole(operand, addresses), width) : whole(operand, addresses);
        };
    }

    private static long floatBits(double number, int width) {
        return width == Long.BYTES ? Double.doubleToRawLongBits(number) : Float.floatToRawIntBits((float) number);
    }

    private static long whole(Operand operand, Addresses addresses) {
        return switch (operand) {
            case Operand.Int number -> number.value();
            case Operand.Name(String name) -> name.equals("WARP_SZ") ? WARP_SIZE : addresses.of(name, false);
            case Operand.Generic(Operand address) -> whole(address, (name, _) -> addresses.of(name, true));
            case Operand.Group(List<Operand> members) when members.size() == 1 -> whole(members.getFirst(), addresses);
            case Operand.Cast cast -> whole(cast.value(), addresses);
            case Operand.Masked(long mask, Operand value) ->
                (whole(value, addresses) & mask) >>> Long.numberOfTrailingZeros(mask);
            case Operand.Conditional choice ->
                whole(whole(choice.condition(), addresses) != 0 ? choice.whenTrue() : choice.whenFalse(), addresses);
            case Operand.Unary(String operator, Operand value) -> unary(operator, whole(value, addresses));
            case Operand.Binary(String operator, Operand left, Operand right) ->
                binary(
                        operator,
                        whole(left, addresses),
                        whole(right, addresses),
                        isUnsigned(left) || (isUnsigned(right) && !operator.equals(">>")));
            default -> throw new BadInputException("an operand is not an integer expression");
        };
    }

    private static boolean isUnsigned(Operand operand) {
        return switch (operand) {
            case Operand.Int number -> number.unsigned();
            case Operand.Cast cast -> cast.type().equals("u64");
            case Operand.Unary unary when unary.operator().equals("~") -> true;
            default -> operand.children().stream().anyMatch(ConstantExpression::isUnsigned);
        };
    }

    private static long unary(String operator, long value) {
        return switch (operator) {
            case "-" -> -value;
            case "~" -> ~value;
            case "!" -> value == 0 ? 1 : 0;
            default -> value;
        };
    }

    private static long binary(String operator, long a, long b, boolean unsigned) {
        if (b == 0 && (operator.equals("/") || operator.equals("%"))) {
            throw new BadInputException("a constant is divided by zero");
        }
        int order = unsigned ? Long.compareUnsigned(a, b) : Long.compare(a, b);
        return switch (operator) {
            case "+" -> a + b;
            case "-" -> a - b;
            case "*" -> a * b;
            case "/" -> unsigned ? Long.divideUnsigned(a, b) : a / b;
            case "%" -> Long.remainderUnsigned(a, b);
            case "<<" -> a << b;
            case ">>" -> unsigned ? a >>> b : a >> b;
            case "&" -> a & b;
            case "|" -> a | b;
            case "^" -> a ^ b;
            case "&&" -> a != 0 && b != 0 ? 1 : 0;
            case "||" -> a != 0 || b != 0 ? 1 : 0;
            case "!=" -> order != 0 ? 1 : 0;
            default -> operator.contains(order == 0 ? "=" : order < 0 ? "<" : ">") ? 1 : 0;
        };
    }
}
