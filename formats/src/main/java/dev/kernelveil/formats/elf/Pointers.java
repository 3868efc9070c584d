package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.LongMap;
import dev.kernelveil.formats.Patches;
import java.util.List;
import java.util.Optional;

/** The addresses that a linked file's data holds once it is loaded, however they are stored. */
public final class Pointers {
    /** The target of a slot that holds no address inside this file. */
    public static final long NOWHERE = -1;

    private static final Field WORD = new Field(0, Long.BYTES);
    private static final long PACKED = -2;

    public interface Visitor {
        void visit(long slot, long target);
    }

    private final ElfFile elf;
    private final List<Symbol> symbols;

    /** For each slot, the file offset of its relocation, or {@link #PACKED}. */
    private final LongMap relocations = new LongMap();

    public Pointers(ElfFile elf, List<Symbol> dynamicSymbols) {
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

    public long targetOf(long slot) {
        return targetOf(slot, relocations.get(slot));
    }

    private long targetOf(long slot, long relocation) {
        if (relocation < 0) {
            long offset = relocation == PACKED || isFixed() ? elf.offsetOf(slot) : -1;
            return elf.bytes().has(offset, Long.BYTES) ? elf.bytes().u64(offset) : NOWHERE;
        }
        long addend = elf.bytes().get(relocation, Relocation.ADDEND);
        return switch ((int) elf.bytes().get(relocation, Relocation.TYPE)) {
            case Relocation.RELATIVE -> addend;
            case Relocation.ABSOLUTE, Relocation.GLOBAL_DATA, Relocation.JUMP_SLOT ->
                symbolOf(relocation)
                        .filter(Symbol::isDefined)
                        .map(symbol -> symbol.value() + addend)
                        .orElse(NOWHERE);
            default -> NOWHERE;
        };
    }

    private Optional<Symbol> symbolOf(long relocation) {
        long index = elf.bytes().get(relocation, Relocation.SYMBOL);
        return index > 0 && index < symbols.size() ? Optional.of(symbols.get((int) index)) : Optional.empty();
    }

    /** The symbol whose address the dynamic linker puts into a slot. */
    public Optional<Symbol> symbolIn(long slot) {
        long relocation = relocations.get(slot);
        return relocation < 0 ? Optional.empty() : symbolOf(relocation);
    }

    public void forEachRelocated(Visitor visitor) {
        relocations.forEach((slot, relocation) -> visitor.visit(slot, targetOf(slot, relocation)));
    }

    /** In a fixed executable nothing marks a pointer, so every aligned word of data is visited as one. */
    public void forEach(Visitor visitor) {
        forEachRelocated(visitor);
        for (Section section : isFixed() ? elf.sections() : List.<Section>of()) {
            if (section.type() == Section.PROGBITS && section.is(Section.LOADED) && !section.is(Section.EXECUTABLE)) {
                Bytes data = elf.content(section);
                long first = Layout.alignUp(section.address(), Long.BYTES) - section.address();
                for (long at = first; data.has(at, Long.BYTES); at += Long.BYTES) {
                    visitor.visit(section.address() + at, data.u64(at));
                }
            }
        }
    }

    void redirect(long slot, long target, Patches patches) {
        long relocation = relocations.get(slot);
        if (relocation >= 0) {
            patches.set(relocation, Relocation.TYPE, Relocation.RELATIVE);
            patches.set(relocation, Relocation.SYMBOL, 0);
            patches.set(relocation, Relocation.ADDEND, target);
        }
        patches.set(elf.offsetOf(slot), WORD, target);
    }
}
