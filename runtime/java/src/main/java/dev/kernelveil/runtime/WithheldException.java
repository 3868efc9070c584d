package dev.kernelveil.runtime;

/** The GPU code cannot be unsealed. The message says why. */
public final class WithheldException extends RuntimeException {
    WithheldException(String reason) {
        super("kernelveil: GPU code withheld: " + reason);
    }
}
