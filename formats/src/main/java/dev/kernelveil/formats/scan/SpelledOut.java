package dev.kernelveil.formats.scan;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import java.util.HexFormat;
import java.util.Optional;

/** GPU code that a header or script spells out as an array of bytes, or as string literals. */
public final class SpelledOut {
    static final Bytes ARRAY_SIGNATURE = Bytes.of("] = {");
    static final Bytes LITERAL_SIGNATURE = Bytes.of(".target sm_");

    /** As "0x7f" and a comma. */
    private static final int SPELLED_BYTE = 5;

    private static final int FEWEST_BYTES = 64;
    private static final int LONGEST_HEAD = 200;

    private SpelledOut() {}

    static Optional<Embedded> arrayAt(Bytes file, long signature) {
        long start = signature + ARRAY_SIGNATURE.size();
        long bytes = 0;
        long end = start;
        for (long at = pastBlanks(file, start); isByteAt(file, at); at = pastBlanks(file, end)) {
            end = at + SPELLED_BYTE;
            bytes++;
        }
        return bytes < FEWEST_BYTES
                ? Optional.empty()
                : Optional.of(new Embedded(Embedded.Form.ARRAY, new Span(start, end)));
    }

    private static long pastBlanks(Bytes file, long from) {
        long at = from;
        while (at < file.size() && Character.isWhitespace(file.u8(at))) {
            at++;
        }
        return at;
    }

    private static boolean isByteAt(Bytes file, long at) {
        return file.has(at, SPELLED_BYTE)
                && file.u8(at) == '0'
                && file.u8(at + 1) == 'x'
                && HexFormat.isHexDigit(file.u8(at + 2))
                && HexFormat.isHexDigit(file.u8(at + 3))
                && !HexFormat.isHexDigit(file.u8(at + 4));
    }

    public static Bytes bytesOfArray(Bytes text) {
        byte[] bytes = new byte[Bytes.arraySize(text.size() / SPELLED_BYTE)];
        int count = 0;
        for (long at = pastBlanks(text, 0); isByteAt(text, at); at = pastBlanks(text, at + SPELLED_BYTE)) {
            bytes[count++] = (byte) HexFormat.fromHexDigits(text.text(at + 2, 2));
        }
        return Bytes.of(bytes).slice(0, count);
    }

    /** From the .version before this .target to the end of the last literal, if an escaped line feed parts the two. */
    static Optional<Embedded> literalAround(Bytes file, long target, long limit) {
        long from = Math.max(limit, target - LONGEST_HEAD);
        String head = file.text(from, target - from);
        int version = head.lastIndexOf(".version ");
        if (version < 0 || !head.substring(version).contains("\\n")) {
            return Optional.empty();
        }
        return Optional.of(new Embedded(
                Embedded.Form.LITERAL, new Span(from + version, unescape(file, from + version, new StringBuilder()))));
    }

    public static Bytes textOfLiteral(Bytes literal) {
        StringBuilder text = new StringBuilder();
        unescape(literal, 0, text);
        return Bytes.of(text.toString());
    }

    /** Returns where the literals end. One that only white space or a plus parts from the last continues it. */
    private static long unescape(Bytes source, long from, StringBuilder text) {
        long at = from;
        for (; at < source.size() && source.u8(at) != 0; at++) {
            int character = source.u8(at);
            if (character == '"') {
                long next = pastBlanks(source, at + 1);
                next = source.has(next, 1) && source.u8(next) == '+' ? pastBlanks(source, next + 1) : next;
                if (!source.has(next, 1) || source.u8(next) != '"') {
                    break;
                }
                at = next;
            } else if (character == '\\' && source.has(++at, 1)) {
                int escape = "nrt".indexOf(source.u8(at));
                text.append(escape < 0 ? (char) source.u8(at) : "\n\r\t".charAt(escape));
            } else {
                text.append((char) character);
            }
        }
        return Math.min(at, source.size());
    }
}
