package dev.kernelveil.formats.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import java.util.ArrayList;
import java.util.List;

/** A static library in the GNU, BSD or Microsoft dialect, or a Debian package. */
final class ArArchive {
    private static final int MAGIC_BYTES = 8;
    private static final String BSD_LONG_NAME = "#1/";

    private static final Layout HEADER = new Layout();
    private static final Field NAME = HEADER.bytes(16);
    static final Field TIME_OWNER_AND_MODE = HEADER.bytes(32);
    private static final Field SIZE = HEADER.bytes(10);
    static final Field END = HEADER.bytes(2);

    private ArArchive() {}

    static void read(Bytes archive, Members members) {
        entries(archive).stream()
                .filter(entry -> !entry.isTable())
                .forEach(entry -> members.stored(entry.name(), entry.content()));
    }

    /** With the index and the table of long names, whose own names start with a slash. */
    static List<StaticLibrary.Member> entries(Bytes archive) {
        List<StaticLibrary.Member> entries = new ArrayList<>();
        Bytes longNames = Bytes.EMPTY;
        for (long at = MAGIC_BYTES; at < archive.size(); ) {
            Bytes header = archive.slice(at, HEADER.size());
            long size = number(text(header.slice(SIZE)), at);
            Bytes content = archive.slice(at + HEADER.size(), size);
            String name = text(header.slice(NAME));
            boolean table = name.startsWith("/") && !name.matches("/\\d+");
            if (name.equals("//")) {
                longNames = content;
            } else if (name.startsWith(BSD_LONG_NAME)) {
                long length = number(name.substring(BSD_LONG_NAME.length()), at);
                name = text(content.slice(0, length));
                content = content.from(length);
            } else if (!table) {
                name = name.startsWith("/")
                        ? longName(longNames.from(number(name.substring(1), at)))
                        : withoutSlash(name);
            }
            entries.add(new StaticLibrary.Member(name, table, at, header, content));
            at = Layout.alignUp(at + HEADER.size() + size, 2);
        }
        return entries;
    }

    static Bytes resized(Bytes header, long size) {
        return header.copy().set(SIZE, Bytes.of((size + " ".repeat(SIZE.size())).substring(0, SIZE.size())));
    }

    /** GNU ends a long name with a slash and a line feed, Microsoft with a NUL. */
    private static String longName(Bytes names) {
        long end = 0;
        while (end < names.size() && names.u8(end) != '\n' && names.u8(end) != 0) {
            end++;
        }
        return withoutSlash(text(names.slice(0, end)));
    }

    private static String withoutSlash(String name) {
        return name.endsWith("/") ? name.substring(0, name.length() - 1) : name;
    }

    private static String text(Bytes field) {
        return new String(field.slice(0, field.endOfString(0)).array(), UTF_8).strip();
    }

    private static long number(String digits, long header) {
        try {
            return Long.parseLong(digits);
        } catch (NumberFormatException e) {
            throw new BadInputException("damaged: no member's header stands at 0x" + Long.toHexString(header), e);
        }
    }
}
