package dev.kernelveil.launch.machine;

import dev.kernelveil.launch.code.Program;
import dev.kernelveil.launch.code.Routine;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The call stacks of a block's threads. Each function has one place for its saved registers, so they are put aside only
 * when it is entered a second time.
 */
final class Calls {
    private static final int[] NO_ROWS = {};
    private static final long[] NO_REGISTERS = {};

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Activation(
            @Nullable Activation caller,
            int depth,
            Routine routine,
            int site,
            int frame,
            int[] rows,
            long[] registers) {}

    private final Program program;
    private final Code code;
    private final Block block;
    private final @Nullable Activation[] innermost;
    private final int stride;

    Calls(Program program, Code code, Block block) {
        this.program = program;
        this.code = code;
        this.block = block;
        innermost = new Activation[block.at.length];
        stride = Block.stride(block.at.length);
    }

    void reset() {
        if (program.routines().size() > 1) {
            Arrays.fill(innermost, null);
        }
    }

    void enter(int thread) {
        Routine routine = program.functionAt(block.values[thread]);
        if (routine == null) {
            throw new Fault("call of 0x%x, which is not a function".formatted(block.values[thread]))
                    .at(thread, block.at[thread]);
        }
        Activation active = innermost[thread];
        while (active != null && active.routine.first() != routine.first()) {
            active = active.caller;
        }
        int[] rows = active == null ? NO_ROWS : code.rowsOf(routine);
        long[] registers = active == null ? NO_REGISTERS : new long[rows.length];
        block.reserveRows(code.rows());
        for (int i = 0; i < rows.length; i++) {
            registers[i] = block.saved[rows[i] * stride + thread];
        }
        innermost[thread] = new Activation(
                innermost[thread], depth(thread) + 1, routine, block.at[thread], block.frames[thread], rows, registers);
        block.frames[thread] = block.masks[thread];
        block.at[thread] = routine.first();
    }

    void leave(int thread) {
        Activation ending = Objects.requireNonNull(innermost[thread]);
        for (int i = 0; i < ending.rows.length; i++) {
            block.saved[ending.rows[i] * stride + thread] = ending.registers[i];
        }
        innermost[thread] = ending.caller;
        block.frames[thread] = ending.frame;
        block.at[thread] = ending.site + 1;
    }

    int depth(int thread) {
        Activation activation = innermost[thread];
        return activation == null ? 0 : activation.depth;
    }

    List<Integer> callers(int thread) {
        List<Integer> sites = new ArrayList<>();
        for (Activation active = innermost[thread]; active != null; active = active.caller) {
            sites.add(active.site);
        }
        return sites;
    }
}
