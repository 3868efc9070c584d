package dev.kernelveil.launch.machine;

/**
 * Reads and writes memory that one core owns: shared, local, constant and parameter memory. All memory is held in int
 * arrays, because the JVM checks their bounds at the least cost and with no way round.
 */
public final class Words {
    private Words() {}

    /** Takes a quarter of the address. Only its low 30 bits count, as addresses wrap. */
    public static int loadWord(int[] words, String space, int index) {
        try {
            return words[index];
        } catch (ArrayIndexOutOfBoundsException _) {
            return (int) load(words, space, index * Integer.BYTES, Integer.BYTES);
        }
    }

    public static void storeWord(int[] words, String space, int index, int value) {
        try {
            words[index] = value;
        } catch (ArrayIndexOutOfBoundsException _) {
            store(words, space, index * Integer.BYTES, Integer.BYTES, value);
        }
    }

    /** From a copy of memory that cannot change. */
    public static int loadByte(byte[] bytes, String space, int address) {
        try {
            return bytes[address];
        } catch (ArrayIndexOutOfBoundsException _) {
            throw Region.bad(address, 1, space, bytes.length);
        }
    }

    /** The bits above {@code size} bytes are undefined. */
    public static long load(int[] words, String space, int address, int size) {
        try {
            if ((address & (size - 1)) == 0) {
                return get(words, address >> 2, address, size);
            }
        } catch (ArrayIndexOutOfBoundsException _) {
            // Reported below.
        }
        throw Region.bad(address, size, space, 4L * words.length);
    }

    public static void store(int[] words, String space, int address, int size, long value) {
        try {
            if ((address & (size - 1)) == 0) {
                put(words, address >> 2, address, size, value);
                return;
            }
        } catch (ArrayIndexOutOfBoundsException _) {
            // Reported below.
        }
        throw Region.bad(address, size, space, 4L * words.length);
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
}
