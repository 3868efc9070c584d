package dev.kernelveil.cli;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Random;

/** The ways in which a file is changed. */
enum Damage {
    /** A few small changes. */
    MUTATIONS {
        @Override
        byte[] apply(byte[] whole, Random random) {
            byte[] damaged = whole.clone();
            for (int changes = 1 + random.nextInt(MOST_CHANGES);
                    changes > 0 && damaged.length > Long.BYTES;
                    changes--) {
                damaged = change(damaged, random);
            }
            return damaged;
        }
    },
    /** A piece, many times over, which shows quadratic time and deep recursion. Small inputs never do. */
    REPEATS {
        @Override
        byte[] apply(byte[] whole, Random random) {
            int start = random.nextInt(whole.length);
            int end = Math.min(whole.length, start + 1 + random.nextInt(1 << random.nextInt(9)));
            if (random.nextBoolean()) {
                while (start > 0 && end - start < HEADERS && !endsLine(whole[start - 1])) {
                    start--;
                }
                while (end < whole.length && end - start < HEADERS && !endsLine(whole[end - 1])) {
                    end++;
                }
            }
            var repeated = new ByteArrayOutputStream();
            repeated.write(whole, 0, start);
            while (repeated.size() < start + REPEATED_BYTES) {
                repeated.write(whole, start, end - start);
            }
            repeated.write(whole, end, whole.length - end);
            return repeated.toByteArray();
        }
    };

    private static final int REPEATED_BYTES = 400_000;
    private static final long[] EDGES = {
        0, 1, -1, 0x7f, 0x80, 0xff, 0x7fff, 0x10000, 0x7fffffff, 0x80000000L, Long.MAX_VALUE, Long.MIN_VALUE
    };
    private static final int MOST_CHANGES = 4;
    private static final int HEADERS = 2048;

    abstract byte[] apply(byte[] whole, Random random);

    private static boolean endsLine(byte last) {
        return last == '\n' || last == 0;
    }

    /** Tables stand at a file's two ends, and most of the rest is code that no parser reads. */
    private static byte[] change(byte[] bytes, Random random) {
        int room = bytes.length - Long.BYTES;
        int near = random.nextInt(Math.min(room, HEADERS));
        int at = new int[] {near, room - 1 - near, random.nextInt(room), random.nextInt(room)}[random.nextInt(4)];
        int length = 1 + random.nextInt(Math.min(64, bytes.length - at));
        switch (random.nextInt(12)) {
            case 0 -> {
                return Arrays.copyOf(bytes, at);
            }
            case 1 -> {
                System.arraycopy(bytes, at + length, bytes, at, bytes.length - at - length);
                return Arrays.copyOf(bytes, bytes.length - length);
            }
            case 2, 3 -> System.arraycopy(bytes, random.nextInt(bytes.length - length + 1), bytes, at, length);
            case 4, 5, 6 -> bytes[at] ^= (byte) (1 << random.nextInt(Byte.SIZE));
            case 7 -> bytes[at] = (byte) random.nextInt();
            default -> {
                int width = 1 << random.nextInt(4);
                long value = EDGES[random.nextInt(EDGES.length)];
                for (int i = 0; i < width; i++) {
                    bytes[at / width * width + i] = (byte) (value >> (Byte.SIZE * i));
                }
            }
        }
        return bytes;
    }
}
