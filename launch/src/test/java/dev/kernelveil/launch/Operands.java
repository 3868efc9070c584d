package dev.kernelveil.launch;

import dev.kernelveil.formats.Bytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Random;

/** Seeded operands for the instruction table: every pair of edge values at the even places, random values between. */
final class Operands {
    static final int CASES = 2048;
    static final List<String> TYPES =
            List.of("b8", "b16", "b32", "b64", "f16", "bf16", "f32", "f64", "f16x2", "bf16x2");
    static final int POSITIONS = 4;
    private static final int EDGES = 32;

    private Operands() {}

    /** Where the operands of this type and position begin in {@link #all}. */
    static int offsetOf(String type, int position) {
        return (TYPES.indexOf(type.replaceFirst("^[us]16x2", "b32").replaceFirst("^[us]", "b")) * POSITIONS + position)
                * CASES
                * Long.BYTES;
    }

    static Bytes all() {
        ByteBuffer table = ByteBuffer.allocate(TYPES.size() * POSITIONS * CASES * Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN);
        Random random = new Random(1);
        for (String type : TYPES) {
            for (int position = 0; position < POSITIONS; position++) {
                for (int i = 0; i < CASES; i++) {
                    int edge = i % 2 == 1
                            ? -1
                            : position == 0 ? i / 2 % EDGES : position == 1 ? i / 2 / EDGES : random.nextInt(EDGES);
                    String half = type.replace("x2", "");
                    long low = value(half, edge, random);
                    table.putLong(
                            type.endsWith("x2")
                                    ? low | value(half, random.nextInt(2 * EDGES) - EDGES, random) << Short.SIZE
                                    : low);
                }
            }
        }
        return Bytes.of(table.array());
    }

    private static long value(String type, int edge, Random random) {
        return switch (type) {
            case "f16" -> real(5, 10, edge, random);
            case "bf16" -> real(8, 7, edge, random);
            case "f32" -> real(8, 23, edge, random);
            case "f64" -> real(11, 52, edge, random);
            default -> whole(Integer.parseInt(type.substring(1)), edge, random);
        };
    }

    private static long whole(int bits, int edge, Random random) {
        long least = 1L << (bits - 1);
        long[] edges = {
            0,
            1,
            2,
            3,
            -1,
            -2,
            least,
            least + 1,
            least - 1,
            least - 2,
            7,
            8,
            15,
            16,
            24,
            31,
            32,
            33,
            63,
            64,
            127,
            128,
            255,
            256,
            -128,
            0x7fff,
            0x8000,
            0xffff,
            0x800000,
            0x1000001,
            0x80000000L,
            0x807f_ff00_80ff_7f01L
        };
        return edge >= 0
                ? edges[edge]
                : switch (random.nextInt(4)) {
                    case 0 -> random.nextInt(70);
                    case 1 -> random.nextLong() >> (Long.SIZE - 1 - random.nextInt(bits));
                    default -> random.nextLong();
                };
    }

    private static long real(int exponentBits, int fractionBits, int edge, Random random) {
        long unit = 1L << fractionBits;
        long half = unit / 2;
        long bias = (1L << (exponentBits - 1)) - 1;
        long one = bias * unit;
        long infinity = (2 * bias + 1) * unit;
        long sign = unit << exponentBits;
        long[] edges = {
            0,
            sign,
            1,
            sign | 1,
            unit - 1,
            sign | half,
            unit,
            sign | unit,
            unit + 1,
            one,
            sign | one,
            one - 1,
            one + 1,
            one - unit,
            sign | (one - unit),
            one + half,
            one + unit + half / 2,
            sign | (one + unit + half),
            one - fractionBits * unit - unit,
            infinity - 1,
            sign | (infinity - 1),
            infinity - unit,
            infinity,
            sign | infinity,
            infinity + half,
            sign | (infinity + half + 5),
            infinity + 3,
            one + 15 * unit,
            one + 8 * unit - 1,
            Math.min(infinity - 2, one + 31 * unit),
            sign | Math.min(infinity - 3, one + 63 * unit),
            Math.min(infinity - 4, one + 64 * unit)
        };
        if (edge >= 0) {
            return edges[edge];
        }
        // Close exponents make sums cancel; short fractions make ties; the others underflow and overflow each format.
        long exponent =
                switch (random.nextInt(8)) {
                    case 0 -> random.nextInt((int) (2 * bias + 1));
                    case 1 -> bias - 30 + random.nextInt(96);
                    case 2 -> random.nextBoolean() ? random.nextInt(3) : bias / 2 + random.nextInt(3) - 1;
                    case 3 -> fractionBits == 52 ? bias - 151 + random.nextInt(28) : bias - 3;
                    default -> bias - 3 + random.nextInt(7);
                };
        long fraction =
                random.nextLong() & (unit - 1) & -(1L << (random.nextBoolean() ? 0 : random.nextInt(fractionBits)));
        return (random.nextBoolean() ? sign : 0) | Math.clamp(exponent, 0, 2 * bias) * unit | fraction;
    }
}
