package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;

/** An ELF program header. */
public record Segment(long type, int flags, long offset, long address, long fileSize, long memorySize, long alignment) {
    public static final int LOAD = 1;
    public static final int DYNAMIC = 2;
    public static final int PROGRAM_HEADERS = 6;
    public static final int RELRO = 0x6474e552;

    public static final int EXECUTE = 1;
    public static final int WRITE = 2;
    public static final int READ = 4;

    public static final long PAGE = 4096;
    static final long LARGEST_ARM_PAGE = 65536;

    private static final Layout LAYOUT = new Layout();
    static final Field TYPE = LAYOUT.u32();
    static final Field FLAGS = LAYOUT.u32();
    public static final Field OFFSET = LAYOUT.u64();
    static final Field ADDRESS = LAYOUT.u64();
    static final Field PHYSICAL_ADDRESS = LAYOUT.u64();
    public static final Field FILE_SIZE = LAYOUT.u64();
    public static final Field MEMORY_SIZE = LAYOUT.u64();
    static final Field ALIGNMENT = LAYOUT.u64();
    public static final int BYTES = LAYOUT.size();

    static Segment read(Bytes table, int index) {
        long at = (long) index * BYTES;
        return new Segment(
                table.get(at, TYPE),
                (int) table.get(at, FLAGS),
                table.get(at, OFFSET),
                table.get(at, ADDRESS),
                table.get(at, FILE_SIZE),
                table.get(at, MEMORY_SIZE),
                table.get(at, ALIGNMENT));
    }

    Bytes encode() {
        return Bytes.zeros(BYTES)
                .set(TYPE, type)
                .set(FLAGS, Integer.toUnsignedLong(flags))
                .set(OFFSET, offset)
                .set(ADDRESS, address)
                .set(PHYSICAL_ADDRESS, address)
                .set(FILE_SIZE, fileSize)
                .set(MEMORY_SIZE, memorySize)
                .set(ALIGNMENT, alignment);
    }

    Segment placed(long newOffset, long newAddress) {
        return new Segment(type, flags, newOffset, newAddress, fileSize, memorySize, alignment);
    }

    public Span addresses() {
        return Span.of(address, memorySize);
    }

    /** The addresses whose bytes come from the file. */
    public Span storedAddresses() {
        return Span.of(address, fileSize);
    }

    public Span offsets() {
        return Span.of(offset, fileSize);
    }
}
