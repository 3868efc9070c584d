package dev.kernelveil.formats;

/** Declares a binary structure: each call gives the field that follows the previous one. */
public final class Layout {
    private int size;

    public Field u8() {
        return bytes(1);
    }

    public Field u16() {
        return bytes(2);
    }

    public Field u32() {
        return bytes(4);
    }

    public Field u64() {
        return bytes(8);
    }

    public Field bytes(int count) {
        size += count;
        return new Field(size - count, count);
    }

    public int size() {
        return size;
    }

    /** Rounds up to a multiple of {@code alignment}, where 0 means 1 as it does in ELF. */
    public static long alignUp(long value, long alignment) {
        return alignment <= 1 ? value : Math.ceilDiv(value, alignment) * alignment;
    }
}
