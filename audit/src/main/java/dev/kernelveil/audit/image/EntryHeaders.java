package dev.kernelveil.audit.image;

import dev.kernelveil.formats.fatbin.FatbinEntry;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.formats.text.Display;
import java.util.List;
import java.util.Optional;

/** The text that a fatbin keeps beside an image. */
final class EntryHeaders {
    private EntryHeaders() {}

    static List<String> sourcePaths(GpuCode code) {
        return entryOf(code).map(entry -> lineOf(entry.sourceName())).orElse(List.of());
    }

    static List<String> options(GpuCode code) {
        return entryOf(code).map(entry -> lineOf(entry.options())).orElse(List.of());
    }

    private static Optional<FatbinEntry> entryOf(GpuCode code) {
        return code instanceof GpuCode.Cuda cuda && cuda.image() instanceof FatbinEntry entry
                ? Optional.of(entry)
                : Optional.empty();
    }

    private static List<String> lineOf(String bytes) {
        String text = Display.decoded(bytes).trim();
        return text.isEmpty() ? List.of() : List.of(text);
    }
}
