package dev.kernelveil.opencl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.kernelveil.formats.Bytes;
import java.util.Arrays;
import java.util.function.UnaryOperator;

/** Writes a file's tokens without comments or layout. */
final class Printer {
    /** A compiler's message quotes the whole line. */
    private static final int LINE_LENGTH = 160;

    private final SourceFile file;
    private final Tokens tokens;
    private final UnaryOperator<String> newName;
    private final byte[][] spellings;

    /** Where {@code __LINE__} counts, every token stays on its line. */
    private final boolean keepsLines;

    private byte[] out;
    private int size;
    private int lineStart;
    private int line = 1;

    Printer(SourceFile file, UnaryOperator<String> newName) {
        this.file = file;
        this.newName = newName;
        tokens = file.tokens;
        spellings = new byte[tokens.names.length][];
        keepsLines = keepsLines(tokens);
        out = new byte[tokens.text.length + 64];
    }

    static boolean keepsLines(Tokens tokens) {
        return Arrays.stream(tokens.names).anyMatch(name -> name.tellsLine);
    }

    /** Is told where in the result each token stands. */
    interface Places {
        void note(int token, int start, int end);
    }

    Bytes print(Places places) {
        for (int token = 0; token < tokens.count; token++) {
            int code = tokens.codes[token];
            if (code == Tokens.END) {
                breakLine();
                continue;
            }
            separate(token);
            int start = size;
            if (code >= Tokens.FIRST_WORD && SourceSet.mayRename(file, token)) {
                byte[] spelling = spellings[code - Tokens.FIRST_WORD];
                if (spelling == null) {
                    spelling = newName.apply(tokens.name(token).text).getBytes(ISO_8859_1);
                    spellings[code - Tokens.FIRST_WORD] = spelling;
                }
                write(spelling, 0, spelling.length);
            } else {
                write(tokens.text, tokens.starts[token], tokens.ends[token] - tokens.starts[token]);
            }
            places.note(token, start, size);
        }
        // An empty string would tell the driver to look for a NUL.
        if (size > lineStart || size == 0) {
            breakLine();
        }
        return Bytes.of(out).slice(0, size);
    }

    private void separate(int token) {
        int code = tokens.codes[token];
        int before = tokens.code(token - 1);
        boolean isInside = tokens.isInDirective(token) && code != Tokens.DIRECTIVE;
        // An unclosed quote reaches to the end of its line. A # would become a directive at the start of one.
        boolean mustBreak =
                code == Tokens.DIRECTIVE || (before == Tokens.TEXT && !isInside && code != '#' && startsLine(token));
        if (mustBreak && size > lineStart) {
            breakLine();
        } else if (before != Tokens.END && tokens.isSpaced(token) && needsSpace(token)) {
            write(' ');
        } else if (!isInside && !keepsLines && size - lineStart > LINE_LENGTH && mayBreak(token)) {
            breakLine();
        }
        while (keepsLines && line < tokens.lines.line(tokens.starts[token])) {
            if (isInside || !tokens.isSpaced(token) || code == '#') {
                write('\\');
            }
            breakLine();
        }
    }

    private boolean startsLine(int token) {
        return tokens.isSpaced(token)
                && tokens.lines.line(tokens.starts[token]) > tokens.lines.line(tokens.ends[token - 1] - 1);
    }

    private boolean mayBreak(int token) {
        int before = tokens.code(token - 1);
        return (before == ';' || before == ',') && tokens.codes[token] != '#' && !tokens.has(token, Tokens.VERBATIM);
    }

    private boolean needsSpace(int token) {
        int code = tokens.codes[token];
        int before = tokens.codes[token - 1];
        boolean isQuoted = tokens.has(token, Tokens.VERBATIM) && tokens.has(token - 1, Tokens.VERBATIM);
        boolean followsName = before == Tokens.TEXT || tokens.code(token - 3) == Tokens.DIRECTIVE;
        return before != Tokens.DIRECTIVE && (isQuoted || followsName || code == Tokens.TEXT || joins(before, code));
    }

    private static boolean joins(int first, int second) {
        if (isSeparator(first) || isSeparator(second)) {
            return false;
        }
        boolean isSuffix = first == Tokens.NUMBER
                && (second == '.'
                        || second == '+'
                        || second == '-'
                        || second == Tokens.OPERATOR
                        || second == Tokens.ARROW);
        return isSuffix
                || (first >= Tokens.NUMBER) == (second >= Tokens.NUMBER)
                || (first == '.' && second == Tokens.NUMBER);
    }

    private static boolean isSeparator(int code) {
        return code == '('
                || code == ')'
                || code == ','
                || code == ';'
                || code == '['
                || code == ']'
                || code == '{'
                || code == '}';
    }

    private void breakLine() {
        write('\n');
        lineStart = size;
        line++;
    }

    private void write(char character) {
        reserve(1);
        out[size++] = (byte) character;
    }

    private void write(byte[] bytes, int from, int length) {
        reserve(length);
        System.arraycopy(bytes, from, out, size, length);
        size += length;
    }

    private void reserve(int more) {
        if (size + more > out.length) {
            out = Arrays.copyOf(out, Bytes.arraySize(2L * (size + more)));
        }
    }
}
