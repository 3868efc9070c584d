package dev.kernelveil.formats.pe;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import java.util.ArrayList;
import java.util.List;

/** An entry of a COFF symbol table. Sections count from 1. */
public record CoffSymbol(String name, long value, long section, long storageClass) {
    /** The two forms of the table, which differ in the width of a section's number. */
    record Table(Field name, Field value, Field section, Field type, Field storageClass, Field extraEntries) {
        static final Table NARROW = withSectionBytes(2);
        static final Table WIDE = withSectionBytes(4);

        private static Table withSectionBytes(int count) {
            Layout layout = new Layout();
            return new Table(
                    layout.bytes(8), layout.u32(), layout.bytes(count), layout.u16(), layout.u8(), layout.u8());
        }

        int entryBytes() {
            return extraEntries.offset() + extraEntries.size();
        }

        List<CoffSymbol> read(Bytes entries, Bytes strings) {
            List<CoffSymbol> symbols = new ArrayList<>();
            for (long at = 0; at < entries.size(); at += (1 + entries.get(at, extraEntries)) * entryBytes()) {
                Bytes entry = entries.from(at);
                String text = entry.get(ZERO_IF_LONG) == 0
                        ? strings.string(entry.get(NAME_OFFSET))
                        : entry.slice(name).string(0);
                symbols.add(new CoffSymbol(text, entry.get(value), entry.get(section), entry.get(storageClass)));
            }
            return symbols;
        }
    }

    private static final Layout LONG_NAME = new Layout();
    private static final Field ZERO_IF_LONG = LONG_NAME.u32();
    private static final Field NAME_OFFSET = LONG_NAME.u32();

    public boolean isDefined() {
        return section != 0;
    }
}
