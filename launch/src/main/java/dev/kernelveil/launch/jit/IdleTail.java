package dev.kernelveil.launch.jit;

import static dev.kernelveil.launch.code.Exprs.integer;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.code.Type;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A branch such as that of {@code if (threadIdx.x < n)}, round all the work of a piece. Once one thread has gone the idle
 * way, the rest of its row would too, and need not run.
 *
 * @param taken whether the idle way is the branch's target
 */
record IdleTail(int branch, boolean taken) {
    static @Nullable IdleTail find(Reach reach, Uniformity uniformity, Collection<BitSet> saved) {
        BitSet kept = new BitSet();
        saved.forEach(kept::or);
        kept.and(uniformity.varying());
        for (int step : reach.steps) {
            if (reach.unit.step(step) instanceof Step.Branch branch && uniformity.varies(branch.condition())) {
                Boolean taken = holdsFromSomeColumnOn(branch.condition(), reach, uniformity);
                IdleTail tail = taken == null ? null : new IdleTail(step, taken);
                return tail != null && tail.isIdle(reach, uniformity, kept) ? tail : null;
            }
        }
        return null;
    }

    /** False if it is the opposite that does, and null if neither is known to. */
    private static @Nullable Boolean holdsFromSomeColumnOn(Expr condition, Reach reach, Uniformity uniformity) {
        if (condition instanceof Expr.Register register) {
            Expr definition = reach.unit.definitions.of(register);
            if (definition == null || reach.unit.keptAt(reach.entry).get(register.id())) {
                return null;
            }
            return holdsFromSomeColumnOn(definition, reach, uniformity);
        }
        if (!(condition instanceof Expr.Test(Expr.Relation relation, Expr left, Expr right, boolean _))
                || uniformity.varies(right)) {
            return null;
        }
        boolean withZero = right instanceof Expr.Constant constant && constant.bits() == 0;
        if (relation == Expr.Relation.EQ
                && withZero
                && left instanceof Expr.Register register
                && register.type() == Type.PRED) {
            Boolean opposite = holdsFromSomeColumnOn(left, reach, uniformity);
            return opposite == null ? null : Boolean.valueOf(!opposite);
        }
        boolean ordered = relation != Expr.Relation.EQ && relation != Expr.Relation.NE;
        Expr compared = left;
        if (ordered
                && left instanceof Expr.Operation(TypeKind _, Opcode opcode, List<Expr> operands)
                && opcode == Opcode.IADD
                && operands.getLast().equals(integer(Integer.MIN_VALUE))) {
            // An unsigned comparison, which keeps the order of columns.
            compared = operands.getFirst();
        }
        if (!isColumn(compared, reach.unit.facts) || !(ordered || withZero)) {
            return null;
        }
        return relation == Expr.Relation.GE || relation == Expr.Relation.GT || relation == Expr.Relation.NE;
    }

    private static boolean isColumn(@Nullable Expr value, Facts facts) {
        return value instanceof Expr.Register register
                ? isColumn(facts.formulaOf(register.id()), facts)
                : value == Expr.Context.COLUMN;
    }

    /** Whether a thread that goes the idle way leaves nothing behind that the one before it has not. */
    private boolean isIdle(Reach reach, Uniformity uniformity, BitSet kept) {
        BitSet passed = reach.from(reach.unit.successors(branch)[taken ? 1 : 0], reach::contains);
        if (reach.from(reach.unit.successors(branch)[taken ? 0 : 1], reach::contains)
                        .get(branch)
                || passed.get(branch)) {
            return false;
        }
        passed.or(reach.from(reach.entry, step -> step != branch && reach.contains(step)));
        BitSet spreading = (BitSet) uniformity.atEntry().clone();
        spreading.and(kept);
        boolean idle = spreading.isEmpty() && reach.entry != reach.unit.routine.first();
        for (int number = -1; idle && (number = passed.nextSetBit(number + 1)) >= 0; ) {
            Step step = reach.unit.step(number);
            Expr input = step.input();
            idle = input == null
                    || (input.isPure()
                            && (step instanceof Step.Assign assign
                                    ? !kept.get(assign.target().id())
                                    : !uniformity.varies(input)));
        }
        return idle;
    }
}
