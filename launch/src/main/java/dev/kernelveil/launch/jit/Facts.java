package dev.kernelveil.launch.jit;

import static java.lang.classfile.TypeKind.LONG;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Routine;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.machine.Memory;
import dev.kernelveil.launch.machine.Region;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is known of a routine's registers, whatever path a thread takes. None of it changes a result, only the speed. */
final class Facts {
    /** Working a value out anew must cost about as little as fetching it. */
    private static final int MOST_RECOMPUTED_OPERATIONS = 4;

    private static final int TOO_COSTLY = 1000;

    private final Memory memory;
    private final @Nullable Expr[] formulas;
    private final int[] costs;
    private final @Nullable Region[] targets;
    private final BitSet bitsObserved = new BitSet();

    Facts(List<Step> steps, Routine routine, Memory memory) {
        this.memory = memory;
        int count = routine.registers().size();
        formulas = new Expr[count];
        costs = new int[count];
        targets = new Region[count];
        int[] definitions = new int[count];
        List<Step.Assign> assignments = new ArrayList<>();
        for (Step step : steps.subList(routine.first(), routine.end())) {
            if (step instanceof Step.Assign assign) {
                assignments.add(assign);
                definitions[assign.target().id()]++;
            } else if (step.input() instanceof Expr input) {
                observe(input, true);
            }
        }
        for (Step.Assign assign : assignments) {
            int id = assign.target().id();
            costs[id] = definitions[id] == 1 ? costOf(assign.value()) : TOO_COSTLY;
            formulas[id] = costs[id] <= MOST_RECOMPUTED_OPERATIONS ? assign.value() : null;
        }
        for (boolean changed = true; changed; ) {
            int observed = bitsObserved.cardinality();
            changed = false;
            for (Step.Assign assign : assignments) {
                int id = assign.target().id();
                observe(assign.value(), bitsObserved.get(id));
                if (targets[id] == null) {
                    targets[id] = targetOf(assign.value());
                    changed |= targets[id] != null;
                }
            }
            changed |= observed != bitsObserved.cardinality();
        }
    }

    /** How to work the register out from constants and the thread's place alone, if that is cheaper than saving it. */
    @Nullable
    Expr formulaOf(int register) {
        return formulas[register];
    }

    private int costOf(Expr value) {
        int own =
                switch (value) {
                    case Expr.Register register -> formulas[register.id()] == null ? TOO_COSTLY : costs[register.id()];
                    case Expr.Invoke invoke -> invoke.steady() ? 0 : TOO_COSTLY;
                    case Expr.Access _, Expr.Select _, Expr.Canonical _ -> TOO_COSTLY;
                    default -> 0;
                };
        int children = 0;
        for (Expr child : value.children()) {
            children += costOf(child);
        }
        // What does not depend on the thread is hoisted out of the loop over threads, but still takes bytecode.
        return Math.min(
                TOO_COSTLY, own + children + (value instanceof Expr.Operation || value instanceof Expr.Test ? 1 : 0));
    }

    /** The buffer or variable that the address probably points into. */
    @Nullable
    Region targetOf(Expr address) {
        if (address.kind() != LONG) {
            return null;
        }
        return switch (address) {
            case Expr.Register register -> targets[register.id()];
            case Expr.Constant constant ->
                memory.find(constant.bits()) instanceof Region region && region.writable() && region.size() % 4 == 0
                        ? region
                        : null;
            case Expr.Operation(TypeKind _, Opcode opcode, List<Expr> operands)
            when opcode == Opcode.LADD ->
                targetOf(operands.getFirst()) instanceof Region region ? region : targetOf(operands.getLast());
            default -> null;
        };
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
