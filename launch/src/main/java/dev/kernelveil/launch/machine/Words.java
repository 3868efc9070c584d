package dev.kernelveil.launch.machine;

/**
 * Reads and writes memory that one core owns: shared, local, constant and parameter memory. All memory is held in int
 * arrays, because the JVM checks their bounds at the least cost and with no way round.
 */
public final class Words {
    private Words() {}

    /** With the constant offset apart, the JIT merges the checks of neighbouring accesses. It is a multiple of 4. */
    public static int load32(int[] words, int base, int offset, String space) {
        try {
            if ((base & 3) == 0) {
                return words[(base >> 2) + (offset >> 2)];
            }
        } catch (ArrayIndexOutOfBoundsException _) {
            // Reported below.
        }
        throw bad(words, base + offset, 4, space);
    }

    public static void store32(int[] words, int base, int offset, int value, String space) {
        try {
            if ((base & 3) == 0) {
                words[(base >> 2) + (offset >> 2)] = value;
                return;
            }
        } catch (ArrayIndexOutOfBoundsException _) {
            // Reported below.
        }
        throw bad(words, base + offset, 4, space);
    }

    /** The bits above {@code size} bytes are undefined. */
    public static long load(int[] words, int address, int size, String space) {
        check(words, address, size, space);
        return get(words, address >> 2, address, size);
    }

    public static void store(int[] words, int address, int size, long value, String space) {
        check(words, address, size, space);
        put(words, address >> 2, address, size, value);
    }

    private static void check(int[] words, int address, int size, String space) {
        if ((address & (size - 1)) != 0 || address < 0 || (address + size - 1) >> 2 >= words.length) {
            throw bad(words, address, size, space);
        }
    }

    static long get(int[] words, int index, int address, int size) {
        return size == Long.BYTES
                ? (words[index] & 0xffff_ffffL) | (long) words[index + 1] << 32
                : words[index] >> (address << 3);
    }

    static void put(int[] words, int index, int address, int size, long value) {
        words[index] = size < Integer.BYTES ? merged(words[index], address, size, (int) value) : (int) value;
        if (size == Long.BYTES) {
            words[index + 1] = (int) (value >> 32);
        }
    }

    static int merged(int word, int address, int size, int value) {
        int mask = ((1 << (size << 3)) - 1) << (address << 3);
        return (word & ~mask) | ((value << (address << 3)) & mask);
    }

    public static void requireAligned(long address, int size) {
        if ((address & (size - 1)) != 0) {
            throw new Fault("misaligned access of %d bytes at 0x%x".formatted(size, address));
        }
    }

    private static Fault bad(int[] words, int address, int size, String space) {
        return Region.bad(address, size, space, 4L * words.length);
    }
}
