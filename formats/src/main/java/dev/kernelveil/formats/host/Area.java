package dev.kernelveil.formats.host;

import dev.kernelveil.formats.Span;

/** The part of a loaded section that the file stores. */
public record Area(String name, Span addresses, long offset, Kind kind) {
    public enum Kind {
        CODE,
        DATA,
        /** What the linker or the system's loader reads, rather than the program. */
        TABLE
    }

    public Span offsets() {
        return Span.of(offset, addresses.size());
    }

    public boolean holdsFatbins() {
        return name.equals(".nv_fatbin") || name.equals(".nv_fatb") || holdsUnlinkedFatbins();
    }

    /** Windows cuts section names off after eight characters. */
    public boolean holdsUnlinkedFatbins() {
        return name.equals("__nv_relfatbin") || name.equals("__nv_rel");
    }

    public boolean holdsWrappers() {
        return name.equals(".nvFatBinSegment") || name.equals(".nvFatBi");
    }

    /** What -rdc leaves behind for the device linker: module ids, and patterns of the names that the host uses. */
    public boolean holdsLinkerNotes() {
        return name.equals("__nv_module_id") || name.equals("__nv_mod") || name.startsWith(".nvHR");
    }

    public boolean holdsConstants() {
        return name.startsWith(".rodata") || name.equals(".rdata");
    }
}
