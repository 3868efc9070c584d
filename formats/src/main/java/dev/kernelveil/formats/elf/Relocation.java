package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;

/** The layout of an ELF relocation with an addend, and the x86-64 types that store an address. */
final class Relocation {
    static final int ABSOLUTE = 1;
    static final int GLOBAL_DATA = 6;
    static final int JUMP_SLOT = 7;
    static final int RELATIVE = 8;

    private static final Layout LAYOUT = new Layout();
    static final Field ADDRESS = LAYOUT.u64();
    static final Field TYPE = LAYOUT.u32();
    static final Field SYMBOL = LAYOUT.u32();
    static final Field ADDEND = LAYOUT.u64();
    static final int BYTES = LAYOUT.size();

    private Relocation() {}

    static boolean isDynamicTable(Section section) {
        return section.type() == Section.RELA && section.is(Section.LOADED);
    }
}
