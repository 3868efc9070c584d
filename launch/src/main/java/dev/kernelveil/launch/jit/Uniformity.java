package dev.kernelveil.launch.jit;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Step;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** For a piece that all threads of a block enter together: which registers are the same in all of them throughout. */
final class Uniformity {
    private final Reach reach;
    private final BitSet atEntry;
    private final BitSet varying;
    /** For each step, those that every way from it to the outside passes, the step outside included. */
    private final Map<Integer, BitSet> unavoidable = new HashMap<>();

    private boolean splits;

    Uniformity(Reach reach, BitSet atEntry) {
        this.reach = reach;
        this.atEntry = atEntry;
        Unit unit = reach.unit;
        varying = reach.entry == unit.routine.first() ? new BitSet() : unit.keptAt(reach.entry);
        varying.andNot(atEntry);
        BitSet diverged = new BitSet();
        BitSet divergent = new BitSet();
        for (int known = -1; known != varying.cardinality() + diverged.cardinality() && !splits; ) {
            known = varying.cardinality() + diverged.cardinality();
            for (int number : reach.steps) {
                Step step = unit.step(number);
                if (step instanceof Step.Assign(Expr.Register target, Expr value)
                        && (diverged.get(number) || varies(value))) {
                    varying.set(target.id());
                } else if ((step instanceof Step.Branch || step instanceof Step.Switch)
                        && !divergent.get(number)
                        && varies(Objects.requireNonNull(step.input()))) {
                    divergent.set(number);
                    BitSet meetings = meetingsAfter(number);
                    splits |= meetings.isEmpty();
                    diverged.or(reach.from(number, next -> reach.contains(next) && !meetings.get(next)));
                }
            }
        }
    }

    /** Whether threads may leave to different steps. */
    boolean splits() {
        return splits;
    }

    /** The registers whose values lie in the first column only when the piece begins. */
    BitSet atEntry() {
        return atEntry;
    }

    BitSet varying() {
        return varying;
    }

    boolean varies(Expr value) {
        boolean itself =
                switch (value) {
                    case Expr.Register register -> {
                        Expr formula = reach.unit.facts.formulaOf(register.id());
                        yield formula == null ? varying.get(register.id()) : varies(formula);
                    }
                    case Expr.Context context -> context != Expr.Context.BLOCK;
                    case Expr.Invoke invoke -> !invoke.steady() && invoke.usesMemory();
                    default -> false;
                };
        for (Expr child : value.children()) {
            itself = itself || varies(child);
        }
        return itself;
    }

    private BitSet meetingsAfter(int branch) {
        for (boolean changed = unavoidable.isEmpty(); changed; ) {
            changed = false;
            for (int i = reach.steps.length - 1; i >= 0; i--) {
                BitSet common = commonToSuccessors(reach.steps[i]);
                if (common != null) {
                    common.set(reach.steps[i]);
                    changed |= !common.equals(unavoidable.put(reach.steps[i], common));
                }
            }
        }
        BitSet meetings = Objects.requireNonNullElseGet(commonToSuccessors(branch), BitSet::new);
        meetings.clear(branch);
        return meetings;
    }

    /** Null while no way out is known. */
    private @Nullable BitSet commonToSuccessors(int step) {
        BitSet common = null;
        for (int next : reach.unit.successors(step)) {
            BitSet passed = unavoidable.get(next);
            if (!reach.contains(next)) {
                passed = new BitSet();
                passed.set(next);
            }
            if (passed != null && common == null) {
                common = (BitSet) passed.clone();
            } else if (passed != null && common != null) {
                common.and(passed);
            }
        }
        return common;
    }
}
