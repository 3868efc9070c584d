package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A 64-bit little-endian ELF file: a host binary or a cubin. */
public record ElfFile(Bytes bytes, List<Section> sections, List<Segment> segments) {
    public static final int RELOCATABLE = 1;
    public static final int FIXED_EXECUTABLE = 2;
    public static final int SHARED = 3;

    public static final int X86_64 = 62;
    public static final int CUDA = 190;

    private static final Bytes MAGIC = Bytes.of("\177ELF");
    public static final Bytes MAGIC_64_BIT_LITTLE_ENDIAN = Bytes.of("\177ELF\2\1\1");

    private static final Layout LAYOUT = new Layout();
    static final Field IDENTITY = LAYOUT.bytes(8);
    public static final Field ABI_VERSION = LAYOUT.u8();
    static final Field PADDING = LAYOUT.bytes(7);
    public static final Field TYPE = LAYOUT.u16();
    public static final Field MACHINE = LAYOUT.u16();
    static final Field VERSION = LAYOUT.u32();
    static final Field ENTRY = LAYOUT.u64();
    public static final Field SEGMENTS_OFFSET = LAYOUT.u64();
    public static final Field SECTIONS_OFFSET = LAYOUT.u64();
    public static final Field FLAGS = LAYOUT.u32();
    static final Field HEADER_SIZE = LAYOUT.u16();
    static final Field SEGMENT_SIZE = LAYOUT.u16();
    static final Field SEGMENT_COUNT = LAYOUT.u16();
    static final Field SECTION_SIZE = LAYOUT.u16();
    static final Field SECTION_COUNT = LAYOUT.u16();
    static final Field NAMES_SECTION = LAYOUT.u16();
    public static final int HEADER_BYTES = LAYOUT.size();

    private static final int SEE_FIRST_SECTION = 0xffff;

    public static boolean isElf(Bytes bytes) {
        return bytes.holdsAt(0, MAGIC);
    }

    public static ElfFile read(Bytes bytes) {
        if (!isElf(bytes)) {
            throw new BadInputException("not an ELF file");
        }
        if (!bytes.slice(0, HEADER_BYTES).holdsAt(0, MAGIC_64_BIT_LITTLE_ENDIAN)) {
            throw new BadInputException("built for another CPU: only 64-bit little-endian ELF files are supported");
        }
        Bytes segmentTable = bytes.slice(segmentTable(bytes));
        List<Segment> segments = new ArrayList<>();
        for (int i = 0; i < segmentTable.size() / Segment.BYTES; i++) {
            segments.add(Segment.read(segmentTable, i));
        }
        Bytes table = bytes.slice(sectionTable(bytes));
        List<Section> sections = new ArrayList<>();
        if (table.size() > 0) {
            long namesAt = namesIndex(bytes) * Section.BYTES;
            Bytes names = bytes.slice(table.get(namesAt, Section.OFFSET), table.get(namesAt, Section.SIZE));
            for (int i = 0; i < table.size() / Section.BYTES; i++) {
                sections.add(Section.read(table, i, names));
            }
        }
        return new ElfFile(bytes, List.copyOf(sections), List.copyOf(segments));
    }

    private static Span segmentTable(Bytes bytes) {
        return Span.of(bytes.get(SEGMENTS_OFFSET), bytes.get(SEGMENT_COUNT) * Segment.BYTES);
    }

    private static Span sectionTable(Bytes bytes) {
        long offset = bytes.get(SECTIONS_OFFSET);
        long count = bytes.get(SECTION_COUNT);
        if (count == 0 && offset != 0) {
            count = Bytes.arraySize(bytes.get(offset, Section.SIZE));
        }
        return Span.of(offset, count * Section.BYTES);
    }

    private static long namesIndex(Bytes bytes) {
        long index = bytes.get(NAMES_SECTION);
        return index == SEE_FIRST_SECTION ? bytes.get(bytes.get(SECTIONS_OFFSET), Section.LINK) : index;
    }

    public Span segmentTable() {
        return segmentTable(bytes);
    }

    public Span sectionTable() {
        return sectionTable(bytes);
    }

    public Section sectionNames() {
        return section(namesIndex(bytes));
    }

    public long type() {
        return bytes.get(TYPE);
    }

    public long machine() {
        return bytes.get(MACHINE);
    }

    public Section section(long index) {
        if (index < 0 || index >= sections.size()) {
            throw new BadInputException("damaged: it refers to section " + index + " of " + sections.size());
        }
        return sections.get((int) index);
    }

    public Optional<Section> section(String name) {
        for (Section section : sections) {
            if (section.name().equals(name)) {
                return Optional.of(section);
            }
        }
        return Optional.empty();
    }

    public Optional<Section> sectionOfType(long type) {
        for (Section section : sections) {
            if (section.type() == type) {
                return Optional.of(section);
            }
        }
        return Optional.empty();
    }

    public Optional<Section> sectionAtOffset(long offset) {
        for (Section section : sections) {
            if (section.hasContent() && section.offsets().contains(offset)) {
                return Optional.of(section);
            }
        }
        return Optional.empty();
    }

    public Bytes content(Section section) {
        return section.hasContent() ? bytes.slice(section.offsets()) : Bytes.EMPTY;
    }

    public List<Symbol> symbols(Section table) {
        Bytes entries = content(table);
        Bytes names = content(section(table.link()));
        List<Symbol> symbols = new ArrayList<>();
        for (int i = 0; i < entries.size() / Symbol.BYTES; i++) {
            symbols.add(Symbol.read(entries, i, names));
        }
        return symbols;
    }

    /** The places that a REL or RELA section fills in with the address of this symbol. */
    public List<Long> relocationsTo(Symbol symbol, Section table) {
        List<Long> places = new ArrayList<>();
        Bytes entries = content(table);
        int step = table.type() == Section.RELA ? Relocation.BYTES : Relocation.ADDEND.offset();
        for (long at = 0; entries.has(at, step); at += step) {
            if (entries.get(at, Relocation.SYMBOL) == symbol.index()) {
                places.add(entries.get(at, Relocation.ADDRESS));
            }
        }
        return places;
    }

    /** The symbols of the table of this type, or none. */
    public List<Symbol> symbolsOfType(long tableType) {
        return sectionOfType(tableType).map(this::symbols).orElse(List.of());
    }

    /** The file offset of an address, or -1 if the file does not store it. */
    public long offsetOf(long address) {
        for (Segment segment : segments) {
            if (segment.type() == Segment.LOAD
                    && address - segment.address() >= 0
                    && address - segment.address() < segment.fileSize()) {
                return address - segment.address() + segment.offset();
            }
        }
        return -1;
    }

    /** The address at which a file offset is loaded, or -1. */
    public long addressOf(long offset) {
        for (Segment segment : segments) {
            if (segment.type() == Segment.LOAD && segment.offsets().contains(offset)) {
                return offset - segment.offset() + segment.address();
            }
        }
        return -1;
    }

    /** Where the last thing that the headers describe ends. It may be short of the size, or beyond it. */
    public long end() {
        long end = Math.max(
                HEADER_BYTES, Math.max(segmentTable().end(), sectionTable().end()));
        for (Segment segment : segments) {
            end = segment.fileSize() == 0
                    ? end
                    : Math.max(end, segment.offsets().end());
        }
        for (Section section : sections) {
            end = section.hasContent() ? Math.max(end, section.offsets().end()) : end;
        }
        return end;
    }
}
