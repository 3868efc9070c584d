package dev.kernelveil.launch.machine;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.text.Display;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** One buffer, variable or allocation, or all of one state space, at its generic address. */
@SuppressWarnings("ArrayRecordComponent") // The words are the memory itself.
public record Region(String name, long base, long size, int[] words, boolean writable) {
    private static final VarHandle WORD = MethodHandles.arrayElementVarHandle(int[].class);

    public static Region of(String name, long base, long size, boolean writable) {
        return new Region(name, base, size, new int[Math.ceilDiv(Bytes.arraySize(size), 4)], writable);
    }

    static Region over(String name, long base, int[] words) {
        return new Region(name, base, 4L * words.length, words, true);
    }

    /** The bits above {@code count} bytes are undefined. */
    public long load(long offset, int count) {
        check(offset, count);
        return Words.get(words, (int) (offset >> 2), (int) offset, count);
    }

    public void store(long offset, int count, long value) {
        check(offset, count);
        if (!writable) {
            throw new Fault("write to " + name + ", which is read-only");
        }
        int index = (int) (offset >> 2);
        if (count >= Integer.BYTES) {
            Words.put(words, index, (int) offset, count, value);
            return;
        }
        // Another core may be writing the other bytes of this word.
        int old;
        do {
            old = words[index];
        } while (!WORD.compareAndSet(words, index, old, Words.merged(old, (int) offset, count, (int) value)));
    }

    private void check(long offset, int count) {
        if ((offset & (count - 1)) != 0 || offset < 0 || offset > size - count) {
            throw bad(offset, count, name, size);
        }
    }

    static Fault bad(long offset, int count, String name, long size) {
        return new Fault((offset < 0 || offset > size - count ? "out-of-bounds" : "misaligned") + " access of "
                + Display.count(count, "byte") + " at offset " + offset + " of " + name + ", which has " + size
                + " bytes");
    }

    public Bytes read(long offset, long count) {
        byte[] bytes = new byte[Bytes.arraySize(count)];
        int whole = offset % 4 == 0 && offset >= 0 && offset + count <= size ? bytes.length / 4 : 0;
        if (whole > 0) {
            ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().put(words, (int) (offset / 4), whole);
        }
        for (int i = 4 * whole; i < bytes.length; i++) {
            bytes[i] = (byte) load(offset + i, 1);
        }
        return Bytes.of(bytes);
    }

    /** Writes as the host does, which may change constant memory too. */
    public void write(long offset, Bytes bytes) {
        int whole = offset % 4 == 0 && offset >= 0 && offset + bytes.size() <= size ? (int) (bytes.size() / 4) : 0;
        if (whole > 0) {
            bytes.buffer().order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().get(words, (int) (offset / 4), whole);
        }
        for (long i = 4L * whole; i < bytes.size(); i++) {
            check(offset + i, 1);
            Words.put(words, (int) ((offset + i) >> 2), (int) (offset + i), 1, bytes.u8(i));
        }
    }
}
