package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.kernelveil.formats.Bytes;
import java.util.ArrayList;
import java.util.List;

/**
 * An integer that ends an instruction, which is where compilers put constants. Small ones are everywhere, so only
 * those of seven characters or more are found, and those in the 16-bit xor and compare that work on single bytes.
 *
 * @param operation the opcode and its modifiers, such as {@code xor.b32}
 */
public record Immediate(String operation, long value, String statement) {
    private static final long HIGH_BITS = 0x8080808080808080L;
    private static final long ZERO_DIGITS = 0x3030303030303030L;
    private static final int LONGEST_STATEMENT = 200;
    private static final long XOR_16 = Bytes.of("xor.b16 ").u64(0);
    private static final long EQUAL_16 = Bytes.of(".eq.s16 ").u64(0);
    private static final long UNEQUAL_16 = Bytes.of(".ne.s16 ").u64(0);
    private static final int SETP = "setp".length();

    static List<Immediate> allIn(byte[] text, int from, int to) {
        List<Immediate> found = new ArrayList<>();
        int previous = from;
        for (int at = Math.max(from, Long.BYTES); at < to; at += Long.BYTES) {
            long ends = at <= text.length - Long.BYTES ? Words.matches(Words.get(text, at), ';') : lastEnds(text, at);
            for (; ends != 0; ends &= ends - 1) {
                int end = at + Words.first(ends);
                if (end < to && (endsInLongWord(text, end) || worksOnBytes(text, previous, end))) {
                    read(text, previous, end, found);
                }
                previous = end + 1;
            }
        }
        return found;
    }

    private static long lastEnds(byte[] text, int at) {
        int last = text.length - Long.BYTES;
        return Words.matches(Words.get(text, last), ';') >>> ((at - last) * Byte.SIZE);
    }

    /** Spaces, commas and the percent sign of a register all sort before '0'. */
    private static boolean endsInLongWord(byte[] text, int end) {
        long tail = Words.get(text, end - Long.BYTES);
        return ((((tail | HIGH_BITS) - ZERO_DIGITS) & HIGH_BITS) | 0x80) == HIGH_BITS;
    }

    private static boolean worksOnBytes(byte[] text, int from, int end) {
        int start = from;
        while (start < end && text[start] <= ' ') {
            start++;
        }
        if (end - start < SETP + Long.BYTES) {
            return false;
        }
        long comparison = Words.get(text, start + SETP);
        return Words.get(text, start) == XOR_16 || comparison == EQUAL_16 || comparison == UNEQUAL_16;
    }

    private static void read(byte[] text, int from, int end, List<Immediate> found) {
        int digits = end;
        while (digits > from && Lexer.isWordByte(text[digits - 1])) {
            digits--;
        }
        boolean floating = text[digits] == '0' && ((text[digits + 1] | ' ') == 'f' || (text[digits + 1] | ' ') == 'd');
        if (digits == from || !Lexer.isDigit(text[digits]) || floating || text[digits - 1] == '.') {
            return;
        }
        int start = digits;
        while (start > from
                && digits - start < LONGEST_STATEMENT
                && text[start - 1] != '\n'
                && text[start - 1] != '{') {
            start--;
        }
        // Past white space, a label and a guard.
        while (start < digits
                && (text[start] <= ' ' || text[start] == '@' || text[endOfWord(text, start, digits) - 1] == ':')) {
            start = text[start] <= ' ' ? start + 1 : endOfWord(text, start, digits);
        }
        try {
            if (Literals.parse(new String(text, digits, end - digits, ISO_8859_1)) instanceof Operand.Int number) {
                String statement = new String(text, start, end + 1 - start, ISO_8859_1);
                found.add(new Immediate(
                        statement.substring(0, endOfWord(text, start, end) - start),
                        text[digits - 1] == '-' ? -number.value() : number.value(),
                        statement));
            }
        } catch (IllegalArgumentException _) {
            // A word in a comment or a string that only starts like a number.
        }
    }

    private static int endOfWord(byte[] text, int from, int limit) {
        int end = from;
        while (end < limit && text[end] > ' ') {
            end++;
        }
        return end;
    }
}
