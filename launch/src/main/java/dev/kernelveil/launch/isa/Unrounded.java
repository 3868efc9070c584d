package dev.kernelveil.launch.isa;

/**
 * Arithmetic on values of the narrow formats, in doubles. An inexact result is rounded to odd, so that rounding it again
 * to a narrow format, in any mode, gives what rounding the true result would.
 */
public final class Unrounded {
    private Unrounded() {}

    private static double odd(double nearest, double remainder) {
        if (!Double.isFinite(nearest) || (Double.doubleToRawLongBits(nearest) & 1) != 0) {
            return nearest;
        }
        return remainder > 0 ? Math.nextUp(nearest) : remainder < 0 ? Math.nextDown(nearest) : nearest;
    }

    /** What rounding {@code a + b} to {@code sum} left out, by Knuth's two-sum. */
    static double errorOfSum(double a, double b, double sum) {
        double partOfB = sum - a;
        return (a - (sum - partOfB)) + (b - partOfB);
    }

    /** Values that cancel give -0 only when rounding down. */
    static double sum(double a, double b, Rounding mode) {
        return mode == Rounding.RM ? -(-a - b) : a + b;
    }

    public static double add(double a, double b, Rounding mode) {
        double sum = sum(a, b, mode);
        return odd(sum, errorOfSum(a, b, sum));
    }

    public static double div(double a, double b) {
        double quotient = a / b;
        return odd(quotient, Math.fma(-quotient, b, a) * b);
    }

    public static double sqrt(double value) {
        double root = Math.sqrt(value);
        return odd(root, Math.fma(-root, root, value));
    }

    private static double upperPart(long value, boolean signed) {
        return 0x1p32 * (double) (signed ? value >> Integer.SIZE : value >>> Integer.SIZE);
    }

    public static double ofInteger(long value, boolean signed) {
        return add(upperPart(value, signed), (double) (value & 0xffff_ffffL), Rounding.RN);
    }

    /** For a double as the final format. */
    public static double roundInteger(long value, boolean signed, Rounding mode) {
        return value == 0 ? 0 : Doubles.add(upperPart(value, signed), (double) (value & 0xffff_ffffL), mode);
    }
}
