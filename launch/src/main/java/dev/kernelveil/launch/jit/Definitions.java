package dev.kernelveil.launch.jit;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Routine;
import dev.kernelveil.launch.code.Step;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The registers of a routine that are assigned in one place, which comes before every use. */
final class Definitions {
    private final @Nullable Expr[] values;

    Definitions(List<Step> steps, Routine routine, BitSet readUnassigned) {
        values = new Expr[routine.registers().size()];
        BitSet seen = (BitSet) readUnassigned.clone();
        for (Step step : steps.subList(routine.first(), routine.end())) {
            if (step instanceof Step.Assign(Expr.Register target, Expr value)) {
                values[target.id()] = seen.get(target.id()) ? null : value;
                seen.set(target.id());
            }
        }
    }

    /** Wherever the register is read, those of these operands that have a definition are still as they were. */
    @Nullable
    Expr of(Expr.Register register) {
        return values[register.id()];
    }

    /** Whether the expression may be evaluated later than where it stands. */
    boolean isStable(Expr value) {
        boolean itself =
                switch (value) {
                    case Expr.Register register -> of(register) != null;
                    case Expr.Invoke _, Expr.Access _ -> false;
                    default -> true;
                };
        for (Expr child : value.children()) {
            itself &= isStable(child);
        }
        return itself;
    }
}
