package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import java.util.ArrayList;
import java.util.List;

/** Finds what uses the dynamic string table besides the symbols: library names, search paths and versions. */
final class DynamicStrings {
    /** Both version tables are linked lists of entries that each own a linked list of names. */
    private record VersionTable(long type, Field firstName, Field next, Field name, Field nextName) {}

    private static final List<VersionTable> VERSION_TABLES = List.of(
            new VersionTable(0x6ffffffdL, new Field(12, 4), new Field(16, 4), new Field(0, 4), new Field(4, 4)),
            new VersionTable(0x6ffffffeL, new Field(8, 4), new Field(12, 4), new Field(8, 4), new Field(12, 4)));

    private DynamicStrings() {}

    static List<Long> usedOutsideSymbols(ElfFile elf) {
        List<Long> offsets = new ArrayList<>();
        for (DynamicTag tag : DynamicTag.of(elf)) {
            if (tag.holdsString()) {
                offsets.add(tag.value());
            }
        }
        for (VersionTable table : VERSION_TABLES) {
            elf.sectionOfType(table.type).ifPresent(section -> {
                Bytes content = elf.content(section);
                for (long entry : chain(content, 0, table.next)) {
                    for (long name : chain(content, entry + content.get(entry, table.firstName), table.nextName)) {
                        offsets.add(content.get(name, table.name));
                    }
                }
            });
        }
        return offsets;
    }

    private static List<Long> chain(Bytes content, long first, Field next) {
        List<Long> entries = new ArrayList<>(List.of(first));
        for (long at = first; content.get(at, next) != 0; entries.add(at)) {
            at += content.get(at, next);
        }
        return entries;
    }
}
