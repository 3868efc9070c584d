package dev.kernelveil.formats.pe;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;
import java.util.ArrayList;
import java.util.List;

/** A name that a PE file offers. If it is {@code forwarded}, its address is that of a text naming another library's. */
public record Export(String name, long ordinal, long address, boolean forwarded) {
    private static final Layout LAYOUT = new Layout();
    static final Field FLAGS_TIME_AND_VERSION = LAYOUT.bytes(12);
    static final Field LIBRARY = LAYOUT.u32();
    static final Field FIRST_ORDINAL = LAYOUT.u32();
    static final Field ADDRESS_COUNT = LAYOUT.u32();
    static final Field NAME_COUNT = LAYOUT.u32();
    static final Field ADDRESSES = LAYOUT.u32();
    static final Field NAMES = LAYOUT.u32();
    static final Field INDEXES = LAYOUT.u32();

    private static final Field ADDRESS = new Field(0, Integer.BYTES);

    static List<Export> allOf(PeFile pe) {
        List<Export> exports = new ArrayList<>();
        Span directory = pe.directory(PeFile.Directory.EXPORTS);
        if (directory.size() == 0) {
            return exports;
        }
        Bytes header = pe.from(directory.start());
        for (long i = 0; i < header.get(NAME_COUNT); i++) {
            long name = pe.from(header.get(NAMES)).get(i * ADDRESS.size(), ADDRESS);
            long index = pe.from(header.get(INDEXES)).u16(i * Short.BYTES);
            long address = pe.from(header.get(ADDRESSES)).get(index * ADDRESS.size(), ADDRESS);
            exports.add(new Export(
                    pe.from(name).string(0), header.get(FIRST_ORDINAL) + index, address, directory.contains(address)));
        }
        return exports;
    }
}
