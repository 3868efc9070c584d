package dev.kernelveil.launch.jit;

import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.machine.Block;
import dev.kernelveil.launch.machine.Code;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All threads of a block at one step. While they stay together nobody notes where each is, and a register that is the
 * same in all of them is kept once, in the first column of its row.
 */
final class Together implements Code.Stage {
    /** Without successors, the piece is one that notes where each thread went. */
    private record Plan(Code.Piece piece, List<Together> successors) {}

    private final Pieces pieces;
    private final int step;
    private final BitSet uniform;
    private volatile @Nullable Plan plan;

    Together(Pieces pieces, int step, BitSet uniform) {
        this.pieces = pieces;
        this.step = step;
        this.uniform = uniform;
    }

    @Override
    public int step() {
        return step;
    }

    @Override
    public Code.@Nullable Stage run(Block block) {
        Plan ready = plan;
        if (ready == null) {
            ready = plan();
        }
        block.reserveRows(pieces.rows());
        if (ready.successors.isEmpty()) {
            dissolve(block);
            ready.piece.run(block, 0, block.at.length);
            return null;
        }
        return ready.successors.get(ready.piece.run(block, 0, block.at.length));
    }

    private synchronized Plan plan() {
        Plan ready = plan;
        if (ready == null) {
            Unit unit = pieces.unitAt(step);
            int entry = unit.step(step) instanceof Step.Stop ? step + 1 : step;
            Pieces.Compiled compiled = unit.step(entry) instanceof Step.Stop ? null : pieces.compile(entry, uniform);
            if (compiled != null && compiled.piece() != null) {
                List<Together> successors = new ArrayList<>();
                compiled.uniformAtExits().forEach((exit, registers) -> successors.add(pieces.stage(exit, registers)));
                // A piece that never ends still needs a successor, to be told from the other kind.
                ready = new Plan(compiled.piece(), successors.isEmpty() ? List.of(this) : List.copyOf(successors));
            } else {
                ready = compiled == null
                        ? new Plan(Pieces.NOTHING, List.of(pieces.stage(entry, uniform)))
                        : new Plan(pieces.pieceAt(entry), List.of());
            }
            plan = ready;
        }
        return ready;
    }

    @Override
    public void dissolve(Block block) {
        Arrays.fill(block.at, step);
        for (int register = -1; (register = uniform.nextSetBit(register + 1)) >= 0; ) {
            int first = pieces.unitAt(step).rowOf(register) * Block.stride(block.at.length);
            Arrays.fill(block.saved, first, first + block.at.length, block.saved[first]);
        }
    }
}
