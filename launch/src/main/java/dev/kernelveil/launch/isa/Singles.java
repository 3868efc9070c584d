package dev.kernelveil.launch.isa;

/** What compiled code needs of the JVM's floats. */
public final class Singles {
    private static final int NAN = 0x7fff_ffff;

    private Singles() {}

    public static float canonical(float value) {
        return Float.isNaN(value) ? Float.intBitsToFloat(NAN) : value;
    }

    public static boolean isClearOfUnderflow(float value) {
        return Math.abs(value) > Float.MIN_NORMAL;
    }

    public static float fma(float a, float b, float c) {
        return Math.fma(a, b, c);
    }

    public static float sqrt(float value) {
        return (float) Math.sqrt(value);
    }
}
