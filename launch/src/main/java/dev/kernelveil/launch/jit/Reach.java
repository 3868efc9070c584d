package dev.kernelveil.launch.jit;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Step;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntPredicate;

/** The steps of one piece: those in a window that a thread can come to from an entry without stopping. */
final class Reach {
    final Unit unit;
    final int entry;
    /** In order. */
    final int[] steps;

    Reach(Unit unit, int entry, int start, int end) {
        this.unit = unit;
        this.entry = entry;
        BitSet reached = from(entry, step -> step >= start && step < end && !(unit.step(step) instanceof Step.Stop));
        steps = new int[reached.cardinality()];
        for (int i = 0, step = -1; i < steps.length; i++) {
            step = reached.nextSetBit(step + 1);
            steps[i] = step;
        }
    }

    boolean contains(int step) {
        return Arrays.binarySearch(steps, step) >= 0;
    }

    /** The steps that can be come to from one, itself included, through none but those that are allowed. */
    BitSet from(int first, IntPredicate allowed) {
        BitSet reached = new BitSet();
        Deque<Integer> open = new ArrayDeque<>(List.of(first));
        while (!open.isEmpty()) {
            int step = open.pop();
            if (!reached.get(step) && allowed.test(step)) {
                reached.set(step);
                for (int next : unit.successors(step)) {
                    open.push(next);
                }
            }
        }
        return reached;
    }

    /** Whether the step leads back round a loop that lies wholly inside. */
    boolean closesLoop(int step) {
        for (int next : unit.successors(step)) {
            if (next <= step && from(next, this::contains).get(step)) {
                return true;
            }
        }
        return false;
    }

    /** All registers that the steps read or assign. */
    BitSet registers() {
        BitSet registers = new BitSet();
        for (int step : steps) {
            Expr input = unit.step(step).input();
            if (input != null) {
                input.addRegistersTo(registers);
            }
            if (unit.step(step) instanceof Step.Assign assign) {
                registers.set(assign.target().id());
            }
        }
        return registers;
    }

    /** For each step outside that a thread can leave to, the registers that may have changed by then. */
    SortedMap<Integer, BitSet> changesAtExits(BitSet atEntry) {
        SortedMap<Integer, BitSet> changes = new TreeMap<>(Map.of(entry, atEntry));
        TreeSet<Integer> open = new TreeSet<>(Set.of(entry));
        while (!open.isEmpty()) {
            int step = open.removeFirst();
            BitSet changed = (BitSet) Objects.requireNonNull(changes.get(step)).clone();
            if (unit.step(step) instanceof Step.Assign assign) {
                changed.set(assign.target().id());
            }
            for (int next : unit.successors(step)) {
                BitSet old = changes.get(next);
                BitSet merged = (BitSet) changed.clone();
                merged.or(old == null ? changed : old);
                if (!merged.equals(changes.put(next, merged)) && contains(next)) {
                    open.add(next);
                }
            }
        }
        changes.keySet().removeIf(this::contains);
        return changes;
    }
}
