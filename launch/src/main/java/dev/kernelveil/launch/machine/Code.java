package dev.kernelveil.launch.machine;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Routine;
import org.jspecify.annotations.Nullable;

/** The compiled form of a program, as the scheduler sees it. */
public interface Code {
    /** Compiled code that starts at one step. */
    abstract class Piece {
        /** Takes each of these threads to a stop or to the start of another piece, and notes which in {@link Block#at}, unless it belongs to a stage. */
        public abstract int run(Block block, int from, int to);
    }

    /** A step at which all threads of a block are, and what is known of their registers there. */
    interface Stage {
        int step();

        /** Runs all threads from this step, or from behind it if it is a stop. Null if they may have parted. */
        @Nullable
        Stage run(Block block);

        /** Leaves the block as a piece does, so that its threads can go on one by one. */
        void dissolve(Block block);
    }

    Piece pieceAt(int step);

    Stage stageAt(int step);

    /** The rows of {@link Block#saved} that the pieces so far use. */
    int rows();

    int[] rowsOf(Routine routine);

    int rowOf(Routine routine, Expr.Register register);

    /** The step at which compiled code threw. */
    int stepOf(Fault fault);
}
