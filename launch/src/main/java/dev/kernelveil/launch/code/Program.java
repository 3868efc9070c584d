package dev.kernelveil.launch.code;

import dev.kernelveil.ptx.Instruction;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A kernel and all that it can call. Step {@link #EXITED} is where threads end.
 *
 * @param sources for each step, where it came from
 * @param routines the kernel first; a function's address is {@link #addressOf} its index
 * @param frameBytes the kernel's local memory
 * @param ordered whether blocks may have to wait for each other
 */
public record Program(
        List<Step> steps,
        List<Source> sources,
        List<Routine> routines,
        int sharedBytes,
        int frameBytes,
        boolean ordered) {
    public static final int EXITED = 0;
    private static final int FIRST_ADDRESS = 0x7000_0000;

    /**
     * The PTX behind a step.
     *
     * @param begins the instruction, if this is its first step
     */
    public record Source(int routine, int line, @Nullable Instruction begins) {}

    public static long addressOf(int routine) {
        return FIRST_ADDRESS + (long) routine;
    }

    public @Nullable Routine functionAt(long address) {
        long index = address - FIRST_ADDRESS;
        return index > 0 && index < routines.size() ? routines.get((int) index) : null;
    }

    public Routine routineOf(int step) {
        return routines.get(sources.get(step).routine);
    }

    public int lineOf(int step) {
        return sources.get(step).line;
    }
}
