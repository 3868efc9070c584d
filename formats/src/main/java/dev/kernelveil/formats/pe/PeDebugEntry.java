package dev.kernelveil.formats.pe;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;
import java.util.ArrayList;
import java.util.List;

/** An entry of the debug directory, which stands at {@code offset} in the file and describes the bytes {@code data}. */
record PeDebugEntry(long offset, long address, Span data) {
    private static final Layout LAYOUT = new Layout();
    static final Field FLAGS_TIME_VERSION_AND_TYPE = LAYOUT.bytes(16);
    static final Field SIZE = LAYOUT.u32();
    private static final Field ADDRESS = LAYOUT.u32();
    static final Field DATA_OFFSET = LAYOUT.u32();

    /** A CodeView record: this signature, the GUID and age that match it with its PDB file, and that file's path. */
    private static final Bytes CODEVIEW = Bytes.of("RSDS");

    private static final int BEFORE_PATH = 24;

    static List<PeDebugEntry> allOf(PeFile pe) {
        Span directory = pe.directory(PeFile.Directory.DEBUG);
        List<PeDebugEntry> entries = new ArrayList<>();
        for (long at = directory.start(); at + LAYOUT.size() <= directory.end(); at += LAYOUT.size()) {
            Bytes entry = pe.from(at);
            entries.add(new PeDebugEntry(
                    pe.offsetOf(at), entry.get(ADDRESS), Span.of(entry.get(DATA_OFFSET), entry.get(SIZE))));
        }
        return entries;
    }

    /** The file offsets of the PDB paths. */
    static List<Span> pathsIn(PeFile pe) {
        return allOf(pe).stream()
                .map(PeDebugEntry::data)
                .filter(data -> data.size() > BEFORE_PATH
                        && pe.coff().bytes().slice(data).holdsAt(0, CODEVIEW))
                .map(data -> new Span(data.start() + BEFORE_PATH, data.end()))
                .toList();
    }
}
