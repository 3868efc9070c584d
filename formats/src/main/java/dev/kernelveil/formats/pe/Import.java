package dev.kernelveil.formats.pe;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.pe.PeFile.Directory;
import java.util.ArrayList;
import java.util.List;

/**
 * A function or variable that a PE file takes from a library.
 *
 * @param name "#" and the ordinal, where it is not imported by name
 * @param slot the address at which Windows stores its address
 */
public record Import(String library, String name, long slot, boolean delayed) {
    private record Table(Directory directory, int entryBytes, Field library, Field names, Field slots) {}

    private static final Layout AT_LOAD = new Layout();
    static final Field NAMES = AT_LOAD.u32();
    static final Field TIME = AT_LOAD.u32();
    static final Field FORWARDERS = AT_LOAD.u32();
    static final Field LIBRARY = AT_LOAD.u32();
    static final Field SLOTS = AT_LOAD.u32();

    private static final Layout DELAYED = new Layout();
    static final Field DELAYED_FLAGS = DELAYED.u32();
    static final Field DELAYED_LIBRARY = DELAYED.u32();
    static final Field DELAYED_HANDLE = DELAYED.u32();
    static final Field DELAYED_SLOTS = DELAYED.u32();
    static final Field DELAYED_NAMES = DELAYED.u32();
    static final Field DELAYED_BINDING = DELAYED.bytes(12);

    static final int BYTES = AT_LOAD.size();
    static final int HINT_BYTES = 2;
    private static final int MOST = 1 << 20;

    static List<Import> allOf(PeFile pe) {
        List<Import> imports = new ArrayList<>();
        for (Table table : List.of(
                new Table(Directory.IMPORTS, AT_LOAD.size(), LIBRARY, NAMES, SLOTS),
                new Table(Directory.DELAYED_IMPORTS, DELAYED.size(), DELAYED_LIBRARY, DELAYED_NAMES, DELAYED_SLOTS))) {
            Span addresses = pe.directory(table.directory);
            if (addresses.size() > 0) {
                for (Bytes entry = pe.from(addresses.start());
                        entry.get(table.library) != 0;
                        entry = entry.from(table.entryBytes)) {
                    readLibrary(pe, table, entry, imports);
                }
            }
        }
        return imports;
    }

    private static void readLibrary(PeFile pe, Table table, Bytes entry, List<Import> imports) {
        String library = pe.from(entry.get(table.library)).string(0);
        long slots = entry.get(table.slots);
        // Some linkers write no list of names, since the slots hold the same until the file is loaded.
        Bytes names = pe.from(entry.get(table.names) != 0 ? entry.get(table.names) : slots);
        Field pointer = new Field(0, pe.pointerSize());
        for (long at = 0; names.get(at, pointer) != 0; at += pointer.size()) {
            if (imports.size() == MOST) {
                throw new BadInputException("damaged: it has over " + MOST + " imports");
            }
            long value = names.get(at, pointer);
            boolean byOrdinal = value >>> (pointer.size() * Byte.SIZE - 1) != 0;
            String name = byOrdinal ? "#" + (value & 0xffff) : pe.from(value).string(HINT_BYTES);
            imports.add(new Import(library, name, slots + at, table.directory == Directory.DELAYED_IMPORTS));
        }
    }
}
