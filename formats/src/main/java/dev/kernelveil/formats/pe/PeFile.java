package dev.kernelveil.formats.pe;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Patches;
import dev.kernelveil.formats.Span;
import java.util.List;

/** A Windows executable or library, of 32 or 64 bits. Addresses are relative to the image's base. */
public record PeFile(CoffFile coff, Bytes optionalHeader) {
    /** The tables that the optional header locates. That of the certificates is given by offset, not by address. */
    public enum Directory {
        EXPORTS(0),
        IMPORTS(1),
        RESOURCES(2),
        EXCEPTIONS(3),
        CERTIFICATES(4),
        RELOCATIONS(5),
        DEBUG(6),
        THREAD_LOCAL(9),
        LOAD_CONFIGURATION(10),
        BOUND_IMPORTS(11),
        IMPORT_SLOTS(12),
        DELAYED_IMPORTS(13),
        MANAGED_CODE(14);

        private final int index;

        Directory(int index) {
            this.index = index;
        }
    }

    /** The optional header's fields, of which some widen in a 64-bit image. */
    record Fields(
            Field entry,
            Field imageBase,
            Field sectionAlignment,
            Field fileAlignment,
            Field imageSize,
            Field headersSize,
            Field checksum,
            Field directoryCount) {
        static final Fields NARROW = forPointers(Integer.BYTES);
        static final Fields WIDE = forPointers(Long.BYTES);

        private static Fields forPointers(int pointer) {
            Layout layout = new Layout();
            layout.bytes(16); // magic, linker version, sizes of code and data
            Field entry = layout.u32();
            layout.bytes(12 - pointer); // where the code starts, and in 32 bits the data
            Field imageBase = layout.bytes(pointer);
            Field sectionAlignment = layout.u32();
            Field fileAlignment = layout.u32();
            layout.bytes(16); // versions
            Field imageSize = layout.u32();
            Field headersSize = layout.u32();
            Field checksum = layout.u32();
            layout.bytes(8 + 4 * pointer); // subsystem, flags, sizes of stack and heap
            return new Fields(
                    entry, imageBase, sectionAlignment, fileAlignment, imageSize, headersSize, checksum, layout.u32());
        }
    }

    private static final Bytes DOS_MAGIC = Bytes.of("MZ");
    private static final Field HEADER_OFFSET = new Field(0x3c, Integer.BYTES);
    private static final Bytes MAGIC = Bytes.of("PE\0\0");
    private static final int LARGEST_FILE_ALIGNMENT = 1 << 16;
    private static final int SMALLEST_SECTION_ALIGNMENT = 1 << 12;
    private static final int MAGIC_OF_64_BITS = 0x20b;

    private static final Layout DIRECTORY = new Layout();
    private static final Field DIRECTORY_ADDRESS = DIRECTORY.u32();
    private static final Field DIRECTORY_SIZE = DIRECTORY.u32();

    public static boolean isPe(Bytes bytes) {
        return bytes.holdsAt(0, DOS_MAGIC)
                && bytes.has(HEADER_OFFSET.offset(), HEADER_OFFSET.size())
                && bytes.holdsAt(bytes.get(HEADER_OFFSET), MAGIC);
    }

    public static PeFile read(Bytes bytes) {
        if (!isPe(bytes)) {
            throw new BadInputException("not a PE file");
        }
        long header = bytes.get(HEADER_OFFSET) + MAGIC.size();
        return new PeFile(
                CoffFile.read(bytes, header),
                bytes.slice(header + CoffFile.HEADER_BYTES, bytes.get(header, CoffFile.OPTIONAL_HEADER_SIZE)));
    }

    public int pointerSize() {
        return optionalHeader.u16(0) == MAGIC_OF_64_BITS ? Long.BYTES : Integer.BYTES;
    }

    private Fields fields() {
        return pointerSize() == Long.BYTES ? Fields.WIDE : Fields.NARROW;
    }

    public long entry() {
        return optionalHeader.get(fields().entry);
    }

    public long imageBase() {
        return optionalHeader.get(fields().imageBase);
    }

    /** An empty span if the image lacks this table. */
    public Span directory(Directory directory) {
        Field count = fields().directoryCount;
        if (directory.index >= optionalHeader.get(count)) {
            return Span.of(0, 0);
        }
        long at = count.offset() + count.size() + (long) directory.index * DIRECTORY.size();
        return Span.of(optionalHeader.get(at, DIRECTORY_ADDRESS), optionalHeader.get(at, DIRECTORY_SIZE));
    }

    void setDirectory(Directory directory, Span addresses, Patches patches) {
        Field count = fields().directoryCount;
        if (directory.index < optionalHeader.get(count)) {
            long at =
                    optionalHeaderOffset() + count.offset() + count.size() + (long) directory.index * DIRECTORY.size();
            patches.set(at, DIRECTORY_ADDRESS, addresses.start());
            patches.set(at, DIRECTORY_SIZE, addresses.size());
        }
    }

    long optionalHeaderOffset() {
        return coff.bytes().get(HEADER_OFFSET) + MAGIC.size() + CoffFile.HEADER_BYTES;
    }

    long sectionAlignment() {
        return optionalHeader.get(fields().sectionAlignment);
    }

    /** The file offsets of what follows the sections, the symbols and their names, such as an installer's payload. */
    Span appended() {
        long end = coff.end();
        Span symbols = coff.symbolTable();
        if (symbols.start() != 0 && coff.bytes().has(symbols.end(), Integer.BYTES)) {
            end = Math.max(end, symbols.end() + coff.bytes().i32(symbols.end()));
        }
        return new Span(Math.min(end, coff.bytes().size()), coff.bytes().size());
    }

    /** Checks what editing relies on: sections in order, in the file, and aligned as Windows demands. */
    void checkSections() {
        long fileAlignment = optionalHeader.get(fields().fileAlignment);
        boolean sound = !coff.sections().isEmpty()
                && Long.bitCount(fileAlignment) == 1
                && Long.bitCount(sectionAlignment()) == 1
                && fileAlignment <= LARGEST_FILE_ALIGNMENT
                && sectionAlignment() >= SMALLEST_SECTION_ALIGNMENT
                && imageBase() >= 0;
        long end = 0;
        for (CoffSection section : coff.sections()) {
            coff.content(section);
            sound &= section.address() >= end;
            end = section.address() + Math.max(section.memorySize(), section.fileSize());
        }
        if (!sound) {
            throw new BadInputException("damaged: its sections have an impossible place, size or alignment");
        }
    }

    /** The file offset of an address, or -1 if the file does not store it. */
    public long offsetOf(long address) {
        for (CoffSection section : coff.sections()) {
            if (section.storedAddresses().contains(address)) {
                return address - section.address() + section.offset();
            }
        }
        return address < optionalHeader.get(fields().headersSize) ? address : -1;
    }

    /** The file's bytes from this address on. */
    public Bytes from(long address) {
        long offset = offsetOf(address);
        if (offset < 0) {
            throw new BadInputException("damaged: nothing is stored for address 0x%x".formatted(address));
        }
        return coff.bytes().from(offset);
    }

    public List<Import> imports() {
        return Import.allOf(this);
    }

    public List<Export> exports() {
        return Export.allOf(this);
    }
}
