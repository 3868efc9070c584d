package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import java.util.Map;
import java.util.Optional;

/** An entry of an ELF symbol table. */
public record Symbol(int index, String name, int info, int other, int section, long value, long size) {
    public static final int OBJECT = 1;
    public static final int FUNCTION = 2;
    public static final int SECTION = 3;
    public static final int FILE = 4;

    /** Section numbers from here on have special meanings, such as "absolute". */
    public static final int FIRST_SPECIAL_SECTION = 0xff00;

    private static final Layout LAYOUT = new Layout();
    public static final Field NAME = LAYOUT.u32();
    static final Field INFO = LAYOUT.u8();
    static final Field OTHER = LAYOUT.u8();
    static final Field SECTION_INDEX = LAYOUT.u16();
    static final Field VALUE = LAYOUT.u64();
    static final Field SIZE = LAYOUT.u64();
    public static final int BYTES = LAYOUT.size();

    static Symbol read(Bytes table, int index, Bytes names) {
        long at = (long) index * BYTES;
        return new Symbol(
                index,
                names.string(table.get(at, NAME)),
                (int) table.get(at, INFO),
                (int) table.get(at, OTHER),
                (int) table.get(at, SECTION_INDEX),
                table.get(at, VALUE),
                table.get(at, SIZE));
    }

    /** Its new name, if it has one. In the static symbol table, the version follows the name. */
    public Optional<String> renamedBy(Map<String, String> newNames) {
        int version = name.contains("@") ? name.indexOf('@') : name.length();
        return Optional.ofNullable(newNames.get(name.substring(0, version))).map(now -> now + name.substring(version));
    }

    public int type() {
        return info & 0xf;
    }

    public boolean isLocal() {
        return info >> 4 == 0;
    }

    public boolean isDefined() {
        return section != 0;
    }

    public boolean isExported() {
        return isDefined() && !isLocal();
    }
}
