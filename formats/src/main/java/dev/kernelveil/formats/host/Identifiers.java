package dev.kernelveil.formats.host;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;

/** Finds the runs of letters, digits, '_' and '$' among any bytes. */
public final class Identifiers {
    /** Shorter runs occur by chance in machine code and compressed data. */
    public static final int SHORTEST = 6;

    private static final int CHUNK = 1 << 16;
    private static final boolean[] PART = new boolean[256];

    static {
        for (int c = 0; c < 128; c++) {
            PART[c] = Character.isLetterOrDigit(c) || c == '_' || c == '$';
        }
    }

    public interface Visitor {
        void visit(long offset, int length, long hash);
    }

    private Identifiers() {}

    public static boolean isPart(int character) {
        return character < PART.length && PART[character];
    }

    public static boolean isWhole(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (!isPart(text.charAt(i))) {
                return false;
            }
        }
        return true;
    }

    /** The hash that {@link #scan} gives for this identifier. */
    public static long hash(String identifier) {
        long hash = 0;
        for (int i = 0; i < identifier.length(); i++) {
            hash = mix(hash, identifier.charAt(i));
        }
        return hash;
    }

    private static long mix(long hash, int character) {
        return (hash + character) * 0x9e3779b97f4a7c15L;
    }

    /** Visits each identifier of at least {@link #SHORTEST} characters. The ends of the span count as separators. */
    public static void scan(Bytes bytes, Span span, Visitor visitor) {
        byte[] chunk = new byte[(int) Math.min(CHUNK, span.size())];
        for (long start = span.start(); span.end() - start >= SHORTEST; ) {
            int count = (int) Math.min(chunk.length, span.end() - start);
            bytes.copyTo(start, chunk, count);
            int done = scanChunk(chunk, count, start, start + count == span.end(), visitor);
            if (done == 0) {
                chunk = new byte[Bytes.arraySize(Math.min(2L * chunk.length, span.end() - start))];
            }
            start += done;
        }
    }

    /** Returns how many bytes are dealt with; an identifier that may go on in the next chunk is not. */
    private static int scanChunk(byte[] chunk, int count, long base, boolean last, Visitor visitor) {
        int start = 0;
        while (start + SHORTEST <= count) {
            // Looking at the far end first lets most bytes be skipped.
            int probe = start + SHORTEST - 1;
            while (probe >= start && PART[chunk[probe] & 0xff]) {
                probe--;
            }
            if (probe >= start) {
                start = probe + 1;
                continue;
            }
            int end = start;
            long hash = 0;
            for (; end < count && PART[chunk[end] & 0xff]; end++) {
                hash = mix(hash, chunk[end]);
            }
            if (end == count && !last) {
                return start;
            }
            visitor.visit(base + start, end - start, hash);
            start = Math.min(count, end + 1);
        }
        return last ? count : start;
    }
}
