package dev.kernelveil.launch;

/** A kernel that started and did not finish: a bad access, a trap, a failed assertion, a deadlock or a timeout. */
public final class KernelFault extends RuntimeException {
    private final String printed;

    public KernelFault(String message, String printed) {
        super(message);
        this.printed = printed;
    }

    /** What printf had written by then. */
    public String printed() {
        return printed;
    }
}
