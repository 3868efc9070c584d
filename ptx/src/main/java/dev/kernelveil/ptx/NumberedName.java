package dev.kernelveil.ptx;

/** Splits a name as ptxas does to find it in a set such as {@code %r<10>}: all its last digits are the number. */
final class NumberedName {
    /** Bounds the names that the sets of one module are spelled out into, since a few bytes can ask for billions. */
    static final int MAX_EXPANDED_BYTES = 1 << 20;

    private NumberedName() {}

    static int stemEnd(byte[] text, int from, int to) {
        int at = to;
        while (at > from && Lexer.isDigit(text[at - 1])) {
            at--;
        }
        return at;
    }

    /** A number too large for any set comes back as {@link Integer#MAX_VALUE}. */
    static int number(byte[] text, int stemEnd, int to) {
        long number = 0;
        for (int at = stemEnd; at < to; at++) {
            number = Math.min(number * 10 + (text[at] - '0'), Integer.MAX_VALUE);
        }
        return (int) number;
    }
}
