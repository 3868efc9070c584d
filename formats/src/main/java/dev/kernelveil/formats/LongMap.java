package dev.kernelveil.formats;

/** A hash map of longs without boxing, for the millions of addresses and hashes that a large library has. */
public final class LongMap {
    /** What {@link #get} returns for a key that is not there. It cannot be stored. */
    public static final long ABSENT = -1;

    public interface Visitor {
        void visit(long key, long value);
    }

    /** Pairs of a key and its value plus one, so that a fresh array is an empty table. */
    private long[] pairs = new long[64];

    private int size;

    private int find(long key) {
        int mask = pairs.length - 2;
        int at = (int) ((key * 0x9e3779b97f4a7c15L) >>> 32) & mask;
        while (pairs[at + 1] != 0 && pairs[at] != key) {
            at = (at + 2) & mask;
        }
        return at;
    }

    public long get(long key) {
        return pairs[find(key) + 1] - 1;
    }

    public boolean contains(long key) {
        return get(key) != ABSENT;
    }

    public void put(long key, long value) {
        int at = find(key);
        boolean added = pairs[at + 1] == 0;
        pairs[at] = key;
        pairs[at + 1] = value + 1;
        if (added && ++size > pairs.length / 4) {
            grow();
        }
    }

    public void putIfAbsent(long key, long value) {
        if (!contains(key)) {
            put(key, value);
        }
    }

    private void grow() {
        long[] old = pairs;
        pairs = new long[old.length * 2];
        for (int i = 0; i < old.length; i += 2) {
            if (old[i + 1] != 0) {
                int at = find(old[i]);
                pairs[at] = old[i];
                pairs[at + 1] = old[i + 1];
            }
        }
    }

    public void forEach(Visitor visitor) {
        for (int i = 0; i < pairs.length; i += 2) {
            if (pairs[i + 1] != 0) {
                visitor.visit(pairs[i], pairs[i + 1] - 1);
            }
        }
    }
}
