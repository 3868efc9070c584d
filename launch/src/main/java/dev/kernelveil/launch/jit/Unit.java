package dev.kernelveil.launch.jit;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Program;
import dev.kernelveil.launch.code.Routine;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.machine.Memory;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** A routine made ready for compiling, and what its pieces share. */
final class Unit {
    final Routine routine;
    final Definitions definitions;
    final Liveness liveness;
    final Facts facts;
    /** Whether each piece is one instruction, after which every register is saved. */
    final boolean stepwise;

    private final List<Step> steps;
    private final AtomicInteger rowCount;
    private final Map<Integer, Integer> rowOfRegister = new HashMap<>();
    private volatile int[] rows = {};

    /** Replaces the routine's part of {@code steps} with steps that do the same. */
    Unit(List<Step> steps, Routine routine, Memory memory, AtomicInteger rowCount, boolean stepwise) {
        this.steps = steps;
        this.routine = routine;
        this.rowCount = rowCount;
        this.stepwise = stepwise;
        BitSet readUnassigned = new Liveness(steps, routine).before(routine.first());
        if (!stepwise) {
            MovingPointers.split(
                    steps.subList(routine.first(), routine.end()),
                    new Definitions(steps, routine, readUnassigned),
                    readUnassigned);
        }
        definitions = new Definitions(steps, routine, readUnassigned);
        Addressing addressing = new Addressing(steps, routine, memory, stepwise ? null : definitions);
        for (int step = routine.first(); step < routine.end(); step++) {
            steps.set(step, steps.get(step).mapInput(addressing::lower));
        }
        if (!stepwise) {
            dropUnused();
        }
        liveness = new Liveness(steps, routine);
        facts = new Facts(steps, routine, definitions);
    }

    /** Mostly the arithmetic of addresses that are now indexes. */
    private void dropUnused() {
        BitSet used = new BitSet();
        for (int known = -1; known != used.cardinality(); ) {
            known = used.cardinality();
            for (Step step : steps.subList(routine.first(), routine.end()).reversed()) {
                Expr input = step.input();
                if (input != null && !isUnused(step, used)) {
                    input.addRegistersTo(used);
                }
            }
        }
        steps.subList(routine.first(), routine.end())
                .replaceAll(step -> isUnused(step, used) ? Step.Effect.NONE : step);
    }

    private static boolean isUnused(Step step, BitSet used) {
        return step instanceof Step.Assign(Expr.Register target, Expr value)
                && !used.get(target.id())
                && value.isPure();
    }

    Step step(int number) {
        return steps.get(number);
    }

    /** The same, with every exit of a thread as the one step {@link Program#EXITED}. */
    int[] successors(int number) {
        int[] successors = step(number).successors(number);
        for (int i = 0; i < successors.length; i++) {
            successors[i] = step(successors[i]) == Step.Control.EXIT ? Program.EXITED : successors[i];
        }
        return successors;
    }

    /** The registers that have to be in the block's rows at a step. */
    BitSet keptAt(int step) {
        BitSet kept = step == Program.EXITED ? new BitSet() : liveness.before(step);
        kept.andNot(facts.recomputed());
        return kept;
    }

    synchronized int rowOf(int register) {
        return rowOfRegister.computeIfAbsent(register, _ -> {
            int[] longer = Arrays.copyOf(rows, rows.length + 1);
            int row = rowCount.getAndIncrement();
            longer[rows.length] = row;
            rows = longer;
            return row;
        });
    }

    int[] rows() {
        return rows;
    }
}
