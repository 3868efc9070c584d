package dev.kernelveil.launch.jit;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Routine;
import dev.kernelveil.launch.code.Step;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is known of a routine's registers, whatever path a thread takes. None of it changes a result, only the speed. */
final class Facts {
    /** Working a value out anew must cost about as little as fetching it. */
    private static final int MOST_COST = 16;

    /** What is the same along a row is hoisted out of the loop over threads, but still takes bytecode. */
    private static final int FOR_EACH_THREAD = 4;

    private static final int TOO_COSTLY = 1000;

    private final @Nullable Expr[] formulas;
    private final int[] costs;
    private final BitSet recomputed = new BitSet();
    private final BitSet bitsObserved = new BitSet();

    Facts(List<Step> steps, Routine routine, Definitions definitions) {
        formulas = new Expr[routine.registers().size()];
        costs = new int[formulas.length];
        List<Step> own = steps.subList(routine.first(), routine.end());
        for (Step step : own) {
            if (step instanceof Step.Assign(Expr.Register target, Expr value) && definitions.of(target) != null) {
                // Moves count too, or a long chain of them would be one formula.
                costs[target.id()] =
                        costOf(value) + (value instanceof Expr.Register || value instanceof Expr.Reinterpreted ? 1 : 0);
                if (costs[target.id()] <= MOST_COST) {
                    formulas[target.id()] = value;
                    recomputed.set(target.id());
                }
            }
        }
        for (int known = -1; known != bitsObserved.cardinality(); ) {
            known = bitsObserved.cardinality();
            for (Step step : own.reversed()) {
                Expr input = step.input();
                if (input != null) {
                    observe(
                            input,
                            !(step instanceof Step.Assign assign)
                                    || bitsObserved.get(assign.target().id()));
                }
            }
        }
    }

    /** The registers that have a formula. */
    BitSet recomputed() {
        return recomputed;
    }

    /** How to work the register out from constants and the thread's place alone, if that is cheaper than saving it. */
    @Nullable
    Expr formulaOf(int register) {
        return formulas[register];
    }

    private int costOf(Expr value) {
        int cost =
                switch (value) {
                    case Expr.Register register -> formulas[register.id()] == null ? TOO_COSTLY : costs[register.id()];
                    case Expr.Invoke invoke -> invoke.steady() ? 0 : TOO_COSTLY;
                    case Expr.Select _, Expr.Canonical _ -> TOO_COSTLY;
                    case Expr.Operation _, Expr.Test _ -> changesAlongRow(value) ? FOR_EACH_THREAD : 1;
                    default -> 0;
                };
        for (Expr child : value.children()) {
            cost += costOf(child);
        }
        return Math.min(TOO_COSTLY, cost);
    }

    private boolean changesAlongRow(Expr value) {
        Expr formula = value instanceof Expr.Register register ? formulas[register.id()] : null;
        boolean changes = value == Expr.Context.COLUMN
                || value == Expr.Context.THREAD
                || (formula != null && changesAlongRow(formula));
        for (Expr child : value.children()) {
            changes = changes || changesAlongRow(child);
        }
        return changes;
    }

    /** Whether anything but float arithmetic reads the register, and so could tell one NaN from another. */
    boolean areBitsObserved(int register) {
        return bitsObserved.get(register);
    }

    private void observe(Expr value, boolean asBits) {
        if (value instanceof Expr.Register register && asBits) {
            bitsObserved.set(register.id());
        }
        for (Expr child : value.children()) {
            observe(child, value instanceof Expr.Reinterpreted || (asBits && value instanceof Expr.Select));
        }
    }
}
