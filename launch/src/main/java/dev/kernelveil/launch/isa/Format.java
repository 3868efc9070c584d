package dev.kernelveil.launch.isa;

import dev.kernelveil.launch.code.Type;

/** A floating-point format narrower than double. Every value of one is exactly a double. */
public record Format(int exponentBits, int fractionBits, boolean hasInfinity) {
    static final Format F32 = new Format(8, 23, true);
    static final Format TF32 = new Format(8, 10, true);
    static final Format F16 = new Format(5, 10, true);
    static final Format BF16 = new Format(8, 7, true);
    static final Format E5M2 = new Format(5, 2, true);
    static final Format E4M3 = new Format(4, 3, false);

    /** Of one half, if the type is a pair. */
    public static Format of(Type type) {
        return switch (type) {
            case F16, F16X2 -> F16;
            case BF16, BF16X2 -> BF16;
            case TF32 -> TF32;
            case E4M3X2 -> E4M3;
            case E5M2X2 -> E5M2;
            default -> F32;
        };
    }

    int bits() {
        return 1 + exponentBits + fractionBits;
    }

    int sign() {
        return 1 << (exponentBits + fractionBits);
    }

    /** The one NaN that a GPU's arithmetic gives. */
    int nan() {
        return sign() - 1;
    }

    int one() {
        return (1 - leastExponent()) << fractionBits;
    }

    private int leastExponent() {
        return 2 - (1 << (exponentBits - 1));
    }

    private int largest() {
        return hasInfinity ? sign() - (1 << fractionBits) - 1 : nan() - 1;
    }

    /** Bits above those of the format are ignored, here and below. */
    public static double decode(int bits, Format format) {
        if (format.exponentBits == F32.exponentBits) {
            return Float.intBitsToFloat(bits << (Integer.SIZE - format.bits()));
        }
        if (format.hasInfinity) {
            return Float.float16ToFloat((short) (bits << (Short.SIZE - format.bits())));
        }
        // The same fields in a half have a bias that is larger by 8.
        return isNan(bits, format)
                ? Double.NaN
                : 256.0 * Float.float16ToFloat((short) ((bits & format.sign()) << 8 | (bits & format.nan()) << 7));
    }

    public static int encode(double value, Format format, Rounding mode, boolean keepFinite) {
        if (Double.isNaN(value)) {
            return format.nan();
        }
        boolean negative = Double.doubleToRawLongBits(value) < 0;
        int exponent = Math.max(Math.getExponent(value), format.leastExponent());
        double whole = Math.abs(Rounding.toWhole(Math.scalb(value, format.fractionBits - exponent), mode));
        double magnitude = (double) ((long) (exponent - format.leastExponent()) << format.fractionBits) + whole;
        boolean infinite = !keepFinite && (Double.isInfinite(value) || mode.overflows(negative));
        return (negative ? format.sign() : 0) | (int) Math.min(magnitude, format.largest() + (infinite ? 1 : 0));
    }

    /** A result is flushed if it would be subnormal even with all the digits of a normal one. */
    public static int encodeFlushing(double value, Format format, Rounding mode) {
        int bits = encode(value, format, mode, false);
        return (encode(2 * value, format, mode, false) & format.nan()) >> format.fractionBits < 2
                ? bits & format.sign()
                : bits;
    }

    public static boolean isNan(int bits, Format format) {
        return (bits & format.nan()) > format.largest() + (format.hasInfinity ? 1 : 0);
    }

    public static int canonical(int bits, Format format) {
        return isNan(bits, format) ? format.nan() : bits;
    }

    public static int flush(int bits, Format format) {
        return (bits & format.nan()) >> format.fractionBits == 0 ? bits & format.sign() : bits;
    }

    public static int saturate(int bits, Format format) {
        return (bits & format.sign()) != 0 || isNan(bits, format) ? 0 : Math.min(bits & format.nan(), format.one());
    }

    public static int relu(int bits, Format format) {
        return isNan(bits, format) ? format.nan() : (bits & format.sign()) != 0 ? 0 : bits;
    }
}
