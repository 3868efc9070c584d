package dev.kernelveil.audit.secrets;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import java.util.BitSet;

/** Tells bytes that look drawn at random from masks, counters, coefficients and text. */
public final class Randomness {
    private Randomness() {}

    /** For eight bytes or more. */
    public static boolean looksRandom(Bytes bytes) {
        int size = (int) bytes.size();
        BitSet values = new BitSet();
        BitSet steps = new BitSet();
        int ones = 0;
        int blank = 0;
        for (int i = 0; i < size; i++) {
            int value = bytes.u8(i);
            values.set(value);
            steps.set((value - bytes.u8((i + size - 1) % size)) & 0xff);
            ones += Integer.bitCount(value);
            blank += value == 0 || value == 0xff ? 1 : 0;
        }
        double distinctByChance = 256 * (1 - Math.pow(255.0 / 256, size));
        // Four standard deviations of the number of one bits.
        return Math.abs(ones - 4 * size) <= 4 * Math.sqrt(2.0 * size)
                && blank <= 1 + size / 16
                && values.cardinality() >= 0.8 * distinctByChance
                && steps.cardinality() >= 0.75 * distinctByChance
                && !looksLikeFloats(bytes, Float.BYTES)
                && !looksLikeFloats(bytes, Double.BYTES)
                && !looksLikeFloats(bytes, Short.BYTES)
                && !isPackedScale(bytes)
                && !isSorted(bytes, Short.BYTES)
                && !isSorted(bytes, Integer.BYTES);
    }

    /** Numbers of everyday size all have nearly the same top byte, apart from the sign. */
    private static boolean looksLikeFloats(Bytes bytes, int width) {
        if (bytes.size() % width != 0 || bytes.size() < (width == Short.BYTES ? 16 : width)) {
            return false;
        }
        int lowest = width == Double.BYTES ? 0x3b : 0x2c;
        int highest = width == Double.BYTES ? 0x42 : 0x4c;
        for (long at = width - 1L; at < bytes.size(); at += width) {
            int top = bytes.u8(at) & 0x7f;
            if (top != 0 && (top < lowest || top > highest)) {
                return false;
            }
        }
        return true;
    }

    /** The levels of a quantiser: signed bytes that rise within each word, in whatever order the words come. */
    private static boolean isPackedScale(Bytes bytes) {
        for (long at = 1; at < bytes.size(); at++) {
            if (at % Integer.BYTES != 0 && (byte) bytes.u8(at) <= (byte) bytes.u8(at - 1)) {
                return false;
            }
        }
        return true;
    }

    /** Whether these are the bits of a float from about 0.002 to 500. */
    static boolean isEverydayFloat(int word) {
        int top = word >>> 24 & 0x7f;
        return top >= 0x3b && top <= 0x43;
    }

    private static boolean isSorted(Bytes bytes, int width) {
        Field element = new Field(0, width);
        int rises = 0;
        int pairs = 0;
        for (long at = width; bytes.has(at, width); at += width, pairs++) {
            rises += bytes.get(at, element) > bytes.get(at - width, element) ? 1 : 0;
        }
        return pairs >= 7 && (rises == 0 || rises == pairs);
    }

    /** Printable ASCII with little repetition. */
    public static boolean looksLikePassword(String text) {
        return text.chars().allMatch(character -> character >= ' ' && character <= '~')
                && text.chars().distinct().count() >= Math.min(12, 2 + text.length() / 2);
    }

    public static boolean looksRandom(int word) {
        int nibbles = 0;
        for (int shift = 0; shift < Integer.SIZE; shift += 4) {
            nibbles |= 1 << (word >>> shift & 0xf);
        }
        int top = word >>> 24;
        return top != 0
                && top != 0xff
                && (word & 0xfff) != 0
                && (word & 0xfff) != 0xfff
                && Integer.bitCount(nibbles) >= 5
                && Integer.bitCount(word ^ word >> 1) >= 9;
    }
}
