package dev.kernelveil.protect.binary;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfEditor;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The host's side of stripping: debug data, command lines, and the names that -rdc leaves for the device linker. */
public final class HostStrip {
    private static final List<String> DEBUG_DATA = List.of(
            ".debug",
            ".zdebug",
            ".gdb_index",
            ".gnu_debugdata",
            ".gnu_debugaltlink",
            ".stab",
            ".ctf",
            ".gnu.lto_",
            ".gnu.debuglto_",
            ".llvmbc",
            ".llvmcmd",
            ".llvm.lto",
            ".llvm.offloading",
            ".GCC.command.line");

    private static final Bytes CUDA_SUFFIX = Bytes.of(".cu");

    private HostStrip() {}

    public static boolean isDebugData(Section section) {
        return !section.is(Section.LOADED) && DEBUG_DATA.stream().anyMatch(section.name()::startsWith);
    }

    public static boolean isCleared(Section section) {
        return section.is(Section.LOADED)
                && section.hasContent()
                && (section.name().equals("__nv_module_id") || section.name().startsWith(".nvHR"));
    }

    static boolean removes(Section section) {
        return isDebugData(section) || isCleared(section);
    }

    /** Returns whether there was debug data. */
    public static boolean apply(ElfFile elf, ElfEditor editor) {
        editor.dropUnloadedSections(HostStrip::isDebugData);
        elf.sections().stream().filter(HostStrip::isCleared).forEach(section -> editor.zero(section.addresses()));
        return elf.sections().stream().anyMatch(HostStrip::isDebugData);
    }

    /** The CUDA files that host code names, mostly through __FILE__. They stay, since the program prints them. */
    public static Set<String> sourcePaths(LinkedBinary binary) {
        Set<String> paths = new HashSet<>();
        List<Span> images = binary.modules().stream()
                .map(module -> module.carrier().span())
                .sorted()
                .toList();
        binary.elf()
                .section(".rodata")
                .ifPresent(section -> section.offsets()
                        .without(images)
                        .forEach(span -> addPaths(binary.elf().bytes().slice(span), paths)));
        return paths;
    }

    private static void addPaths(Bytes data, Set<String> paths) {
        for (long at = data.indexOf(CUDA_SUFFIX, 0); at >= 0; at = data.indexOf(CUDA_SUFFIX, at + 1)) {
            long end = at + CUDA_SUFFIX.size();
            end += data.has(end, 1) && data.u8(end) == 'h' ? 1 : 0;
            long start = at;
            while (start > 0 && isPathCharacter(data.u8(start - 1))) {
                start--;
            }
            boolean endsThere = data.has(end, 1) && "\0:(\"".indexOf(data.u8(end)) >= 0;
            boolean startsThere = start == 0 || "\0 \"([".indexOf(data.u8(start - 1)) >= 0;
            if (at - start > 1 && startsThere && endsThere) {
                paths.add(data.text(start, end - start));
            }
        }
    }

    private static boolean isPathCharacter(int character) {
        return character < 128 && (Character.isLetterOrDigit(character) || "/\\._-+~@".indexOf(character) >= 0);
    }
}
