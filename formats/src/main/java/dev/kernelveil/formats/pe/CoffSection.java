package dev.kernelveil.formats.pe;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;

/** A section header of a PE image or a COFF object. Its {@code address} is relative to the image's base. */
public record CoffSection(
        int index, String name, long address, long memorySize, long offset, long fileSize, long flags) {
    public static final long EXECUTABLE = 0x20000000L;
    public static final long READABLE = 0x40000000L;
    public static final long WRITABLE = 0x80000000L;

    private static final Layout LAYOUT = new Layout();
    static final Field NAME = LAYOUT.bytes(8);
    static final Field MEMORY_SIZE = LAYOUT.u32();
    static final Field ADDRESS = LAYOUT.u32();
    static final Field FILE_SIZE = LAYOUT.u32();
    static final Field OFFSET = LAYOUT.u32();
    static final Field RELOCATIONS_OFFSET = LAYOUT.u32();
    static final Field LINES_OFFSET = LAYOUT.u32();
    static final Field RELOCATION_COUNT = LAYOUT.u16();
    static final Field LINE_COUNT = LAYOUT.u16();
    static final Field FLAGS = LAYOUT.u32();
    static final int BYTES = LAYOUT.size();

    static CoffSection read(Bytes header, int index, Bytes strings) {
        long offset = header.get(OFFSET);
        return new CoffSection(
                index,
                fullName(header.slice(NAME).string(0), strings),
                header.get(ADDRESS),
                header.get(MEMORY_SIZE),
                offset,
                // An object states the size of its zero-filled sections here, though it stores nothing of them.
                offset == 0 ? 0 : header.get(FILE_SIZE),
                header.get(FLAGS));
    }

    /** A name of more than eight bytes is written as a slash and its offset in the string table. */
    private static String fullName(String name, Bytes strings) {
        boolean elsewhere = strings.size() > 0 && name.startsWith("/") && name.matches("/\\d+");
        return elsewhere ? strings.string(Long.parseLong(name.substring(1))) : name;
    }

    public boolean is(long flag) {
        return (flags & flag) != 0;
    }

    public Span offsets() {
        return Span.of(offset, fileSize);
    }

    /** The addresses whose content comes from the file. */
    public Span storedAddresses() {
        return Span.of(address, fileSize);
    }
}
