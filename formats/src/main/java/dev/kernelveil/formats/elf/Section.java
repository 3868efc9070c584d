package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;

/** An ELF section header. */
public record Section(
        int index,
        String name,
        long type,
        long flags,
        long address,
        long offset,
        long size,
        long link,
        long info,
        long alignment,
        long entrySize) {
    public static final int PROGBITS = 1;
    public static final int SYMTAB = 2;
    public static final int STRTAB = 3;
    public static final int RELA = 4;
    public static final int HASH = 5;
    public static final int DYNAMIC = 6;
    public static final int NOTE = 7;
    public static final int NOBITS = 8;
    public static final int REL = 9;
    public static final int DYNSYM = 11;
    public static final int INIT_ARRAY = 14;
    public static final int RELR = 19;
    public static final int GNU_HASH = 0x6ffffff6;
    public static final int VERSYM = 0x6fffffff;

    public static final long WRITABLE = 1;
    public static final long LOADED = 2;
    public static final long EXECUTABLE = 4;
    static final long MERGED_STRINGS = 0x30;
    static final long INFO_IS_SECTION = 0x40;
    static final long COMPRESSED = 0x800;
    static final long THREAD_LOCAL = 0x400;

    private static final Layout LAYOUT = new Layout();
    public static final Field NAME = LAYOUT.u32();
    static final Field TYPE = LAYOUT.u32();
    static final Field FLAGS = LAYOUT.u64();
    static final Field ADDRESS = LAYOUT.u64();
    public static final Field OFFSET = LAYOUT.u64();
    public static final Field SIZE = LAYOUT.u64();
    static final Field LINK = LAYOUT.u32();
    static final Field INFO = LAYOUT.u32();
    static final Field ALIGNMENT = LAYOUT.u64();
    static final Field ENTRY_SIZE = LAYOUT.u64();
    public static final int BYTES = LAYOUT.size();

    static Section read(Bytes table, int index, Bytes names) {
        long at = (long) index * BYTES;
        return new Section(
                index,
                names.string(table.get(at, NAME)),
                table.get(at, TYPE),
                table.get(at, FLAGS),
                table.get(at, ADDRESS),
                table.get(at, OFFSET),
                table.get(at, SIZE),
                table.get(at, LINK),
                table.get(at, INFO),
                table.get(at, ALIGNMENT),
                table.get(at, ENTRY_SIZE));
    }

    Bytes encode(long nameOffset) {
        return Bytes.zeros(BYTES)
                .set(NAME, nameOffset)
                .set(TYPE, type)
                .set(FLAGS, flags)
                .set(ADDRESS, address)
                .set(OFFSET, offset)
                .set(SIZE, size)
                .set(LINK, link)
                .set(INFO, info)
                .set(ALIGNMENT, alignment)
                .set(ENTRY_SIZE, entrySize);
    }

    Section placed(long newAddress, long newOffset, long newSize) {
        return new Section(index, name, type, flags, newAddress, newOffset, newSize, link, info, alignment, entrySize);
    }

    Section linked(long newLink, long newInfo) {
        return new Section(index, name, type, flags, address, offset, size, newLink, newInfo, alignment, entrySize);
    }

    Section as(String newName, long newType) {
        return new Section(index, newName, newType, flags, address, offset, size, link, info, alignment, entrySize);
    }

    Section flagged(long newFlags) {
        return new Section(index, name, type, newFlags, address, offset, size, link, info, alignment, entrySize);
    }

    public boolean is(long flag) {
        return (flags & flag) != 0;
    }

    public boolean hasContent() {
        return type != NOBITS && index != 0 && size != 0;
    }

    public Span addresses() {
        return Span.of(address, size);
    }

    public Span offsets() {
        return Span.of(offset, type == NOBITS ? 0 : size);
    }
}
