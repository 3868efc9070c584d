package dev.kernelveil.protect.binary;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.host.Area;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.host.ProgramEditor;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The host's side of stripping: debug data, command lines, and the names that -rdc leaves for the device linker. */
public final class HostStrip {
    private static final Bytes CUDA_SUFFIX = Bytes.of(".cu");

    private HostStrip() {}

    public static void apply(Program program, ProgramEditor editor) {
        editor.stripDebugData();
        program.areas().stream().filter(Area::holdsLinkerNotes).forEach(area -> editor.zero(area.addresses()));
    }

    /** The CUDA files that host code names, mostly through __FILE__. They stay, since the program prints them. */
    public static Set<String> sourcePaths(LinkedBinary binary) {
        Set<String> paths = new HashSet<>();
        List<Span> images = binary.modules().stream().map(GpuModule::addresses).toList();
        for (Area area : binary.program().areas()) {
            if (area.holdsConstants()) {
                area.addresses()
                        .without(images)
                        .forEach(span -> addPaths(binary.program().at(span), paths));
            }
        }
        return paths;
    }

    private static void addPaths(Bytes data, Set<String> paths) {
        for (long at = data.indexOf(CUDA_SUFFIX, 0); at >= 0; at = data.indexOf(CUDA_SUFFIX, at + 1)) {
            long end = at + CUDA_SUFFIX.size();
            end += data.has(end, 1) && data.u8(end) == 'h' ? 1 : 0;
            if (!data.has(end, 1) || "\0:(\"".indexOf(data.u8(end)) < 0) {
                continue;
            }
            long start = at;
            while (start > 0 && isPathCharacter(data.u8(start - 1))) {
                start--;
            }
            boolean startsThere = start == 0 || "\0 \"([".indexOf(data.u8(start - 1)) >= 0;
            if (at - start > 1 && startsThere) {
                paths.add(data.text(start, end - start));
            }
        }
    }

    private static boolean isPathCharacter(int character) {
        return character < 128 && (Character.isLetterOrDigit(character) || "/\\._-+~@".indexOf(character) >= 0);
    }
}
