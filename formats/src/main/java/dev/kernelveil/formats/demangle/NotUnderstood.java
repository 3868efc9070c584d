package dev.kernelveil.formats.demangle;

/** Abandons a name that is malformed or over a limit. It never leaves this package, so it records no stack trace. */
final class NotUnderstood extends RuntimeException {
    NotUnderstood() {
        super(null, null, false, false);
    }
}
