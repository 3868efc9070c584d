package dev.kernelveil.launch.machine;

/** What stops a thread. The compiled code and the grid add where it happened. */
public final class Fault extends RuntimeException {
    static final int UNKNOWN = -1;

    int thread = UNKNOWN;
    int step = UNKNOWN;

    public Fault(String message) {
        super(message);
    }

    Fault at(int faultyThread, int faultyStep) {
        thread = faultyThread;
        step = faultyStep;
        return this;
    }

    /** For compiled code. The step is read off the stack trace. */
    public static Fault of(Fault fault, int thread) {
        return fault.at(thread, UNKNOWN);
    }

    @SuppressWarnings("DoNotCallSuggester") // Compiled code calls it for a trap.
    public static void raise(String message) {
        throw new Fault(message);
    }
}
