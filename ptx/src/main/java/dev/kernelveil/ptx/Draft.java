package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The editor's output. A function is written with holes for its names, since a label can be used before it is declared,
 * and the holes are filled at its end.
 */
final class Draft {
    /** Bytes that need no white space on either side. */
    private static final boolean[] SEPARATORS = new boolean[256];

    static {
        for (char c : ",;()[]{}\n".toCharArray()) {
            SEPARATORS[c] = true;
        }
    }

    /** The bytes from {@code at} to {@code labelEnd} go if the name is a dropped label. */
    private record Hole(int at, LocalNames.Spelling name, int labelEnd) {}

    private static final class Buffer {
        private static final int SHORT = 2 * Long.BYTES;

        byte[] bytes;
        int size;

        Buffer(int capacity) {
            bytes = new byte[capacity + SHORT];
        }

        void add(char c) {
            reserve(1);
            bytes[size++] = (byte) c;
        }

        void add(byte[] source, int from, int to) {
            int length = to - from;
            reserve(length);
            if (length <= SHORT && from <= source.length - SHORT) {
                // Copying too much is faster than a call, and the excess is overwritten.
                Words.set(bytes, size, Words.get(source, from));
                Words.set(bytes, size + Long.BYTES, Words.get(source, from + Long.BYTES));
            } else {
                System.arraycopy(source, from, bytes, size, length);
            }
            size += length;
        }

        private void reserve(int length) {
            if (bytes.length - size - SHORT < length) {
                bytes = Arrays.copyOf(bytes, Math.toIntExact((size + (long) length) * 3 / 2 + SHORT));
            }
        }
    }

    private final byte[] text;
    private final boolean compact;
    private final Buffer pending = new Buffer(1 << 12);
    private final Buffer finished;
    private final List<Hole> holes = new ArrayList<>();
    private int copiedTo;
    private boolean separated = true;

    /** @param compact whether to lay the tokens out afresh, or to keep what stands between them */
    Draft(byte[] text, boolean compact) {
        this.text = text;
        this.compact = compact;
        finished = new Buffer(text.length);
    }

    void token(int from, int to) {
        gap(from);
        pending.add(text, from, to);
        copiedTo = to;
        separated = SEPARATORS[text[from] & 0xff];
    }

    void name(int from, int to, LocalNames.Spelling name) {
        gap(from);
        // In "bra%done" only the percent sign parts the two words.
        if (text[from] == '%' && from == copiedTo && !separated && Lexer.isWordByte(text[from - 1])) {
            pending.add(' ');
        }
        holes.add(new Hole(pending.size, name, pending.size));
        copiedTo = to;
        separated = false;
    }

    /** Ends the line of the label last written, and lets it go with the label. */
    void endLabel() {
        endLine();
        Hole label = holes.removeLast();
        holes.add(new Hole(label.at, label.name, pending.size));
    }

    void replace(int from, int to, byte[] replacement) {
        gap(from);
        pending.add(replacement, 0, replacement.length);
        copiedTo = to;
        separated = true;
    }

    void endLine() {
        if (compact) {
            pending.add('\n');
            separated = true;
        }
    }

    /** Call once the names written so far are settled. */
    void fillHoles() {
        int at = 0;
        for (Hole hole : holes) {
            finished.add(pending.bytes, at, hole.at);
            if (hole.name.dropped()) {
                at = hole.labelEnd;
            } else {
                byte[] name = hole.name.newName();
                finished.add(name, 0, name.length);
                at = hole.at;
            }
        }
        finished.add(pending.bytes, at, pending.size);
        holes.clear();
        pending.size = 0;
    }

    byte[] finish(String lastLines) {
        finished.add(lastLines.getBytes(US_ASCII), 0, lastLines.length());
        if (!compact) {
            finished.add(text, copiedTo, text.length);
        } else if (text[text.length - 1] == 0) {
            // The driver takes PTX as a C string.
            finished.add('\0');
        }
        return Arrays.copyOf(finished.bytes, finished.size);
    }

    private void gap(int nextToken) {
        if (nextToken == copiedTo) {
            return;
        }
        if (!compact) {
            pending.add(text, copiedTo, nextToken);
        } else if (!separated && !SEPARATORS[text[nextToken] & 0xff]) {
            pending.add(' ');
        }
    }
}
