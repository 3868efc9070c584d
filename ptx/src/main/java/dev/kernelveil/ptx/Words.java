package dev.kernelveil.ptx;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Eight bytes of text at a time, first byte lowest, for the few loops that see every byte. */
final class Words {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long ONES = 0x0101010101010101L;
    private static final long LOW_BITS = 0x7f7f7f7f7f7f7f7fL;

    private Words() {}

    static long get(byte[] bytes, int at) {
        return (long) LONGS.get(bytes, at);
    }

    static void set(byte[] bytes, int at, long word) {
        LONGS.set(bytes, at, word);
    }

    /** The top bit of each byte of {@code word} that equals {@code wanted}. */
    static long matches(long word, char wanted) {
        long difference = word ^ (ONES * wanted);
        return ~(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS);
    }

    /** How many bytes matched. The JVM's first compiler has no instruction for counting bits. */
    static int count(long matches) {
        return (int) (((matches >>> 7) * ONES) >>> 56);
    }

    /** The index of the first byte that matched. */
    static int first(long matches) {
        return count((matches - 1) & ~matches & ~LOW_BITS);
    }
}
