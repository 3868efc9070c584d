package dev.kernelveil.launch.isa;

import dev.kernelveil.launch.decode.ControlFlow;
import dev.kernelveil.launch.decode.Decoding;

/** The instruction set. To add an instruction, add a case to the {@code decode} of its family. */
public final class Instructions {
    private Instructions() {}

    public static void decode(Decoding in) {
        boolean known = Moves.decode(in)
                || ControlFlow.decode(in)
                || Comparisons.decode(in)
                || Conversions.decode(in)
                || (in.hasFloatType() ? FloatArithmetic.decode(in) : IntegerArithmetic.decode(in) || Bits.decode(in))
                || Collectives.decode(in)
                || Atomics.decode(in)
                || Asynchronous.decode(in)
                || Video.decode(in);
        if (!known) {
            throw in.unsupported();
        }
    }
}
