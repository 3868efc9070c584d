package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.host.Cpu;

/** The layout of an ELF relocation with an addend, and the types of x86-64 and AArch64, whose numbers do not overlap. */
final class Relocation {
    /** What a relocation of an object file stores. Its {@code bias} is what the addend is short of the target. */
    enum Kind {
        POINTER(0),
        /** x86 counts from the end of the four bytes. */
        DISPLACEMENT(4),
        /** The place of the slot that will hold the symbol's address. */
        SLOT(0),
        OTHER(0);

        final int bias;

        Kind(int bias) {
            this.bias = bias;
        }
    }

    static final int X86_POINTER = 1;
    static final int X86_GLOBAL_DATA = 6;
    static final int X86_JUMP_SLOT = 7;
    static final int X86_RELATIVE = 8;
    static final int ARM_POINTER = 257;
    static final int ARM_GLOBAL_DATA = 1025;
    static final int ARM_JUMP_SLOT = 1026;
    static final int ARM_RELATIVE = 1027;

    private static final int X86_PC32 = 2;
    private static final int X86_PLT32 = 4;
    private static final int X86_GOTPCREL = 9;
    private static final int X86_PC64 = 24;
    private static final int X86_GOTPCRELX = 41;
    private static final int X86_REX_GOTPCRELX = 42;
    private static final int ARM_PREL64 = 260;
    private static final int ARM_GOT_PAGE = 311;
    private static final int ARM_GOT_LO12 = 312;
    private static final int ARM_GOTPAGE_LO15 = 313;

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

    static Kind kindOf(long type) {
        return switch ((int) type) {
            case X86_POINTER, ARM_POINTER -> Kind.POINTER;
            case X86_PC32, X86_PLT32 -> Kind.DISPLACEMENT;
            case X86_GOTPCREL, X86_GOTPCRELX, X86_REX_GOTPCRELX, ARM_GOT_PAGE, ARM_GOT_LO12, ARM_GOTPAGE_LO15 ->
                Kind.SLOT;
            default -> Kind.OTHER;
        };
    }

    static long pointerType(Cpu cpu) {
        return cpu == Cpu.AARCH64 ? ARM_POINTER : X86_POINTER;
    }

    static long distanceType(Cpu cpu) {
        return cpu == Cpu.AARCH64 ? ARM_PREL64 : X86_PC64;
    }
}
