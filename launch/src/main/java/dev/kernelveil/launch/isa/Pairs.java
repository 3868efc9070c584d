package dev.kernelveil.launch.isa;

import static dev.kernelveil.launch.code.Exprs.and;
import static dev.kernelveil.launch.code.Exprs.or;
import static dev.kernelveil.launch.code.Exprs.shiftLeft;
import static dev.kernelveil.launch.code.Exprs.shiftRight;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Type;
import java.util.List;
import java.util.function.Function;

/** Types that hold two values side by side. */
final class Pairs {
    private Pairs() {}

    /** Applies the operation to the low and to the high halves of the operands, or once if the type is no pair. */
    static Expr map(Type type, List<Expr> operands, Function<List<Expr>, Expr> operation) {
        Expr low = operation.apply(operands);
        return type.isPair() ? pack(low, operation.apply(high(operands)), Short.SIZE) : low;
    }

    static List<Expr> high(List<Expr> operands) {
        return operands.stream()
                .map(operand -> shiftRight(operand, Short.SIZE, false))
                .toList();
    }

    static Expr pack(Expr low, Expr high, int width) {
        return or(and(low, (1 << width) - 1), shiftLeft(high, width));
    }
}
