package dev.kernelveil.launch.jit;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Routine;
import dev.kernelveil.launch.code.Step;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Which registers of a routine may still be read, from each step on. */
final class Liveness {
    private final List<Step> steps;
    private final int first;
    /** The steps, counted from the routine's first, that begin a basic block, and the routine's end. */
    private final BitSet leaders = new BitSet();

    private final BitSet[] liveAtLeader;

    Liveness(List<Step> steps, Routine routine) {
        this.steps = steps;
        first = routine.first();
        int size = routine.end() - first;
        leaders.set(0);
        leaders.set(size);
        for (int step = first; step < routine.end(); step++) {
            if (!(steps.get(step) instanceof Step.Assign || steps.get(step) instanceof Step.Effect)) {
                leaders.set(step + 1 - first);
                for (int next : steps.get(step).successors(step)) {
                    leaders.set(next - first);
                }
            }
        }
        liveAtLeader = new BitSet[size + 1];
        Arrays.fill(liveAtLeader, new BitSet());
        for (boolean changed = true; changed; ) {
            changed = false;
            for (int leader = size; (leader = leaders.previousSetBit(leader - 1)) >= 0; ) {
                BitSet live = before(first + leader);
                changed |= !live.equals(liveAtLeader[leader]);
                liveAtLeader[leader] = live;
            }
        }
    }

    BitSet before(int step) {
        int last = first + leaders.nextSetBit(step - first + 1) - 1;
        BitSet live = new BitSet();
        for (int next : steps.get(last).successors(last)) {
            live.or(liveAtLeader[next - first]);
        }
        for (int at = last; at >= step; at--) {
            if (steps.get(at) instanceof Step.Assign assign) {
                live.clear(assign.target().id());
            }
            Expr input = steps.get(at).input();
            if (input != null) {
                input.addRegistersTo(live);
            }
        }
        return live;
    }
}
