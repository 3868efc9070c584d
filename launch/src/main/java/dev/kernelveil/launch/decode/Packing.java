package dev.kernelveil.launch.decode;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.ptx.Initialiser;
import dev.kernelveil.ptx.PtxFunction;
import dev.kernelveil.ptx.Variable;
import java.util.List;

/** Lays variables out one after the other, each at its alignment. */
public final class Packing {
    private static final long LARGEST = Integer.MAX_VALUE / 2;

    private long top;
    private long size;

    public static long sizeOf(Variable variable) {
        if (variable.opaque()) {
            throw new BadInputException("line " + variable.line() + ": ." + variable.type() + " is not supported");
        }
        long bytes = variable.elementSize();
        for (long dimension : variable.dimensions()) {
            long length = dimension != Variable.UNSIZED
                    ? dimension
                    : variable.initialiser() instanceof Initialiser.Elements list
                            ? list.elements().size()
                            : 0;
            if (length < 0 || length > LARGEST || (bytes *= length) > LARGEST) {
                throw new BadInputException("line " + variable.line() + ": " + variable.name() + " is too large");
            }
        }
        return bytes;
    }

    public static List<Long> sizesOf(PtxFunction kernel) {
        return kernel.signature().parameters().stream().map(Packing::sizeOf).toList();
    }

    long add(Variable variable) {
        return add(sizeOf(variable), Math.max(variable.align(), variable.elementSize()));
    }

    long add(long bytes, int alignment) {
        long offset = Layout.alignUp(top, alignment);
        top = offset + bytes;
        size = Math.max(size, top);
        return offset;
    }

    long top() {
        return top;
    }

    /** Lets what comes next use the room from {@code offset} on again. */
    void dropTo(long offset) {
        top = offset;
    }

    long size() {
        return size;
    }
}
