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

    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int FILTER_BITS = 14;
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
        byte[] chunk = new byte[(int) Math.min(CHUNK, share.size()) + longest + Integer.BYTES];
        for (long base = share.start(); base < share.end(); base += CHUNK) {
            int count = (int) Math.min(CHUNK, share.end() - base);
            int filled = (int) Math.min(count + longest, bytes.size() - base);
            bytes.copyTo(base, chunk, filled);
            for (int at = nextCandidate(chunk, 0, count); at <= count; at = nextCandidate(chunk, at + 2, count)) {
                for (int start = Math.max(0, at - 1); start <= at && start < count; start++) {
                    match(chunk, start, filled, base, hits);
                }
            }
        }
        return hits;
    }

    private int nextCandidate(byte[] chunk, int from, int last) {
        boolean[] known = filter;
        for (int at = from; at <= last; at += 2) {
            if (known[slot((int) INT.get(chunk, at))]) {
                return at;
            }
        }
        return last + 1;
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
