package dev.kernelveil.launch.code;

import dev.kernelveil.launch.machine.Memory;
import dev.kernelveil.ptx.Space;
import java.util.function.LongSupplier;

/**
 * Where a variable is.
 *
 * @param address in its state space; for local memory, counted from the start of the function's frame
 */
public record Place(Space space, LongSupplier address, long size) {
    /** For local memory, the start of the frame is still to be added. */
    public long generic() {
        return address.getAsLong() + Memory.window(space);
    }

    public static Place at(Space space, long address, long size) {
        return new Place(space, () -> address, size);
    }
}
