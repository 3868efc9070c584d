package dev.kernelveil.launch.jit;

import static dev.kernelveil.launch.code.Exprs.constant;
import static dev.kernelveil.launch.code.Exprs.plus;
import static dev.kernelveil.launch.code.Exprs.times;
import static java.lang.classfile.TypeKind.LONG;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.code.Type;
import java.lang.classfile.Opcode;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * nvcc walks an array with a pointer that starts at each thread's own element and moves by the same amount in all. Split
 * into that start and the distance moved, it leaves nothing to save for each thread at a barrier.
 */
final class MovingPointers {
    private MovingPointers() {}

    /** Makes each such register hold the distance alone, and adds the start wherever it is used. */
    static void split(List<Step> steps, Definitions definitions, BitSet readUnassigned) {
        if (steps.stream().noneMatch(step -> step instanceof Step.Barrier || step instanceof Step.Meet)) {
            return;
        }
        Map<Expr, List<Expr>> starts = new HashMap<>();
        Set<Expr> moving = new HashSet<>();
        for (Step step : steps) {
            if (step instanceof Step.Assign(Expr.Register target, Expr value)
                    && target.kind() == LONG
                    && !readUnassigned.get(target.id())) {
                if (isMove(step)) {
                    moving.add(target);
                } else {
                    starts.computeIfAbsent(target, _ -> new ArrayList<>()).add(value);
                }
            }
        }
        Map<Expr, Expr> whole = new HashMap<>();
        for (Expr pointer : moving) {
            List<Expr> values = starts.getOrDefault(pointer, List.of());
            Linear start = values.size() == 1 ? Linear.exact(values.getFirst(), definitions) : null;
            Linear.Term index = start == null ? null : start.wordIndex();
            if (start != null && index != null) {
                Expr offset = times(Exprs.widen(index.unsigned() ? Type.U32 : Type.S32, index.value()), Integer.BYTES);
                whole.put(pointer, plus(plus(offset, start.constant()), pointer));
            }
        }
        steps.replaceAll(step -> {
            if (!(step instanceof Step.Assign(Expr.Register target, Expr value)) || !whole.containsKey(target)) {
                return step.mapInput(input -> replaced(input, whole));
            }
            return new Step.Assign(
                    target,
                    isMove(step) ? plus(target, replaced(value.children().getLast(), whole)) : constant(LONG, 0));
        });
    }

    private static boolean isMove(Step step) {
        return step instanceof Step.Assign(Expr.Register target, Expr.Operation sum)
                && sum.opcode() == Opcode.LADD
                && sum.operands().getFirst().equals(target);
    }

    private static Expr replaced(Expr value, Map<Expr, Expr> whole) {
        return value instanceof Expr.Register
                ? whole.getOrDefault(value, value)
                : value.mapChildren(child -> replaced(child, whole));
    }
}
