package dev.kernelveil.audit.image;

import dev.kernelveil.formats.scan.GpuCode;
import java.util.List;

/** LTO IR, or a kind of fatbin entry that is not known. */
public record OpaqueReading(GpuCode code) implements Reading {
    @Override
    public List<String> sourcePaths() {
        return EntryHeaders.sourcePaths(code);
    }

    @Override
    public List<String> commandLines() {
        return EntryHeaders.options(code);
    }
}
