package dev.kernelveil.protect.verify;

/** The protected file is not what it should be. The message says how. */
public final class Mismatch extends RuntimeException {
    public Mismatch(String message) {
        super(message, null, false, false);
    }

    static void unless(boolean holds, String message) {
        if (!holds) {
            throw new Mismatch(message);
        }
    }
}
