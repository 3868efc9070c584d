package dev.kernelveil.launch.isa;

/** The rounding modes, named as their modifiers. */
public enum Rounding {
    RN,
    RZ,
    RM,
    RP;

    public static double toWhole(double value, Rounding mode) {
        return mode == RN
                ? Math.rint(value)
                : mode == RM || (mode == RZ && value > 0) ? Math.floor(value) : Math.ceil(value);
    }

    /** Whether a value of this sign that is too large becomes an infinity. */
    boolean overflows(boolean negative) {
        return this != RZ && this != (negative ? RP : RM);
    }

    /** The result in this mode, given the nearest double and the sign of what that leaves out. */
    double adjust(double nearest, double remainder) {
        if (remainder > 0 && (this == RP || (this == RZ && nearest < 0))) {
            return Math.nextUp(nearest);
        }
        return remainder < 0 && (this == RM || (this == RZ && nearest > 0)) ? Math.nextDown(nearest) : nearest;
    }
}
