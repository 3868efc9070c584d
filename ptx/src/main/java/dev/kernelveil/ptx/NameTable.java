package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A hash map whose keys are ranges of bytes, so that looking a token up needs no String. */
final class NameTable<T> {
    private static final long MIX = 0x9e3779b97f4a7c15L;

    @SuppressWarnings("ArrayRecordComponent") // Entries are never compared.
    private record Entry<T>(int hash, byte[] bytes, int from, int to, T value) {}

    private @Nullable Entry<T>[] slots = newSlots(16);
    private int size;

    boolean isEmpty() {
        return size == 0;
    }

    @Nullable
    T get(String name) {
        return get(name.getBytes(US_ASCII), 0, name.length());
    }

    @Nullable
    T get(byte[] bytes, int from, int to) {
        Entry<T> entry = slots[slotOf(hash(bytes, from, to), bytes, from, to)];
        return entry == null ? null : entry.value;
    }

    void put(String name, T value) {
        put(name.getBytes(US_ASCII), 0, name.length(), value);
    }

    /** The table keeps a reference to {@code bytes}, not a copy. */
    void put(byte[] bytes, int from, int to, T value) {
        int hash = hash(bytes, from, to);
        int slot = slotOf(hash, bytes, from, to);
        if (slots[slot] == null) {
            size++;
        }
        slots[slot] = new Entry<>(hash, bytes, from, to, value);
        if (size * 2 > slots.length) {
            grow();
        }
    }

    private int slotOf(int hash, byte[] bytes, int from, int to) {
        int mask = slots.length - 1;
        for (int slot = hash & mask; ; slot = (slot + 1) & mask) {
            Entry<T> entry = slots[slot];
            if (entry == null
                    || (entry.hash == hash && Arrays.equals(entry.bytes, entry.from, entry.to, bytes, from, to))) {
                return slot;
            }
        }
    }

    private void grow() {
        @Nullable Entry<T>[] old = slots;
        slots = newSlots(old.length * 4);
        for (Entry<T> entry : old) {
            if (entry != null) {
                slots[slotOf(entry.hash, entry.bytes, entry.from, entry.to)] = entry;
            }
        }
    }

    private static int hash(byte[] bytes, int from, int to) {
        long hash = (long) to - from;
        int at = from;
        for (; at <= to - Long.BYTES; at += Long.BYTES) {
            hash = Long.rotateLeft((hash ^ Words.get(bytes, at)) * MIX, 29);
        }
        long tail = 0;
        for (; at < to; at++) {
            tail = (tail << Byte.SIZE) | bytes[at];
        }
        hash = (hash ^ tail) * MIX;
        return (int) (((hash ^ (hash >>> 32)) * MIX) >>> 32);
    }

    @SuppressWarnings("unchecked")
    private static <T> @Nullable Entry<T>[] newSlots(int count) {
        return (Entry<T>[]) new Entry<?>[count];
    }
}
