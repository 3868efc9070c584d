package dev.kernelveil.formats.x86;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.ElfProgram;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.host.Program;
import java.util.List;

/** Tells whether anything in a linked file calls a function. Like {@link X86References}, it looks at every byte. */
public final class Calls {
    private static final int CALL = 0xe8;
    private static final int JUMP = 0xe9;

    private Calls() {}

    public static boolean reach(Symbol function, ElfFile elf) {
        for (Section section : elf.sections()) {
            if (section.is(Section.EXECUTABLE)
                    && callsIn(elf.content(section), function.value() - section.address(), function.size())) {
                return true;
            }
        }
        return new ElfProgram(elf)
                .referencesTo(List.of(Span.of(function.value(), 1))).stream().anyMatch(Program.Reference::certain);
    }

    private static boolean callsIn(Bytes code, long target, long ownSize) {
        for (long at = 1; at + Integer.BYTES <= code.size(); at++) {
            if (at + Integer.BYTES + code.i32(at) == target
                    && (code.u8(at - 1) == CALL || code.u8(at - 1) == JUMP)
                    && !Span.of(target, ownSize).contains(at)) {
                return true;
            }
        }
        return false;
    }
}
