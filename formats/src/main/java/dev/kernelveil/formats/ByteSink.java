package dev.kernelveil.formats;

import java.util.Arrays;

/** Bytes that grow at the end. */
public final class ByteSink {
    private byte[] array;
    private int size;

    public ByteSink() {
        this(256);
    }

    public ByteSink(long expectedSize) {
        array = new byte[Bytes.arraySize(expectedSize)];
    }

    public int size() {
        return size;
    }

    /** Appends zeros and returns a view of them, which can be written to until the next append. */
    public Bytes grow(long count) {
        int needed = Bytes.arraySize(size + count);
        if (needed > array.length) {
            array = Arrays.copyOf(array, Math.clamp(2L * array.length, needed, (int) Bytes.ARRAY_LIMIT));
        }
        Bytes added = Bytes.of(array).slice(size, count);
        size = needed;
        return added;
    }

    public ByteSink add(Bytes bytes) {
        grow(bytes.size()).put(0, bytes);
        return this;
    }

    /** Appends the string and a NUL, and returns where it starts. */
    public int addString(String text) {
        int start = size;
        grow(text.length() + 1L).put(0, Bytes.of(text));
        return start;
    }

    public ByteSink align(long alignment) {
        grow(Layout.alignUp(size, alignment) - size);
        return this;
    }

    public Bytes bytes() {
        return Bytes.of(array).slice(0, size);
    }
}
