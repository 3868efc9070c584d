package dev.kernelveil.protect.binary;

import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.host.Wrapper;
import dev.kernelveil.formats.scan.Carrier;
import java.util.List;

/**
 * A carrier of GPU code, and how its program gets at it.
 *
 * @param address where it is loaded
 * @param separate whether it was built with -rdc, so that it shares names with other modules
 */
public record GpuModule(Carrier carrier, long address, Reach reach, List<Wrapper> wrappers, boolean separate) {
    public enum Reach {
        /** Only through wrappers that a constructor registers: it can move, and its names can change. */
        REGISTERED,
        /** Only through wrappers, which other code uses: it can move, but is searched by name. */
        WRAPPED,
        /** By its address: it stays where it is, and is searched by name. */
        ADDRESSED,
        /** Something points into its middle, so not one byte may change. */
        ENTANGLED,
        /** It is a file of its own. */
        FILE
    }

    public boolean canMove() {
        return reach == Reach.REGISTERED || reach == Reach.WRAPPED;
    }

    public boolean canGrow() {
        return canMove() || reach == Reach.FILE;
    }

    public Span addresses() {
        return Span.of(address, carrier.span().size());
    }

    public boolean isLinkedByNvlink() {
        return wrappers.stream().anyMatch(Wrapper::linked);
    }
}
