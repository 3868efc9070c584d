package dev.kernelveil.formats;

/** Input that kernelveil refuses. The message is one line, fit to show to the user. */
public final class BadInputException extends RuntimeException {
    public BadInputException(String message) {
        super(message);
    }

    public BadInputException(String message, Throwable cause) {
        super(message, cause);
    }

    /** The same refusal, with the file or image that it concerns named first. */
    public BadInputException within(Object place) {
        return new BadInputException(place + ": " + getMessage(), this);
    }
}
