package dev.kernelveil.launch.isa;

/**
 * The {@code .approx} functions. They are worked out more exactly than a GPU does, so the results lie within the bounds
 * of the PTX manual but need not be the GPU's bits. StrictMath gives the same bits on every machine.
 */
public final class Approximations {
    private static final double LN_2 = StrictMath.log(2);
    private static final long UPPER_WORD = 0xffff_ffff_0000_0000L;
    private static final long NAN = 0x7fff_ffff_0000_0000L;

    private Approximations() {}

    public static double sin(double value) {
        return StrictMath.sin(value);
    }

    public static double cos(double value) {
        return StrictMath.cos(value);
    }

    public static double tanh(double value) {
        return StrictMath.tanh(value);
    }

    public static double ex2(double value) {
        double whole = Math.rint(Math.clamp(value, -2000, 2000));
        return Math.scalb(StrictMath.exp((value - whole) * LN_2), (int) whole);
    }

    public static double lg2(double value) {
        return StrictMath.log(value) / LN_2;
    }

    public static double rsqrt(double value) {
        return Doubles.div(1, Doubles.sqrt(value, Rounding.RN), Rounding.RN);
    }

    /** A GPU multiplies by the reciprocal, which it flushes to zero. */
    public static double div(double a, double b) {
        return Math.abs(b) > 0x1p126 ? a * Math.copySign(0, b) : a / b;
    }

    /** The first guess of a double's reciprocal or reciprocal root: only the upper words count. */
    public static long coarse(long bits, boolean root) {
        double value = flushed(Double.longBitsToDouble(bits & UPPER_WORD));
        double result = flushed(1 / (root ? Math.sqrt(value) : value));
        return Double.isNaN(result) ? NAN : Double.doubleToRawLongBits(result) & UPPER_WORD;
    }

    private static double flushed(double value) {
        return Math.abs(value) < Double.MIN_NORMAL ? Math.copySign(0, value) : value;
    }
}
