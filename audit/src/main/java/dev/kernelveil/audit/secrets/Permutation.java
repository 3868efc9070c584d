package dev.kernelveil.audit.secrets;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import java.util.Arrays;
import java.util.BitSet;

/** Recognises a table that holds each number below its length once, in an order that no simple formula gives. */
public final class Permutation {
    private static final int FEWEST = 16;
    private static final int MOST = 4096;

    private Permutation() {}

    /** The number of its entries, or 0 if this is no such table. */
    public static int scrambledEntries(Bytes table) {
        for (int width = 1; width <= Integer.BYTES; width *= 2) {
            long size = table.size() / width;
            if (table.size() % width == 0 && size >= FEWEST && size <= MOST) {
                int[] entries = entries(table, width, (int) size);
                if (entries.length > 0 && !hasFewSteps(entries) && !movesBits(entries)) {
                    return entries.length;
                }
            }
        }
        return 0;
    }

    /** Counted from 0, though the table may count from 1; none if it is no permutation. */
    private static int[] entries(Bytes table, int width, int size) {
        Field element = new Field(0, width);
        BitSet seen = new BitSet();
        int[] entries = new int[size];
        for (int i = 0; i < size; i++) {
            long entry = table.get((long) i * width, element);
            if (entry > size || seen.get((int) entry)) {
                return new int[0];
            }
            seen.set((int) entry);
            entries[i] = (int) entry;
        }
        if (seen.get(0) && seen.get(size)) {
            return new int[0];
        }
        return seen.get(0)
                ? entries
                : Arrays.stream(entries).map(entry -> entry - 1).toArray();
    }

    /** Transposes, rotations and zigzag scans take the same few steps again and again; chance takes 63% of all. */
    private static boolean hasFewSteps(int[] entries) {
        BitSet steps = new BitSet();
        for (int i = 1; i < entries.length; i++) {
            steps.set(Math.floorMod(entries[i] - entries[i - 1], entries.length));
        }
        return steps.cardinality() < entries.length * (entries.length < 64 ? 0.4 : 0.5);
    }

    /** Bit reversal, Gray codes and swizzles are all linear in the bits of the index. */
    private static boolean movesBits(int[] entries) {
        for (int i = 1; i < entries.length; i++) {
            int lowest = Integer.lowestOneBit(i);
            if (entries[i] != (entries[lowest] ^ entries[i - lowest] ^ entries[0])) {
                return false;
            }
        }
        return true;
    }
}
