package dev.kernelveil.audit.image;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.text.Display;
import java.util.HexFormat;
import java.util.StringJoiner;

/** Cuts snippets for evidence. */
public final class Excerpts {
    private static final int BYTES = 1500;
    private static final int LINES = 12;
    private static final int COLUMNS = 110;
    private static final int HEX_BYTES = 32;

    private Excerpts() {}

    /** The first lines of this text that are not blank. */
    public static String of(Bytes text) {
        StringJoiner lines = new StringJoiner("\n");
        Display.decoded(text.text(0, Math.min(BYTES, text.size())))
                .replace('\0', '\n')
                .lines()
                .filter(line -> !line.isBlank())
                .limit(LINES)
                .forEach(line -> lines.add(Display.cut(line.replace("\t", "  "), COLUMNS)));
        return lines.toString();
    }

    public static String hex(Bytes bytes) {
        String shown = HexFormat.ofDelimiter(" ")
                .formatHex(bytes.slice(0, Math.min(HEX_BYTES, bytes.size())).array());
        return bytes.size() > HEX_BYTES ? shown + " ..." : shown;
    }
}
