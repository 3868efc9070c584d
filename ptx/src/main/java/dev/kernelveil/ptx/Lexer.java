package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.BadInputException;

/**
 * A cursor over the tokens of PTX text. It allocates nothing for a token: a token is a kind and a range of bytes. The
 * kind of a one-character punctuation mark is that character.
 */
final class Lexer {
    static final int END = 0;
    /** An identifier or an opcode. */
    static final int NAME = 1;
    /** A directive, type or modifier, such as {@code .shared::cta}. */
    static final int DOT_WORD = 2;

    static final int NUMBER = 3;
    static final int STRING = 4;
    /** An operator of two characters. */
    static final int OPERATOR = 5;
    /** {@code @@DWARF} or {@code #line}: debug data that runs to the end of its line. */
    static final int DEBUG_LINE = 6;

    /** Deeper nesting is refused, so that code which recurses over the IR cannot overflow its stack. */
    static final int MAX_DEPTH = 200;

    private static final boolean[] WORD_BYTES = new boolean[256];
    private static final int LONGEST_QUOTE = 60;

    static {
        for (int c = 0; c < 128; c++) {
            WORD_BYTES[c] = Character.isLetterOrDigit(c) || c == '_' || c == '$';
        }
    }

    /** A token to come back to. */
    record Mark(int start, int line, int previousEnd, int previousLine) {}

    private final byte[] text;
    private final int limit;
    private int kind;
    private int start;
    private int end;
    private int line = 1;
    private int previousEnd;
    private int previousLine;

    Lexer(byte[] text) {
        this.text = text;
        int last = text.length;
        while (last > 0 && (text[last - 1] == 0 || text[last - 1] == '\n')) {
            last--;
        }
        limit = last;
        boolean byteOrderMark =
                limit >= 3 && text[0] == (byte) 0xef && text[1] == (byte) 0xbb && text[2] == (byte) 0xbf;
        end = byteOrderMark ? 3 : 0;
        advance();
    }

    static boolean isWordByte(byte b) {
        return WORD_BYTES[b & 0xff];
    }

    static boolean isDigit(int b) {
        return b >= '0' && b <= '9';
    }

    int kind() {
        return kind;
    }

    int start() {
        return start;
    }

    int end() {
        return end;
    }

    int line() {
        return line;
    }

    int previousEnd() {
        return previousEnd;
    }

    /** A directive or type. Only a modifier can start with a digit. */
    boolean isKeyword() {
        return kind == DOT_WORD && !isDigit(text[start + 1]);
    }

    boolean startsLine() {
        return line != previousLine;
    }

    String text() {
        return new String(text, start, end - start, UTF_8);
    }

    boolean is(String word) {
        return end - start == word.length() && startsWith(word);
    }

    boolean startsWith(String prefix) {
        return end - start >= prefix.length() && holds(start, prefix);
    }

    Mark mark() {
        return new Mark(start, line, previousEnd, previousLine);
    }

    void reset(Mark mark) {
        end = mark.start;
        line = mark.line;
        advance();
        previousEnd = mark.previousEnd;
        previousLine = mark.previousLine;
    }

    String take() {
        String taken = text();
        advance();
        return taken;
    }

    String take(int expected, String description) {
        if (kind != expected) {
            throw expected(description);
        }
        return take();
    }

    boolean accept(int wanted) {
        if (kind != wanted) {
            return false;
        }
        advance();
        return true;
    }

    void expect(char mark) {
        if (!accept(mark)) {
            throw expected("'" + mark + "'");
        }
    }

    void advance() {
        previousEnd = end;
        previousLine = line;
        int at = end;
        while (at < limit) {
            byte b = text[at];
            if (b == ' ' || b == '\t') {
                at++;
            } else if (b == '\n') {
                line++;
                at++;
            } else if (b == ',' || b == ';') {
                token(b, at, at + 1);
                return;
            } else if (b == '%' || isWordByte(b)) {
                word(b, at);
                return;
            } else if (b == '.') {
                dotted(at);
                return;
            } else {
                int next = skipRareBlank(at);
                if (next == at) {
                    punctuation(b, at);
                    return;
                }
                at = next;
            }
        }
        token(END, limit, limit);
    }

    /** Moves past the block that opens at this token, much faster than token by token. */
    void skipBlock() {
        int depth = 0;
        int at = start;
        while ((at = nextBlockByte(at)) < limit) {
            byte b = text[at];
            if (b == '{') {
                depth++;
            } else if (b == '}' && --depth == 0) {
                end = at + 1;
                advance();
                return;
            } else if (b == '\n') {
                line++;
            }
            at = b == '"' ? stringEnd(at) : Math.max(at + 1, skipRareBlank(at));
        }
        throw error("this '{' is never closed");
    }

    BadInputException expected(String description) {
        return error("expected " + description + ", found " + (kind == END ? "the end of the text" : quote(text())));
    }

    BadInputException error(String cause) {
        return errorAt(start, cause);
    }

    BadInputException errorAt(int offset, String cause) {
        return new BadInputException(place(offset) + ": " + cause);
    }

    String place(int offset) {
        int lines = 1;
        int lineStart = 0;
        for (int at = 0; at < offset; at++) {
            if (text[at] == '\n') {
                lines++;
                lineStart = at + 1;
            }
        }
        return "line " + lines + ", column " + (offset - lineStart + 1);
    }

    /** A token as a message shows it: short, and harmless on a terminal. */
    static String quote(String token) {
        String shown = token.length() > LONGEST_QUOTE ? token.substring(0, LONGEST_QUOTE) + "..." : token;
        return "'" + shown.replaceAll("[^ -~]", "?") + "'";
    }

    private void token(int newKind, int from, int to) {
        kind = newKind;
        start = from;
        end = to;
    }

    private void word(byte first, int from) {
        int to = wordEnd(from + 1);
        if (isDigit(first)) {
            token(NUMBER, from, Math.max(to, decimalEnd(from)));
        } else {
            token(first == '%' && to == from + 1 ? '%' : NAME, from, to);
        }
    }

    private void dotted(int from) {
        int to = wordEnd(from + 1);
        if (to == from + 1) {
            throw errorAt(from, "a '.' stands alone");
        }
        // ".5" is a number, but the ".2d" of "tex.2d" is not.
        if (isDigit(text[from + 1]) && (from == 0 || !isWordByte(text[from - 1])) && decimalEnd(from) >= to) {
            token(NUMBER, from, decimalEnd(from));
            return;
        }
        while (byteAt(to) == ':' && byteAt(to + 1) == ':') {
            to = wordEnd(to + 2);
        }
        token(DOT_WORD, from, to);
    }

    private void punctuation(byte b, int at) {
        switch (b) {
            case '[', ']', '{', '}', '(', ')', '+', '-', ':', '*', '/', '~', '^', '?' -> token(b, at, at + 1);
            case '<', '>', '=', '!', '&', '|' -> {
                byte next = byteAt(at + 1);
                boolean pair = (next == b && b != '!') || (next == '=' && b != '&' && b != '|');
                token(pair ? OPERATOR : b, at, at + (pair ? 2 : 1));
            }
            case '"' -> token(STRING, at, stringEnd(at));
            case '@' -> {
                boolean dwarf = byteAt(at + 1) == '@';
                token(dwarf ? DEBUG_LINE : b, at, dwarf ? wordEnd(at + 2) : at + 1);
            }
            case '#' -> {
                if (!holds(at, "#line") && !(byteAt(at + 1) == ' ' && isDigit(byteAt(at + 2)))) {
                    throw errorAt(at, "this PTX has to go through the C preprocessor first");
                }
                token(DEBUG_LINE, at, wordEnd(at + 1));
            }
            default -> throw errorAt(at, "byte 0x%02x cannot stand in PTX".formatted(b));
        }
    }

    private int wordEnd(int from) {
        int at = from;
        while (at < limit && isWordByte(text[at])) {
            at++;
        }
        return at;
    }

    private int decimalEnd(int from) {
        int at = digitsEnd(from);
        if (byteAt(at) == '.'
                && (isDigit(byteAt(at + 1)) || !isWordByte(byteAt(at + 1)) || exponentEnd(at + 1) > at + 1)) {
            at = digitsEnd(at + 1);
        }
        return exponentEnd(at);
    }

    private int exponentEnd(int from) {
        if (byteAt(from) != 'e' && byteAt(from) != 'E') {
            return from;
        }
        int digits = byteAt(from + 1) == '+' || byteAt(from + 1) == '-' ? from + 2 : from + 1;
        return isDigit(byteAt(digits)) ? digitsEnd(digits) : from;
    }

    private int digitsEnd(int from) {
        int at = from;
        while (isDigit(byteAt(at))) {
            at++;
        }
        return at;
    }

    /** ptxas knows no escapes: a Windows path may end in a backslash. */
    private int stringEnd(int from) {
        for (int at = from + 1; at < limit && text[at] != '\n'; at++) {
            if (text[at] == '"') {
                return at + 1;
            }
        }
        throw errorAt(from, "this string is never closed");
    }

    /** The end of the comment or uncommon white space at {@code from}; {@code from} itself where there is none. */
    private int skipRareBlank(int from) {
        byte b = text[from];
        if (b != '/') {
            return b == '\r' || b == '\f' || b == 0x0b ? from + 1 : from;
        }
        int at = from + 2;
        if (byteAt(from + 1) == '/') {
            while (at < limit && text[at] != '\n') {
                at++;
            }
            return at;
        }
        if (byteAt(from + 1) != '*') {
            return from;
        }
        for (; at < limit; at++) {
            if (text[at] == '\n') {
                line++;
            } else if (text[at] == '*' && byteAt(at + 1) == '/') {
                return at + 2;
            }
        }
        throw errorAt(from, "this comment is never closed");
    }

    /** Passes, counting lines, bytes that cannot open or close a block, a comment or a string. */
    private int nextBlockByte(int from) {
        int at = from;
        for (; at <= limit - Long.BYTES; at += Long.BYTES) {
            long word = Words.get(text, at);
            long breaks = Words.matches(word, '\n');
            long stops = Words.matches(word, '{')
                    | Words.matches(word, '}')
                    | Words.matches(word, '/')
                    | Words.matches(word, '"');
            if (stops != 0) {
                line += Words.count(breaks & (Long.lowestOneBit(stops) - 1));
                return at + Words.first(stops);
            }
            line += Words.count(breaks);
        }
        return at;
    }

    private byte byteAt(int at) {
        return at < limit ? text[at] : 0;
    }

    private boolean holds(int at, String word) {
        for (int i = 0; i < word.length(); i++) {
            if (byteAt(at + i) != word.charAt(i)) {
                return false;
            }
        }
        return true;
    }
}
