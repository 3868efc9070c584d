package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.LongMap;
import dev.kernelveil.formats.Patches;
import dev.kernelveil.formats.host.Program;
import java.util.List;
import java.util.Optional;

/** The addresses that a linked file's data holds once it is loaded, however they are stored. */
final class Pointers {
    private static final Field WORD = new Field(0, Long.BYTES);
    private static final long PACKED = -2;

    private final ElfFile elf;
    private final List<Symbol> symbols;

    /** For each slot, the file offset of its relocation, or {@link #PACKED}. */
    private final LongMap relocations = new LongMap();

    Pointers(ElfFile elf, List<Symbol> dynamicSymbols) {
        this.elf = elf;
        this.symbols = dynamicSymbols;
        for (Section section : elf.sections()) {
            if (Relocation.isDynamicTable(section)) {
                Bytes table = elf.content(section);
                for (long at = 0; table.has(at, Relocation.BYTES); at += Relocation.BYTES) {
                    relocations.put(table.get(at, Relocation.ADDRESS), section.offset() + at);
                }
            } else if (section.type() == Section.RELR) {
                readPacked(elf.content(section));
            }
        }
    }

    /** An even word is a slot; an odd word is a bitmap of the 63 slots that follow. */
    private void readPacked(Bytes table) {
        long next = 0;
        for (long at = 0; table.has(at, Long.BYTES); at += Long.BYTES) {
            long word = table.u64(at);
            if ((word & 1) == 0) {
                relocations.put(word, PACKED);
                next = word + Long.BYTES;
                continue;
            }
            for (int bit = 1; bit < Long.SIZE; bit++, next += Long.BYTES) {
                if ((word >>> bit & 1) != 0) {
                    relocations.put(next, PACKED);
                }
            }
        }
    }

    private boolean isFixed() {
        return elf.type() == ElfFile.FIXED_EXECUTABLE;
    }

    long targetOf(long slot) {
        return targetOf(slot, relocations.get(slot));
    }

    private long targetOf(long slot, long relocation) {
        if (relocation < 0) {
            long offset = relocation == PACKED || isFixed() ? elf.offsetOf(slot) : -1;
            return elf.bytes().has(offset, Long.BYTES) ? elf.bytes().u64(offset) : Program.NOWHERE;
        }
        long addend = elf.bytes().get(relocation, Relocation.ADDEND);
        return switch ((int) elf.bytes().get(relocation, Relocation.TYPE)) {
            case Relocation.X86_RELATIVE, Relocation.ARM_RELATIVE -> addend;
            case Relocation.X86_POINTER,
                    Relocation.X86_GLOBAL_DATA,
                    Relocation.X86_JUMP_SLOT,
                    Relocation.ARM_POINTER,
                    Relocation.ARM_GLOBAL_DATA,
                    Relocation.ARM_JUMP_SLOT ->
                symbolOf(relocation)
                        .filter(Symbol::isDefined)
                        .map(symbol -> symbol.value() + addend)
                        .orElse(Program.NOWHERE);
            default -> Program.NOWHERE;
        };
    }

    private Optional<Symbol> symbolOf(long relocation) {
        long index = elf.bytes().get(relocation, Relocation.SYMBOL);
        return index > 0 && index < symbols.size() ? Optional.of(symbols.get((int) index)) : Optional.empty();
    }

    /** The symbol whose address the dynamic linker puts into a slot. */
    Optional<Symbol> symbolIn(long slot) {
        long relocation = relocations.get(slot);
        return relocation < 0 ? Optional.empty() : symbolOf(relocation);
    }

    void forEachRelocated(Program.PointerVisitor visitor) {
        relocations.forEach((slot, relocation) -> visitor.visit(slot, targetOf(slot, relocation)));
    }

    void redirect(long slot, long target, Patches patches) {
        long relocation = relocations.get(slot);
        if (relocation >= 0) {
            patches.set(
                    relocation,
                    Relocation.TYPE,
                    elf.machine() == ElfFile.X86_64 ? Relocation.X86_RELATIVE : Relocation.ARM_RELATIVE);
            patches.set(relocation, Relocation.SYMBOL, 0);
            patches.set(relocation, Relocation.ADDEND, target);
        }
        patches.set(elf.offsetOf(slot), WORD, target);
    }
}
