package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.host.Area;
import dev.kernelveil.formats.host.Cpu;
import dev.kernelveil.formats.host.Part;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What the sections of a host's ELF file are for, whether it is linked or not. */
final class ElfSections {
    private static final int AARCH64 = 183;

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

    private ElfSections() {}

    static Cpu cpuOf(ElfFile elf) {
        elf.bytes().slice(0, elf.end());
        if (elf.machine() != ElfFile.X86_64 && elf.machine() != AARCH64) {
            throw new BadInputException(
                    "is built for another CPU (ELF machine " + elf.machine() + "); x86-64 and aarch64 are supported");
        }
        if (elf.sections().isEmpty()) {
            throw new BadInputException("has no section headers; protect it before they are removed");
        }
        return elf.machine() == AARCH64 ? Cpu.AARCH64 : Cpu.X86_64;
    }

    static boolean isDebugData(Section section) {
        return !section.is(Section.LOADED) && DEBUG_DATA.stream().anyMatch(section.name()::startsWith);
    }

    static Area areaOf(Section section, long address) {
        Area.Kind kind = section.is(Section.EXECUTABLE)
                ? Area.Kind.CODE
                : section.type() == Section.PROGBITS && !section.name().equals(".interp")
                        ? Area.Kind.DATA
                        : Area.Kind.TABLE;
        return new Area(section.name(), Span.of(address, section.size()), section.offset(), kind);
    }

    /** A file that was linked with protected objects has their parts too, before its own. */
    static Optional<Section> lastOf(ElfFile elf, Part part) {
        return elf.sections().reversed().stream()
                .filter(section -> section.name().equals(part.elfName()))
                .findFirst();
    }

    static List<Span> textOffsets(ElfFile elf) {
        List<Span> spans = new ArrayList<>();
        for (Section section : elf.sections()) {
            boolean isTable = section.type() != Section.PROGBITS && section.type() != Section.NOTE;
            if (section.hasContent() && !isTable && !isDebugData(section)) {
                spans.add(section.offsets());
            }
        }
        spans.add(new Span(elf.end(), elf.bytes().size()));
        return spans;
    }
}
