package dev.kernelveil.formats.scan;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.Span;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Searches for many byte strings, each of at least four bytes, in one pass. */
final class Signatures {
    interface Visitor {
        /** Returns the offset before which no further find is wanted. */
        long visit(int signature, long start);
    }

    private record Hit(int signature, long start) {}

    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int FILTER_BITS = 15;
    private static final int SMALLEST_WINDOW = 64;
    private static final int LARGEST_WINDOW = 16 << 20;
    private static final int SHARE = 1 << 20;
    private static final int CHUNK = 1 << 15;

    private final byte[][] signatures;
    private final int longest;

    /** Knows three bytes of each signature from its first and from its second on, so odd offsets can be skipped. */
    private final boolean[] filter = new boolean[1 << FILTER_BITS];

    Signatures(List<Bytes> wanted) {
        signatures = new byte[wanted.size()][];
        int size = 0;
        for (int i = 0; i < signatures.length; i++) {
            signatures[i] = wanted.get(i).array();
            size = Math.max(size, signatures[i].length);
            filter[slot(wanted.get(i).i32(0))] = true;
            filter[slot(wanted.get(i).i32(0) >>> Byte.SIZE)] = true;
        }
        longest = size;
    }

    private static int slot(int lowThreeBytes) {
        return (lowThreeBytes * 0x3779b100) >>> (Integer.SIZE - FILTER_BITS);
    }

    /** Visits in the order of the bytes, on the calling thread. */
    void search(Bytes bytes, Visitor visitor) {
        long done = 0;
        long window = SMALLEST_WINDOW;
        while (done < bytes.size()) {
            long end = Math.min(bytes.size(), done + window);
            for (Hit hit : inWindow(bytes, new Span(done, end))) {
                if (hit.start >= done) {
                    done = Math.max(done, visitor.visit(hit.signature, hit.start));
                }
            }
            // One fatbin often directly follows another, and their insides need not even be paged in.
            window = done > end ? SMALLEST_WINDOW : Math.min(LARGEST_WINDOW, window * 2);
            done = Math.max(done, end);
        }
    }

    private List<Hit> inWindow(Bytes bytes, Span window) {
        if (window.size() <= SHARE) {
            return inShare(bytes, window);
        }
        List<Span> shares = new ArrayList<>();
        for (long at = window.start(); at < window.end(); at += SHARE) {
            shares.add(new Span(at, Math.min(window.end(), at + SHARE)));
        }
        List<Hit> hits = new ArrayList<>();
        for (List<Hit> part : Parallel.map(shares, share -> inShare(bytes, share))) {
            hits.addAll(part);
        }
        return hits;
    }

    private List<Hit> inShare(Bytes bytes, Span share) {
        List<Hit> hits = new ArrayList<>();
        byte[] chunk = new byte[(int) Math.min(CHUNK, share.size()) + longest + 2 * Long.BYTES];
        for (long base = share.start(); base < share.end(); base += CHUNK) {
            int count = (int) Math.min(CHUNK, share.end() - base);
            int filled = (int) Math.min(count + longest, bytes.size() - base);
            bytes.copyTo(base, chunk, filled);
            for (int word = nextWord(chunk, 0, count);
                    word <= count;
                    word = nextWord(chunk, word + Long.BYTES, count)) {
                for (int at = word; at < word + Long.BYTES; at += 2) {
                    if (filter[slot((int) (long) LONG.get(chunk, at))]) {
                        for (int start = Math.max(0, at - 1); start <= at && start < count; start++) {
                            match(chunk, start, filled, base, hits);
                        }
                    }
                }
            }
        }
        return hits;
    }

    /** The next eight bytes in which the filter knows something. Every byte of a file goes through this loop. */
    private int nextWord(byte[] chunk, int from, int last) {
        boolean[] known = filter;
        int at = from;
        for (long word = (long) LONG.get(chunk, at); at <= last; at += Long.BYTES) {
            long next = (long) LONG.get(chunk, at + Long.BYTES);
            if (known[slot((int) word)]
                    || known[slot((int) (word >>> 16))]
                    || known[slot((int) (word >>> 32))]
                    || known[slot((int) (word >>> 48) | (int) next << 16)]) {
                break;
            }
            word = next;
        }
        return at;
    }

    private void match(byte[] chunk, int start, int filled, long base, List<Hit> hits) {
        for (int i = 0; i < signatures.length; i++) {
            byte[] signature = signatures[i];
            int end = start + signature.length;
            if (signature[0] == chunk[start]
                    && end <= filled
                    && Arrays.equals(chunk, start, end, signature, 0, signature.length)) {
                hits.add(new Hit(i, base + start));
            }
        }
    }
}
