package dev.kernelveil.launch.machine;

import dev.kernelveil.launch.code.Step;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** The sixteen barriers of a block. As on a GPU they count whole warps, and threads that have exited hold up nobody. */
final class Barriers {
    private static final int COUNT = 1 << Step.Barrier.ID_BITS;
    private static final int NOT_ALL_HERE = -1;
    private static final int ALL_EXITED = -2;

    private final Step.@Nullable Stop[] stops;
    private final Block block;
    private final int[] at;
    private final int[] arrivedWarps = new int[COUNT];
    /** For each barrier, a bit for each warp that waits at it. */
    private final int[] waiting = new int[COUNT];

    /** A bit for each barrier at which a warp has arrived. */
    private int open;
    /** A bit for each barrier that waits for all threads. */
    private int forAll;

    private int allWaiting;

    Barriers(Step.@Nullable Stop[] stops, Block block) {
        this.stops = stops;
        this.block = block;
        at = block.at;
    }

    void reset() {
        if (!isIdle()) {
            Arrays.fill(arrivedWarps, 0);
            Arrays.fill(waiting, 0);
            open = forAll = allWaiting = 0;
        }
    }

    boolean isIdle() {
        return open == 0;
    }

    /** True if a thread was let go. */
    boolean release() {
        boolean moved = false;
        int liveWarps = 0;
        for (int warp = 0; warp * Block.WARP < at.length; warp++) {
            int leader = (allWaiting >>> warp & 1) != 0 ? NOT_ALL_HERE : leaderOf(warp);
            liveWarps += leader == ALL_EXITED ? 0 : 1;
            if (leader >= 0) {
                moved |= arrive(warp, leader);
            }
        }
        for (int rest = forAll; rest != 0; rest &= rest - 1) {
            int id = Integer.numberOfTrailingZeros(rest);
            moved |= arrivedWarps[id] >= liveWarps && complete(id);
        }
        return moved;
    }

    private int end(int warp) {
        return Math.min((warp + 1) * Block.WARP, at.length);
    }

    /** A thread of the warp, if all that are left of it are at the same barrier. */
    private int leaderOf(int warp) {
        int leader = ALL_EXITED;
        for (int thread = warp * Block.WARP; thread < end(warp); thread++) {
            if (stops[at[thread]] != Step.Control.EXIT) {
                if (!(stops[at[thread]] instanceof Step.Barrier)
                        || (leader >= 0 && request(thread) != request(leader))) {
                    return NOT_ALL_HERE;
                }
                leader = thread;
            }
        }
        return leader;
    }

    private Step.Barrier barrierOf(int thread) {
        return (Step.Barrier) Objects.requireNonNull(stops[at[thread]]);
    }

    private int request(int thread) {
        int id = barrierOf(thread).id();
        return id == Step.Barrier.POSTED ? block.masks[thread] : id;
    }

    private boolean arrive(int warp, int leader) {
        int id = request(leader) & (COUNT - 1);
        int threads = request(leader) >>> Step.Barrier.ID_BITS;
        boolean waits = barrierOf(leader).waits();
        arrivedWarps[id]++;
        open |= 1 << id;
        forAll |= threads == 0 ? 1 << id : 0;
        if (waits) {
            waiting[id] |= 1 << warp;
            allWaiting |= 1 << warp;
        } else {
            forEachThread(1 << warp, thread -> at[thread]++);
        }
        return (threads > 0 && arrivedWarps[id] * Block.WARP >= threads && complete(id)) || !waits;
    }

    private boolean complete(int id) {
        int warps = waiting[id];
        long[] votes = {0};
        forEachThread(warps, thread -> votes[0] += block.values[thread] != 0 ? 1 : 1L << Integer.SIZE);
        forEachThread(warps, thread -> {
            block.replies[thread] = votes[0];
            at[thread]++;
        });
        arrivedWarps[id] = waiting[id] = 0;
        allWaiting &= ~warps;
        open &= ~(1 << id);
        forAll &= ~(1 << id);
        return warps != 0;
    }

    private void forEachThread(int warps, IntConsumer action) {
        for (int rest = warps; rest != 0; rest &= rest - 1) {
            int warp = Integer.numberOfTrailingZeros(rest);
            for (int thread = warp * Block.WARP; thread < end(warp); thread++) {
                if (stops[at[thread]] != Step.Control.EXIT) {
                    action.accept(thread);
                }
            }
        }
    }
}
