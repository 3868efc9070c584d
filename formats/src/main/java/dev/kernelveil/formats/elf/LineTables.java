package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import java.util.ArrayList;
import java.util.List;

/** Reads the source paths out of DWARF line tables. */
public final class LineTables {
    private static final Layout UNIT = new Layout();
    private static final Field LENGTH = UNIT.u32();
    private static final Field VERSION = UNIT.u16();
    static final Field HEADER_LENGTH = UNIT.u32();
    static final Field STEP_AND_LINE_RANGE = UNIT.bytes(4);

    /** From this version on, a field more stands before the opcodes' table. */
    private static final int WITH_BUNDLES = 4;

    /** From this version on, the paths are strings of a section of their own. */
    private static final int WITH_STRING_SECTION = 5;

    private final Bytes unit;
    private long at;

    private LineTables(Bytes unit) {
        this.unit = unit;
    }

    public static List<String> pathsIn(ElfFile elf) {
        List<String> paths = new ArrayList<>();
        Bytes tables = elf.section(".debug_line").map(elf::content).orElse(Bytes.EMPTY);
        while (tables.has(0, UNIT.size()) && tables.get(LENGTH) != 0) {
            Bytes unit = tables.slice(0, LENGTH.size() + tables.get(LENGTH));
            if (unit.get(VERSION) < WITH_STRING_SECTION) {
                new LineTables(unit).readPaths(paths);
            }
            tables = tables.from(unit.size());
        }
        elf.section(".debug_line_str")
                .ifPresent(section -> paths.addAll(elf.content(section).strings()));
        return paths;
    }

    private void readPaths(List<String> paths) {
        at = UNIT.size() + (unit.get(VERSION) >= WITH_BUNDLES ? 1L : 0L);
        at += unit.u8(at);
        List<String> folders = new ArrayList<>();
        for (String folder = string(); !folder.isEmpty(); folder = string()) {
            folders.add(folder);
        }
        for (String file = string(); !file.isEmpty(); file = string()) {
            long folder = number();
            paths.add(folder < 1 || folder > folders.size() ? file : folders.get((int) folder - 1) + "/" + file);
            number(); // time
            number(); // size
        }
    }

    private String string() {
        String text = unit.string(at);
        at += text.length() + 1;
        return text;
    }

    private long number() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            int part = unit.u8(at++);
            value |= (long) (part & 0x7f) << shift;
            if (part < 0x80) {
                return value;
            }
        }
    }
}
