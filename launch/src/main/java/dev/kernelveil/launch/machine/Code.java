package dev.kernelveil.launch.machine;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Routine;

/** The compiled form of a program, as the scheduler sees it. */
public interface Code {
    /** Compiled code that starts at one step. */
    abstract class Piece {
        /** Takes each of these threads to a stop or to the start of another piece, and notes which in {@link Block#at}. */
        public abstract void run(Block block, int from, int to);
    }

    Piece pieceAt(int step);

    /** The rows of {@link Block#saved} that the pieces so far use. */
    int rows();

    int[] rowsOf(Routine routine);

    int rowOf(Routine routine, Expr.Register register);

    /** The step at which compiled code threw. */
    int stepOf(Fault fault);
}
