package dev.kernelveil.launch.isa;

import java.math.BigDecimal;

/** Double arithmetic in every rounding mode. Unlike the narrower formats, it passes on the payload of a NaN. */
public final class Doubles {
    private static final long QUIET = 1L << 51;
    private static final long INVALID = 0xfff8_0000_0000_0000L;

    private Doubles() {}

    /** The first NaN of these, made quiet. */
    static double nan(double first, double second, double third) {
        double source = Double.isNaN(first) ? first : Double.isNaN(second) ? second : third;
        return Double.longBitsToDouble(Double.isNaN(source) ? Double.doubleToRawLongBits(source) | QUIET : INVALID);
    }

    public static double add(double a, double b, Rounding mode) {
        double sum = a + b;
        return Double.isNaN(sum) ? nan(b, a, 0) : mode == Rounding.RN ? sum : directedSum(a, b, mode);
    }

    private static double directedSum(double a, double b, Rounding mode) {
        double sum = Unrounded.sum(a, b, mode);
        double error = Unrounded.errorOfSum(a, b, sum);
        return Double.isFinite(error) ? mode.adjust(sum, error) : directed(a, 1, b, mode);
    }

    public static double sub(double a, double b, Rounding mode) {
        return add(a, Double.isNaN(b) ? b : -b, mode);
    }

    public static double mul(double a, double b, Rounding mode) {
        double product = a * b;
        return Double.isNaN(product)
                ? nan(b, a, 0)
                : mode == Rounding.RN || a == 0 || b == 0 ? product : directed(a, b, 0, mode);
    }

    public static double fma(double a, double b, double c, Rounding mode) {
        double result = Math.fma(a, b, c);
        return Double.isNaN(result) ? nan(b, c, a) : mode == Rounding.RN ? result : directed(a, b, c, mode);
    }

    private static double directed(double a, double b, double c, Rounding mode) {
        double nearest = mode == Rounding.RM ? -Math.fma(-a, b, -c) : Math.fma(a, b, c);
        if (!Double.isFinite(a) || !Double.isFinite(b) || !Double.isFinite(c)) {
            return nearest;
        }
        return mode.adjust(
                nearest,
                Double.isInfinite(nearest)
                        ? -nearest
                        : exact(a).multiply(exact(b)).add(exact(c)).compareTo(exact(nearest)));
    }

    public static double div(double a, double b, Rounding mode) {
        double quotient = a / b;
        if (Double.isNaN(quotient)) {
            return nan(a, b, 0);
        }
        if (mode == Rounding.RN || !Double.isFinite(a) || !Double.isFinite(b) || b == 0) {
            return quotient;
        }
        return mode.adjust(
                quotient,
                Double.isInfinite(quotient)
                        ? -quotient
                        : exact(a).compareTo(exact(quotient).multiply(exact(b))) * Math.signum(b));
    }

    public static double sqrt(double value, Rounding mode) {
        double root = Math.sqrt(value);
        if (Double.isNaN(root)) {
            return nan(value, 0, 0);
        }
        return mode == Rounding.RN || Double.isInfinite(root)
                ? root
                : mode.adjust(root, exact(value).compareTo(exact(root).pow(2)));
    }

    private static BigDecimal exact(double value) {
        return new BigDecimal(value);
    }

    public static double neg(double value) {
        return Double.isNaN(value) ? nan(value, 0, 0) : -value;
    }

    public static double abs(double value) {
        return Double.isNaN(value) ? nan(value, 0, 0) : Math.abs(value);
    }

    public static double min(double a, double b) {
        return Double.isNaN(a) ? (Double.isNaN(b) ? nan(b, 0, 0) : b) : Double.isNaN(b) ? a : Math.min(a, b);
    }

    public static double max(double a, double b) {
        return Double.isNaN(a) || Double.isNaN(b) ? min(a, b) : Math.max(a, b);
    }

    public static double toWhole(double value, Rounding mode) {
        return Double.isNaN(value) ? nan(value, 0, 0) : Rounding.toWhole(value, mode);
    }

    public static double saturate(double value) {
        return value > 0 ? Math.min(value, 1) : 0;
    }
}
