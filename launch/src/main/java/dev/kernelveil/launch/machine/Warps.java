package dev.kernelveil.launch.machine;

import dev.kernelveil.launch.code.Step;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Decides which waiting lanes of a warp go on. A warp is named by its first thread. */
final class Warps {
    /** How often some lanes may go ahead of the others. They may be spinning on a lock that one of those holds. */
    private static final int PATIENCE = 256;

    private final Step.@Nullable Stop[] stops;
    private final Block block;
    private final int[] at;
    private final Calls calls;
    private final int[] overtakings;

    Warps(Step.@Nullable Stop[] stops, Block block, Calls calls) {
        this.stops = stops;
        this.block = block;
        this.calls = calls;
        at = block.at;
        overtakings = new int[Math.ceilDiv(at.length, Block.WARP)];
    }

    void reset() {
        Arrays.fill(overtakings, 0);
    }

    private int lanes(int first) {
        return Math.min(Block.WARP, at.length - first);
    }

    /** Lets every group go whose lanes have all come or exited. They may have come to different instructions. */
    boolean meet(int first) {
        int alive = 0;
        int waiting = 0;
        for (int lane = 0; lane < lanes(first); lane++) {
            Step.Stop stop = stops[at[first + lane]];
            alive |= stop == Step.Control.EXIT ? 0 : 1 << lane;
            waiting |= stop instanceof Step.Meet ? 1 << lane : 0;
        }
        boolean moved = false;
        while (waiting != 0) {
            int leader = first + Integer.numberOfTrailingZeros(waiting);
            Step.Meet meet = (Step.Meet) Objects.requireNonNull(stops[at[leader]]);
            int group = 0;
            for (int rest = waiting; rest != 0; rest &= rest - 1) {
                int thread = first + Integer.numberOfTrailingZeros(rest);
                if (block.masks[thread] == block.masks[leader]
                        && (at[thread] == at[leader] || meet.equals(stops[at[thread]]))) {
                    group |= Integer.lowestOneBit(rest);
                }
            }
            waiting &= ~group;
            if ((block.masks[leader] & alive & ~group) == 0) {
                meet.exchange().apply(block.values, block.masks, block.replies, first, group);
                release(first, group);
                moved = true;
            }
        }
        return moved;
    }

    /** Lets those lanes go that are furthest behind, so that they catch up with the rest as they do on a GPU. */
    boolean converge(int first) {
        int waiting = 0;
        int last = -1;
        for (int thread = first; thread < first + lanes(first); thread++) {
            if (stops[at[thread]] == Step.Control.CONVERGE) {
                waiting |= 1 << (thread - first);
                int deeper = last < 0 ? 1 : calls.depth(thread) - calls.depth(last);
                last = deeper > 0 || (deeper == 0 && at[thread] < at[last]) ? thread : last;
            }
        }
        if (waiting == 0) {
            return false;
        }
        int warp = first / Block.WARP;
        int rest = waiting & ~releaseWith(first, waiting, last);
        overtakings[warp] = rest == 0 ? 0 : overtakings[warp] + 1;
        while (rest != 0 && overtakings[warp] > PATIENCE) {
            rest &= ~releaseWith(first, rest, first + Integer.numberOfTrailingZeros(rest));
        }
        return true;
    }

    private int releaseWith(int first, int waiting, int thread) {
        int group = 0;
        for (int rest = waiting; rest != 0; rest &= rest - 1) {
            group |= at[first + Integer.numberOfTrailingZeros(rest)] == at[thread] ? Integer.lowestOneBit(rest) : 0;
        }
        for (int rest = group; rest != 0; rest &= rest - 1) {
            block.replies[first + Integer.numberOfTrailingZeros(rest)] = group;
        }
        release(first, group);
        return group;
    }

    private void release(int first, int group) {
        for (int rest = group; rest != 0; rest &= rest - 1) {
            at[first + Integer.numberOfTrailingZeros(rest)]++;
        }
    }
}
