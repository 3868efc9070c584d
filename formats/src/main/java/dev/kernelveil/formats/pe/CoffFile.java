package dev.kernelveil.formats.pe;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A Windows object file, or the part of a {@link PeFile} that has the same form: sections and symbols. */
public record CoffFile(Bytes bytes, long machine, List<CoffSection> sections, Span symbolTable, boolean big) {
    public static final int X86 = 0x14c;
    public static final int X86_64 = 0x8664;
    public static final int ARM64 = 0xaa64;

    private static final Layout LAYOUT = new Layout();
    static final Field MACHINE = LAYOUT.u16();
    static final Field SECTION_COUNT = LAYOUT.u16();
    static final Field TIME = LAYOUT.u32();
    static final Field SYMBOLS_OFFSET = LAYOUT.u32();
    static final Field SYMBOL_COUNT = LAYOUT.u32();
    static final Field OPTIONAL_HEADER_SIZE = LAYOUT.u16();
    static final Field FLAGS = LAYOUT.u16();
    static final int HEADER_BYTES = LAYOUT.size();

    /** The header that /bigobj writes. Import stubs and the objects of /GL start in the same way. */
    private static final Layout BIG = new Layout();

    static final Field BIG_SIGNATURE = BIG.u32();
    static final Field BIG_VERSION = BIG.u16();
    static final Field BIG_MACHINE = BIG.u16();
    static final Field BIG_TIME = BIG.u32();
    static final Field BIG_CLASS = BIG.bytes(16);
    static final Field BIG_UNUSED = BIG.bytes(16);
    static final Field BIG_SECTION_COUNT = BIG.u32();
    static final Field BIG_SYMBOLS_OFFSET = BIG.u32();
    static final Field BIG_SYMBOL_COUNT = BIG.u32();

    private static final long NOT_A_PLAIN_OBJECT = 0xffff0000L;
    private static final Bytes BIG_OBJECT_CLASS =
            Bytes.of("\307\241\272\321\356\272\251\113\257\40\372\366\152\244\334\270");

    /** A plain object has no magic number, so its first section's name has to confirm it. */
    public static boolean isObject(Bytes bytes) {
        if (!bytes.has(0, HEADER_BYTES + CoffSection.BYTES)) {
            return false;
        }
        return isBig(bytes)
                || (isKnown(bytes.get(MACHINE))
                        && bytes.get(OPTIONAL_HEADER_SIZE) == 0
                        && (bytes.u8(HEADER_BYTES) == '.' || bytes.u8(HEADER_BYTES) == '/'));
    }

    /** Whether this is MSVC's undocumented intermediate code for link-time optimisation. */
    public static boolean isLinkTimeCode(Bytes bytes) {
        return hasLongHeader(bytes) && !isBig(bytes);
    }

    private static boolean hasLongHeader(Bytes bytes) {
        return bytes.has(0, BIG.size())
                && bytes.get(BIG_SIGNATURE) == NOT_A_PLAIN_OBJECT
                && bytes.get(BIG_VERSION) != 0
                && isKnown(bytes.get(BIG_MACHINE));
    }

    private static boolean isBig(Bytes bytes) {
        return hasLongHeader(bytes) && bytes.slice(BIG_CLASS).sameAs(BIG_OBJECT_CLASS);
    }

    private static boolean isKnown(long machine) {
        return machine == X86 || machine == X86_64 || machine == ARM64;
    }

    public static CoffFile readObject(Bytes bytes) {
        if (!isBig(bytes)) {
            return read(bytes, 0);
        }
        Span sections = Span.of(BIG.size(), bytes.get(BIG_SECTION_COUNT) * CoffSection.BYTES);
        Span symbols = Span.of(
                bytes.get(BIG_SYMBOLS_OFFSET), bytes.get(BIG_SYMBOL_COUNT) * CoffSymbol.Table.WIDE.entryBytes());
        return new CoffFile(bytes, bytes.get(BIG_MACHINE), readSections(bytes, sections, symbols), symbols, true);
    }

    static CoffFile read(Bytes bytes, long header) {
        Span sections = Span.of(
                header + HEADER_BYTES + bytes.get(header, OPTIONAL_HEADER_SIZE),
                bytes.get(header, SECTION_COUNT) * CoffSection.BYTES);
        long symbolsAt = bytes.get(header, SYMBOLS_OFFSET);
        long count = symbolsAt == 0 ? 0 : bytes.get(header, SYMBOL_COUNT);
        Span symbols = Span.of(symbolsAt, count * CoffSymbol.Table.NARROW.entryBytes());
        return new CoffFile(bytes, bytes.get(header, MACHINE), readSections(bytes, sections, symbols), symbols, false);
    }

    private static List<CoffSection> readSections(Bytes bytes, Span table, Span symbols) {
        Bytes headers = bytes.slice(table);
        List<CoffSection> sections = new ArrayList<>();
        for (long at = 0; at < headers.size(); at += CoffSection.BYTES) {
            sections.add(CoffSection.read(headers.from(at), sections.size(), strings(bytes, symbols)));
        }
        return List.copyOf(sections);
    }

    private static Bytes strings(Bytes bytes, Span symbols) {
        return symbols.start() == 0 ? Bytes.EMPTY : bytes.from(symbols.end());
    }

    public Optional<CoffSection> section(String name) {
        return sections.stream().filter(section -> section.name().equals(name)).findFirst();
    }

    public Bytes content(CoffSection section) {
        return bytes.slice(section.offsets());
    }

    public List<CoffSymbol> symbols() {
        CoffSymbol.Table table = big ? CoffSymbol.Table.WIDE : CoffSymbol.Table.NARROW;
        return table.read(bytes.slice(symbolTable), strings(bytes, symbolTable));
    }

    /** Where the last section or the symbols end. It may be short of the size, or beyond it. */
    public long end() {
        long end = symbolTable.end();
        for (CoffSection section : sections) {
            end = Math.max(end, section.offsets().end());
        }
        return end;
    }
}
