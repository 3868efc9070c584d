package dev.kernelveil.ptx;

import java.util.HexFormat;
import java.util.List;

/** Writes operands and initialisers, adding the brackets that a tree built by a pass may need. */
final class OperandPrinter {
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    private final StringBuilder out;

    OperandPrinter(StringBuilder out) {
        this.out = out;
    }

    void list(String opener, List<Operand> operands, String closer) {
        out.append(opener);
        for (int i = 0; i < operands.size(); i++) {
            out.append(i == 0 ? "" : ", ");
            operand(operands.get(i));
        }
        out.append(closer);
    }

    void initialiser(Initialiser initialiser) {
        switch (initialiser) {
            case Initialiser.Value(Operand value) -> operand(value);
            case Initialiser.Setting(String name, Operand value) -> list(name + " = ", List.of(value), "");
            case Initialiser.Elements(List<Initialiser> elements) -> {
                out.append('{');
                for (int i = 0; i < elements.size(); i++) {
                    out.append(i == 0 ? "" : ", ");
                    initialiser(elements.get(i));
                }
                out.append('}');
            }
        }
    }

    private void operand(Operand operand) {
        switch (operand) {
            case Operand.Name(String name) -> out.append(name);
            case Operand.Int(long value, boolean unsigned) ->
                out.append(unsigned ? Long.toUnsignedString(value) + "U" : Long.toString(value));
            case Operand.Float32(int bits) -> out.append("0f").append(HEX.toHexDigits(bits));
            case Operand.Float64(long bits) -> out.append("0d").append(HEX.toHexDigits(bits));
            case Operand.Address address -> address(address);
            case Operand.Bracketed(List<Operand> parts) -> list("[", parts, "]");
            case Operand.Vector(List<Operand> elements) -> list("{", elements, "}");
            case Operand.Group(List<Operand> members) -> list("(", members, ")");
            case Operand.Pair(Operand first, Operand second) -> infix(first, "|", second, precedence(operand));
            case Operand.Selected(Operand whole, String selector) -> list("", List.of(whole), "." + selector);
            case Operand.Element(Operand array, Operand index) -> {
                operand(array);
                list("[", List.of(index), "]");
            }
            case Operand.Generic(Operand address) -> list("generic(", List.of(address), ")");
            case Operand.Masked(long mask, Operand value) ->
                list("0x" + Long.toHexString(mask) + "(", List.of(value), ")");
            case Operand.Cast(String type, Operand value) -> prefix("(." + type + ")", value);
            case Operand.Unary(String operator, Operand value) -> prefix(operator, value);
            case Operand.Binary(String operator, Operand left, Operand right) ->
                infix(left, " " + operator + " ", right, precedence(operand));
            case Operand.Conditional(Operand condition, Operand whenTrue, Operand whenFalse) -> {
                nested(condition, 1);
                list(" ? ", List.of(whenTrue), " : ");
                operand(whenFalse);
            }
        }
    }

    private void address(Operand.Address address) {
        out.append('[');
        if (address.base() == null) {
            out.append(address.offset());
        } else if (address.offset() == 0) {
            out.append(address.base());
        } else {
            out.append(address.base()).append('+').append(address.offset());
        }
        out.append(']');
    }

    private void prefix(String operator, Operand value) {
        out.append(operator);
        nested(value, OperandParser.UNARY_PRECEDENCE);
    }

    private void infix(Operand left, String operator, Operand right, int precedence) {
        nested(left, precedence);
        out.append(operator);
        nested(right, precedence + 1);
    }

    private void nested(Operand operand, int weakest) {
        boolean bracket = precedence(operand) < weakest;
        list(bracket ? "(" : "", List.of(operand), bracket ? ")" : "");
    }

    private static int precedence(Operand operand) {
        return switch (operand) {
            case Operand.Conditional _ -> 0;
            case Operand.Pair _ -> OperandParser.precedence("|");
            case Operand.Binary binary -> OperandParser.precedence(binary.operator());
            default -> OperandParser.UNARY_PRECEDENCE;
        };
    }
}
